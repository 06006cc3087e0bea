"""Which directories hold hidden skills, and how many."""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable

from .._core import Skill
from ..base.printable import size
from .escaping import attribute

_HEADING = "More skills are announced when you read or edit a file in these directories (number of skills):"
_AFTER_A_SURVEY = "That call spanned these directories. Work in one, and its skills are announced (number of skills):"
# A glob's own slashes are kept from the folding, which knows only directories. No path holds this.
_SLASH_IN_A_GLOB = "\0"

# The table stays under 300 tokens without loading a tokenizer: a path has at most one token a byte, and the rest of
# a row and the heading have at most these many.
_ROW_TOKENS = 6
_ROOM = 299 - 24


def scope_table(hidden: Iterable[Skill]) -> str:
    return table(_HEADING, map(_row_of, hidden))


def survey_pointer(hidden: Iterable[Skill]) -> str:
    return table(_AFTER_A_SURVEY, map(_row_of, hidden))


def _row_of(skill: Skill) -> str:
    """The directory under which the table counts a skill: its scope, and then its `paths` if it has any."""
    scope = [skill.scope] if skill.scope and skill.is_nested else []
    globs = skill.paths[0] if len(skill.paths) == 1 else f"{{{','.join(skill.paths)}}}"
    return "/".join([*scope, globs.replace("/", _SLASH_IN_A_GLOB)] if skill.paths else scope)


def table(heading: str, scopes: Iterable[str]) -> str:
    """The heading and the rows. `scopes` has an item for each skill, and the fullest directories get their own rows."""
    own = Counter(scopes)
    if not own:
        return ""
    below: Counter[str] = Counter()
    children: defaultdict[str, set[str]] = defaultdict(set)
    for scope, skills in own.items():
        while scope:
            below[scope] += skills
            child, scope = scope, scope.rpartition("/")[0]
            children[scope].add(child)

    # Each row counts the skills below its directory that no other row counts.
    rows = {"": own.total()}
    room = _ROOM - _cost("")
    candidates: list[tuple[int, str, str]] = []

    def offer_children(parent: str) -> None:
        for child in children[parent]:
            while child not in own and len(children[child]) == 1:
                (child,) = children[child]
            heapq.heappush(candidates, (-below[child], child, parent))

    offer_children("")
    while candidates:
        _, directory, parent = heapq.heappop(candidates)
        cost = _cost(directory) - (_cost(parent) if rows[parent] == below[directory] else 0)
        if cost <= room:
            room -= cost
            rows[parent] -= below[directory]
            rows[directory] = below[directory]
            offer_children(directory)

    def label(directory: str) -> str:
        return _shown(directory) + ("" if rows[directory] == own[directory] else "/**" if directory else "**")

    return "\n".join(
        [heading, *(f"{label(directory)}: {rows[directory]}" for directory in sorted(rows) if rows[directory])]
    )


def _cost(directory: str) -> int:
    return size(_shown(directory)) + _ROW_TOKENS


def _shown(directory: str) -> str:
    return attribute(directory.replace(_SLASH_IN_A_GLOB, "/"))
