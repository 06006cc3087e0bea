"""`which`."""

from __future__ import annotations

import os
import sys
from codecs import BOM_UTF16_LE
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from .._core import folded
from ..base.paths import is_link
from ..base.printable import one_line
from ..discovery.explanation import explain, shadowed
from ..policy.permissions import permission
from .flags import add_discovery, add_json
from .output import marks_of, print_json, print_lines, short_path, skill_json
from .project import CommandProject

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Iterator

    from .._core import Index, Skill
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
    project = CommandProject(arguments)
    index = project.discover()
    named = [_examine(index, project, path) for path in arguments.paths if path != "-"]
    piped = _covering_ids(index, project, _read_paths()) if "-" in arguments.paths else []
    if arguments.json:
        print_json({"paths": [*map(_Report.to_json, named), *({"path": path, "ids": ids} for path, ids in piped)]})
    else:
        print_lines(line for report in named for line in _describe(report))
        sys.stdout.write("".join([f"{one_line(path)}\t{one_line(' '.join(ids))}\n" for path, ids in piped]))
    return int(any(report.found_as == [] for report in named))


def _read_paths() -> list[str]:
    """The paths on stdin: one a line, or each ended by NUL as with `git ls-files -z`."""
    data = sys.stdin.buffer.read() if sys.stdin else b""
    # Windows PowerShell saves a command's output as UTF-16.
    encoding, errors = ("utf-16", "replace") if data.startswith(BOM_UTF16_LE) else ("utf-8-sig", "surrogateescape")
    text = data.decode(encoding, errors)
    return list(filter(None, text.split("\0") if "\0" in text else text.replace("\r\n", "\n").split("\n")))


def _covering_ids(index: Index, project: CommandProject, paths: list[str]) -> list[tuple[str, list[str]]]:
    """Each path with the ids of the skills that cover it. Links are resolved once for a folder's plain files."""
    has_globs = any(skill.paths for skill in index.skills)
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
        elif has_globs:
            ids = [skill.id for skill in index.skills_for(f"{place}/{name}")]
        results.append((path, ids))
    return results


class _Report(NamedTuple):
    """What `which` found for one path."""

    typed: str
    covering: dict[Skill, str]
    """The skills that cover the path, each with its permission."""
    shadowed: list[tuple[Skill, Skill]]
    """Each skill that would cover it, with the namesake that does instead."""
    reasons: list[str]
    found_as: list[str] | None = None
    """If the path is a skill's own, the ids under which that is found."""

    def to_json(self) -> dict[str, object]:
        report: dict[str, object] = {
            "path": self.typed,
            "ids": [skill.id for skill in self.covering],
            "skills": [skill_json(skill) | {"permission": verdict} for skill, verdict in self.covering.items()],
            "shadowed": [skill_json(loser) | {"by": winner.id} for loser, winner in self.shadowed],
            "reasons": self.reasons,
        }
        return report if self.found_as is None else report | {"found": bool(self.found_as), "found_as": self.found_as}


def _examine(index: Index, project: CommandProject, typed: str) -> _Report:
    path = project.path(typed)
    place = index.locate(path)
    skills = [] if place is None else index.skills_for(place)
    covering = {skill: permission(project.settings.permissions, skill) for skill in skills}
    losers = shadowed(index, place) if place else []
    if explanation := explain(index, path):
        denied = [skill for skill in explanation.skills if permission(project.settings.permissions, skill) == "deny"]
        reasons = [*(f"[permissions] deny {skill.id}" for skill in denied), *explanation.reasons]
        return _Report(typed, covering, losers, reasons, [skill.id for skill in explanation.skills])
    reasons = [f"it is outside the root, {index.location}"] if place is None else _why_skills_are_missing(index, place)
    return _Report(typed, covering, losers, reasons)


def _why_skills_are_missing(index: Index, place: str) -> list[str]:
    """Why the walk does not enter the place, and the errors of skills that would have covered it."""
    directory = place
    while not os.path.isdir(os.path.join(index.location, directory)):
        directory = os.path.dirname(directory)
    refusal = None if index._container_around(directory) else index._why_no_scope(directory)
    errors = (fault for fault in index.diagnostics if fault.severity == "error")
    owners = ((index._container_around(index.locate(fault.path) or "."), fault) for fault in errors)
    lost = [fault for owner, fault in owners if owner and (owner[0] == "." or f"{place}/".startswith(f"{owner[0]}/"))]
    return [*filter(None, [refusal]), *(short_path(str(fault)) for fault in lost)]


def _describe(report: _Report) -> Iterator[Line]:
    if report.found_as is None:
        yield [(report.typed, "bold"), ("" if report.covering else ": no skill covers it", "")]
        for skill, verdict in report.covering.items():
            yield [(f"  {skill.id}", "green"), *((f" ({mark})", "yellow") for mark in marks_of(skill, verdict))]
        for loser, winner in report.shadowed:
            yield [(f"  {loser.id} (shadowed by {winner.id})", "dim")]
    elif report.found_as:
        yield [(f"{report.typed}: ", "bold"), (f"found as {', '.join(report.found_as)}", "green")]
    else:
        yield [(f"{report.typed}: ", "bold"), ("not found", "red")]
    for reason in report.reasons:
        yield [(f"  {reason}", "yellow")]
