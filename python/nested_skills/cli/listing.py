"""`list`."""

from __future__ import annotations

from ..base.wording import counted
from ..policy.permissions import permission
from .flags import add_discovery, add_json
from .output import diagnostic_json, marks_of, print_diagnostics, print_json_lists, print_lines, skill_json
from .outside import point_out_files_outside
from .project import CommandProject
from .scope_tree import branches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Callable, Iterator

    from .._core import Index, Skill
    from .output import Line


class _Row:
    def __init__(self, skill: Skill, permission: str, is_overridden: bool) -> None:
        self.skill = skill
        self.permission = permission
        self.is_overridden = is_overridden
        """Whether it is a global skill whose name the root has too."""

    def to_json(self) -> dict[str, object]:
        return skill_json(self.skill) | {"overridden": self.is_overridden, "permission": self.permission}


def configure_list(parser: ArgumentParser) -> None:
    add_json(parser)
    add_discovery(parser)


def run_list(arguments: Namespace) -> int:
    project = CommandProject(arguments)
    index = project.discover(warn=False)
    at_root = {skill.name for skill in index.skills_in(".")}
    layers = project.settings.permissions

    def row(skill: Skill) -> _Row:
        return _Row(skill, permission(layers, skill), is_overridden=skill.scope is None and skill.name in at_root)

    if arguments.json:
        skills = (row(skill).to_json() for skill in index.skills)
        lists = {"skills": skills, "diagnostics": map(diagnostic_json, index.diagnostics)}
        print_json_lists({"root": index.location}, lists)
    else:
        print_lines(_tree(index, row), crop=True)
        print_diagnostics(index.diagnostics)
    point_out_files_outside(index)
    return 0


def _tree(index: Index, row: Callable[[Skill], _Row]) -> Iterator[Line]:
    def rows(scope: str | None) -> list[_Row]:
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


def _skills(rows: list[_Row], guide: str, has_children: bool) -> Iterator[Line]:
    width = min(32, max((len(row.skill.name) for row in rows), default=0))
    for row in rows:
        yield [
            (guide + ("│ " if has_children else "  "), "dim"),
            (f"{row.skill.name:{width}}  ", "green"),
            ("".join(f"({mark}) " for mark in marks_of(row.skill, row.permission, row.is_overridden)), "yellow"),
            (row.skill.description, "dim"),
        ]
