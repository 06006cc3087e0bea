"""Results go to stdout and diagnostics to stderr, with colour only on a terminal and never a skill's own escapes."""

from __future__ import annotations

import os
import sys
from itertools import islice

from ..base.paths import real_path
from ..base.printable import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping, Sequence
    from typing import Any, TextIO, TypeAlias, TypeVar

    from .._core import Diagnostic, Skill

    Item = TypeVar("Item")
    Line: TypeAlias = Sequence[tuple[str, str]]
    """Pieces of text, each with a `rich` style."""


def print_lines(lines: Iterable[Line], *, crop: bool = False, stream: TextIO | None = None) -> None:
    """Prints styled lines. With `crop`, a terminal shows only as much of each as fits."""
    stream = stream or sys.stdout
    if not stream.isatty():
        stream.writelines("".join([one_line(text) for text, _ in line]) + "\n" for line in lines)
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(file=stream)
    for batch in _batches(lines):
        texts = (Text.assemble(*((one_line(text), style) for text, style in line)) for line in batch)
        console.print(Text("\n").join(texts), soft_wrap=not crop, no_wrap=True, overflow="ellipsis" if crop else None)


def print_json(data: object) -> None:
    import json

    print(json.dumps(data, indent=2 if sys.stdout.isatty() else None))


def print_json_lists(head: dict[str, Any], lists: Mapping[str, Iterable[object]]) -> None:
    """`print_json` of `head` and `lists`, which a pipe gets a few items at a time, so that memory stays small."""
    import json

    if sys.stdout.isatty():
        return print_json(head | {key: list(items) for key, items in lists.items()})
    sys.stdout.write(json.dumps(head).removesuffix("}"))
    for key, items in lists.items():
        sys.stdout.write(f", {json.dumps(key)}: [")
        for nth, batch in enumerate(_batches(items)):
            sys.stdout.write((", " if nth else "") + json.dumps(batch)[1:-1])
        sys.stdout.write("]")
    return print("}")


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, 500)), [])


def complain(message: str) -> None:
    print(f"nested-skills: {one_line(message)}", file=sys.stderr)


def skill_json(skill: Skill) -> dict[str, Any]:
    return {
        "id": skill.id,
        "name": skill.name,
        "description": skill.description,
        "scope": skill.scope,
        "path": skill.location,
        "container": skill.container,
        "model_invocable": skill.model_invocable,
    }


def marks_of(skill: Skill, permission: str, is_overridden: bool = False) -> list[str]:
    """What keeps a model from simply loading the skill, in a word or two each."""
    marks = {"manual only": not skill.model_invocable, "overridden": is_overridden, permission: permission != "allow"}
    return [mark for mark, applies in marks.items() if applies]


def diagnostic_json(diagnostic: Diagnostic) -> dict[str, Any]:
    return {
        "code": diagnostic.code,
        "severity": diagnostic.severity,
        "path": str(diagnostic.path),
        "line": diagnostic.line,
        "message": diagnostic.message,
    }


def diagnostic_line(diagnostic: Diagnostic) -> Line:
    return [
        (f"{short_path(str(diagnostic.path))}:{diagnostic.line or 1}: ", "bold"),
        (f"{diagnostic.severity}: ", "red" if diagnostic.severity == "error" else "yellow"),
        (diagnostic.message, ""),
        (f" [{diagnostic.code}]", "dim"),
    ]


def print_diagnostics(diagnostics: Sequence[Diagnostic]) -> None:
    if diagnostics:
        sys.stdout.flush()
        print_lines(map(diagnostic_line, diagnostics), stream=sys.stderr)


def short_path(path: str) -> str:
    """The path from the current directory, if it is inside that."""
    return path.removeprefix(os.path.join(real_path("."), ""))
