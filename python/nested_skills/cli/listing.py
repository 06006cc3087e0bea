"""`list`."""

from __future__ import annotations

from ..permissions import permission
from ..wording import counted
from .output import diagnostic_json, print_diagnostics, print_json, print_lines, skill_json
from .project import Project, add_discovery, add_json
from .scope_tree import branches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Iterator
    from typing import Any

    from .output import Line


def configure_list(parser: ArgumentParser) -> None:
    add_json(parser)
    add_discovery(parser)


def run_list(arguments: Namespace) -> int:
    project = Project(arguments)
    index = project.discover()
    at_root = {skill.name for skill in index.skills_in(".")}
    layers = project.options["permissions"]
    rows = [
        skill_json(skill)
        | {
            "overridden": skill.scope is None and skill.name in at_root,
            "permission": permission(layers, skill) if layers else "allow",
        }
        for skill in index.skills
    ]
    if arguments.json:
        print_json(
            {"root": index.location, "skills": rows, "diagnostics": list(map(diagnostic_json, index.diagnostics))}
        )
    else:
        print_lines(_tree(rows, index.location), crop=True)
        print_diagnostics(index.diagnostics)
    return 0


def _tree(rows: list[dict[str, Any]], root: str) -> Iterator[Line]:
    scopes: dict[str | None, list[dict[str, Any]]] = {}
    for row in rows:
        scopes.setdefault(row["scope"], []).append(row)
    nested = [scope for scope in scopes if scope and scope != "."]
    if None in scopes:
        yield [("~ (global)", "bold blue")]
        yield from _skills(scopes[None], "", False)
    yield [(". ", "bold blue"), (f"({root})", "dim")]
    yield from _skills(scopes.get(".", []), "", bool(nested))
    for scope, guide, under, has_children in branches(nested):
        yield [(guide, "dim"), (scope, "bold blue")]
        yield from _skills(scopes[scope], under, has_children)
    yield []
    yield [(f"{counted(len(rows), 'skill')} in {counted(len(scopes), 'scope')}", "")]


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
