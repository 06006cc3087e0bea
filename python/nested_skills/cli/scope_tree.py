"""Scopes laid out as a tree: each under the nearest scope above it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator


def branches(scopes: Iterable[str]) -> Iterator[tuple[str, str, str, bool]]:
    """For each scope below the root: itself, the guide before its name, the guide under it, and if it has children."""
    children: dict[str, list[str]] = {"": []}
    for scope in sorted(scopes, key=lambda scope: scope.split("/")):
        parent = scope.rpartition("/")[0]
        while parent not in children:
            parent = parent.rpartition("/")[0]
        children[parent].append(scope)
        children[scope] = []

    def below(parent: str, guide: str) -> list[tuple[str, str, bool]]:
        return [(scope, guide, nth == 0) for nth, scope in enumerate(reversed(children[parent]))]

    pending = below("", "")
    while pending:
        scope, guide, is_last = pending.pop()
        under = guide + ("    " if is_last else "│   ")
        yield scope, guide + ("└── " if is_last else "├── "), under, bool(children[scope])
        pending += below(scope, under)
