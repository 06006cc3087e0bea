"""The `<available_skills>` block."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..base.printable import size
from .entry import Entry
from .escaping import xml
from .fitting import names_first

OPEN, CLOSE = "<available_skills>", "</available_skills>"


def fit(entries: Sequence[Entry], budget: int, how_to_search: str, reminder: str) -> tuple[list[Entry], str]:
    """The entries that are listed, and the text after them, such that the whole block is within `budget`."""
    room = budget - size(f"{OPEN}\n{CLOSE}")
    reminder = xml(reminder) if size(xml(reminder)) < room // 2 else ""
    if reminder:
        room -= size(reminder) + len("\n")
    listed, note = names_first(entries, [0] * len(entries), room, xml(how_to_search))
    return listed, "\n".join(filter(None, [note, reminder]))


def render(entries: Iterable[Entry], note: str) -> str:
    lines = [*(entry.line() for entry in entries), *filter(None, [note])]
    return "\n".join([OPEN, *lines, CLOSE]) if lines else ""
