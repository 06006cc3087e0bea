"""`which`."""

from __future__ import annotations

import os
import sys
from functools import cache
from typing import TYPE_CHECKING, Any

from .._core import folded
from ..base.paths import is_link
from ..base.printable import one_line
from ..discovery.explanation import explain, shadowed
from .flags import add_discovery, add_json
from .output import print_json, print_lines, short_path, skill_json
from .project import Project

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Iterator

    from .._core import Index
    from .output import Line


def configure_which(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        metavar="PATH",
        help="a file, a directory or a skill's folder; - reads paths from stdin and prints `path<TAB>id id ...` lines",
    )
    add_json(parser)
    add_discovery(parser)


def run_which(arguments: Namespace) -> int:
    project = Project(arguments)
    index = project.discover()
    named = [_examine(index, path, project.path(path)) for path in arguments.paths if path != "-"]
    piped = _covering_ids(index, project, _read_paths()) if "-" in arguments.paths else []
    if arguments.json:
        print_json({"paths": named + [{"path": path, "ids": ids} for path, ids in piped]})
    else:
        print_lines(line for report in named for line in _describe(report))
        sys.stdout.write("".join([f"{one_line(path)}\t{one_line(' '.join(ids))}\n" for path, ids in piped]))
    return int(any(report.get("found") is False for report in named))


def _read_paths() -> list[str]:
    """One a line, or ended by NUL as with `git ls-files -z`."""
    text = (
        (sys.stdin.buffer.read() if sys.stdin else b"")
        .decode(sys.getfilesystemencoding(), "surrogateescape")
        .removeprefix("\ufeff")
    )
    return list(filter(None, text.split("\0") if "\0" in text else text.replace("\r\n", "\n").split("\n")))


def _covering_ids(index: Index, project: Project, paths: list[str]) -> list[tuple[str, list[str]]]:
    """Ordinary files share the answer of their folder, whose links are resolved once."""
    scopes = {folded(skill.scope) for skill in index.skills if skill.scope}

    @cache
    def answer(typed: str) -> tuple[str, str | None, list[str]]:
        absolute = project.path(typed)
        place = index.locate(absolute)
        return absolute, place, [] if place is None else [skill.id for skill in index.skills_for(place)]

    results = []
    for path in paths:
        name = path.replace(os.sep, "/").rpartition("/")[2]
        folder, place, ids = answer(path.removesuffix(name))
        is_scope = folded(f"{place}/{name}".removeprefix("./")) in scopes
        if place is None or name == ".." or is_scope or is_link(folder + name):
            ids = answer(path)[2]
        results.append((path, ids))
    return results


def _examine(index: Index, typed: str, path: str) -> dict[str, Any]:
    place = index.locate(path)
    covering = [] if place is None else index.skills_for(place)
    report: dict[str, Any] = {
        "path": typed,
        "ids": [skill.id for skill in covering],
        "skills": list(map(skill_json, covering)),
        "shadowed": [
            skill_json(loser) | {"by": winner.id} for loser, winner in (shadowed(index, place) if place else [])
        ],
        "reasons": [],
    }
    if explanation := explain(index, path):
        found_as = [skill.id for skill in explanation.skills]
        return report | {"found": bool(found_as), "found_as": found_as, "reasons": explanation.reasons}
    if place is None:
        return report | {"reasons": [f"it is outside the root, {index.location}"]}
    directory = place
    while not os.path.isdir(os.path.join(index.location, directory)):
        directory = os.path.dirname(directory)
    refusal = None if index._container_around(directory) else index._why_no_scope(directory)
    # A skill that would have covered the path may have failed to load.
    errors = (fault for fault in index.diagnostics if fault.severity == "error")
    owners = ((index._container_around(index.locate(fault.path) or "."), fault) for fault in errors)
    lost = [fault for owner, fault in owners if owner and (owner[0] == "." or f"{place}/".startswith(f"{owner[0]}/"))]
    return report | {"reasons": [*filter(None, [refusal]), *(short_path(str(fault)) for fault in lost)]}


def _describe(report: dict[str, Any]) -> Iterator[Line]:
    if "found" in report:
        verdict = (f"found as {', '.join(report['found_as'])}", "green") if report["found"] else ("not found", "red")
        yield [(f"{report['path']}: ", "bold"), verdict]
    else:
        yield [(report["path"], "bold"), ("" if report["skills"] else ": no skill covers it", "")]
        for skill in report["skills"]:
            yield [(f"  {skill['id']}", "green"), ("" if skill["model_invocable"] else " (manual only)", "yellow")]
        for skill in report["shadowed"]:
            yield [(f"  {skill['id']} (shadowed by {skill['by']})", "dim")]
    for reason in report["reasons"]:
        yield [(f"  {reason}", "yellow")]
