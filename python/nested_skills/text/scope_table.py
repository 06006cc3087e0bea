"""Which directories hold hidden skills and how many, for a skill tool's description."""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict

from ..base.printable import size
from .escaping import attribute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_HEADING = "More skills are announced when you read or edit a file in these directories (number of skills):"

# The table stays under 300 tokens without loading a tokenizer: a path has at most one token a byte, and the rest of
# a row and the heading have at most these many.
_ROW_TOKENS = 6
_ROOM = 299 - 24


def scope_table(scopes: Iterable[str]) -> str:
    """`scopes` has one item for each hidden skill. The directories with the most skills get rows of their own."""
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
        return attribute(directory) + ("" if rows[directory] == own[directory] else "/**" if directory else "**")

    return "\n".join(
        [_HEADING, *(f"{label(directory)}: {rows[directory]}" for directory in sorted(rows) if rows[directory])]
    )


def _cost(directory: str) -> int:
    return size(attribute(directory)) + _ROW_TOKENS
