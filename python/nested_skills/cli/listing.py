"""`list`."""

from __future__ import annotations

from ..base.wording import counted
from ..policy.permissions import permission
from .flags import add_discovery, add_json
from .output import diagnostic_json, print_diagnostics, print_json_lists, print_lines, skill_json
from .outside import point_out_files_outside
from .project import Project
from .scope_tree import branches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Callable, Iterator
    from typing import Any

    from .._core import Index, Skill
    from .output import Line


def configure_list(parser: ArgumentParser) -> None:
    add_json(parser)
    add_discovery(parser)


def run_list(arguments: Namespace) -> int:
    project = Project(arguments)
    index = project.discover()
    at_root = {skill.name for skill in index.skills_in(".")}
    layers = project.settings.permissions

    def row(skill: Skill) -> dict[str, Any]:
        verdict = permission(layers, skill) if layers else "allow"
        return skill_json(skill) | {"overridden": skill.scope is None and skill.name in at_root, "permission": verdict}

    if arguments.json:
        lists = {"skills": map(row, index.skills), "diagnostics": map(diagnostic_json, index.diagnostics)}
        print_json_lists({"root": index.location}, lists)
    else:
        print_lines(_tree(index, row), crop=True)
        print_diagnostics(index.diagnostics)
    point_out_files_outside(index)
    return 0


def _tree(index: Index, row: Callable[[Skill], dict[str, Any]]) -> Iterator[Line]:
    def rows(scope: str | None) -> list[dict[str, Any]]:
        return list(map(row, index.skills_in(scope)))

    scopes = {skill.scope for skill in index.skills}
    nested = [scope for scope in scopes if scope and scope != "."]
    if None in scopes:
        yield [("~ (global)", "bold blue")]
        yield from _skills(rows(None), "", False)
    yield [(". ", "bold blue"), (f"({index.location})", "dim")]
    yield from _skills(rows("."), "", bool(nested))
    for scope, guide, under, has_children in branches(nested):
        yield [(guide, "dim"), (scope, "bold blue")]
        yield from _skills(rows(scope), under, has_children)
    yield []
    yield [(f"{counted(len(index.skills), 'skill')} in {counted(len(scopes), 'scope')}", "")]


def _skills(rows: list[dict[str, Any]], guide: str, has_children: bool) -> Iterator[Line]:
    width = min(32, max((len(row["name"]) for row in rows), default=0))
    for row in rows:
        marks = {
            "manual only": not row["model_invocable"],
            "overridden": row["overridden"],
            row["permission"]: row["permission"] != "allow",
        }
        yield [
            (guide + ("│ " if has_children else "  "), "dim"),
            (f"{row['name']:{width}}  ", "green"),
            ("".join(f"({mark}) " for mark, applies in marks.items() if applies), "yellow"),
            (row["description"], "dim"),
        ]
