"""Cutting a list of entries to a number of bytes. Entries come with the most important first."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import accumulate, takewhile

from ..base.printable import size
from ..base.wording import counted
from .entry import Entry


def names_first(
    entries: Sequence[Entry], headings: Sequence[int], room: int, how_to_search: str, most_described: int | None = None
) -> tuple[list[Entry], str]:
    """What fits when every skill loses its description before any loses its name, and a note on the rest.

    `headings` has, for each entry, the bytes of any heading that it needs. `most_described` bounds descriptions more.
    """
    if most_described is None and sum(entry.size() for entry in entries) + sum(headings) <= room:
        return list(entries), ""
    named = [entry.by_name_alone() for entry in entries]
    costs = [entry.size() + heading for entry, heading in zip(named, headings, strict=True)]
    if (spare := room - sum(costs)) >= 0:
        extras = [entry.size() - bare.size() for entry, bare in zip(entries, named, strict=True)]
        most = spare if most_described is None else min(spare, most_described)
        if sum(extras) <= most:
            return list(entries), ""
        # Advice must not cost many descriptions.
        note = how_to_search if size(how_to_search) < spare // 4 else ""
        return described_within(entries, extras, min(most, spare - size(note) - 1)), note

    def note_on(left: int) -> str:
        count = f"{counted(left, 'more skill')} not listed."
        return next((text for text in (f"{count} {how_to_search}", count) if size(text) < room), "")

    most = room - size(note_on(len(entries))) - 1
    listed = named[: how_many_fit(costs, most)]
    return listed, note_on(len(entries) - len(listed))


def described_within(entries: Sequence[Entry], costs: Sequence[int], room: int) -> list[Entry]:
    """The entries, with descriptions up to the first that does not fit in `room`, and by name alone after that.

    A description that is larger than all of `room` is dropped without ending the run.
    """
    kept, left = [], room
    for entry, cost in zip(entries, costs, strict=True):
        left -= cost if cost <= room else 0
        kept.append(entry if cost <= room and left >= 0 else entry.by_name_alone())
    return kept


def how_many_fit(costs: Iterable[int], room: int) -> int:
    return sum(1 for _ in takewhile(lambda total: total <= room, accumulate(costs)))
