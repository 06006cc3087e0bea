"""Results go to stdout and diagnostics to stderr, with colour only on a terminal and never a skill's own escapes."""

from __future__ import annotations

import os
import sys

from ..escaping import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any, TextIO, TypeAlias

    from .._core import Diagnostic, Skill

    Line: TypeAlias = Sequence[tuple[str, str]]
    """Pieces of text, each with a `rich` style."""


def print_lines(lines: Iterable[Line], *, crop: bool = False, stream: TextIO | None = None) -> None:
    """With `crop`, a terminal shows only as much of each line as fits."""
    stream = stream or sys.stdout
    if not stream.isatty():
        stream.write("".join("".join([one_line(text) for text, _ in line]) + "\n" for line in lines))
        return
    from rich.console import Console
    from rich.text import Text

    texts = [Text.assemble(*((one_line(text), style) for text, style in line)) for line in lines]
    if texts:
        Console(file=stream).print(
            Text("\n").join(texts), soft_wrap=not crop, no_wrap=True, overflow="ellipsis" if crop else None
        )


def print_json(data: object) -> None:
    import json

    print(json.dumps(data, indent=2 if sys.stdout.isatty() else None))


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
    """Relative to the current directory, if it is inside it."""
    return path.removeprefix(os.path.join(os.getcwd(), ""))
