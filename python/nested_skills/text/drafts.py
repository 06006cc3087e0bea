"""Announcements, each cut to the room that it has."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from .._core import Skill
from ..base.printable import size
from ..base.wording import counted, first_few
from .announcement import Announcement
from .entry import Entry
from .escaping import xml
from .fitting import described_within, how_many_fit, names_first
from .layout import Layout


def of_scopes(entries: Sequence[Entry], layout: Layout, allowance: int, room: int) -> Announcement | None:
    """Describes skills within `allowance`, and names the rest. What `room` has no place for waits for another touch."""
    entries = layout.in_order(entries)
    headings = layout.headings(entries)
    entries = described_within(entries, _costs(entries, headings), allowance)
    if sum(costs := _costs(entries, headings)) <= room:
        return Announcement(layout.render(entries), entries)

    # Up to a third of the room names those that must wait, so that the model knows of them.
    least = size(_waiting(entries, 0)) + 1
    most = room - max(least, min(room // 3, size(_waiting(entries, room)) + 1))
    # A description that could never fit would hold up all those behind it for good.
    entries = [entry if entry.size() + headings[0] <= most else entry.by_name_alone() for entry in entries]
    costs = _costs(entries, headings)
    count = len(entries) if sum(costs) <= room else how_many_fit(costs, most)
    if not count:
        return None
    told, waiting = entries[:count], entries[count:]
    note = _waiting(waiting, room - sum(costs[:count]) - 1) if waiting else ""
    return Announcement(layout.render(told, note), told, (entry.skill for entry in waiting))


def _costs(entries: Sequence[Entry], headings: Sequence[int]) -> list[int]:
    return [entry.size() + heading for entry, heading in zip(entries, headings, strict=True)]


def _waiting(entries: Sequence[Entry], room: int) -> str:
    """The note on the skills that wait for another touch, with as many of their names as fit in `room`."""
    start, among = f"{counted(len(entries), 'more skill')} will come with your next call there", ", among them "
    names = [xml(entry.name) for entry in entries]
    named = names[: how_many_fit([size(name) + len(", ") for name in names], room - size(start + among))]
    return f"{start}{among}{', '.join(named)}." if named else f"{start}."


def with_bodies(
    news: Announcement, layout: Layout, content_of: Callable[[Entry], str | None], budget: int, room: int | None
) -> tuple[Announcement, list[Entry]]:
    """The announcement with as many bodies as fit, and the entries that got one."""
    # With some skills left out there is no room.
    left = 0 if news.omitted else budget if room is None else min(budget, room - size(news.text))
    contents = {}
    for entry in news.entries if left else ():
        if (content := content_of(entry)) and size(content) + len("\n\n") <= left:
            contents[entry] = content
            left -= size(content) + len("\n\n")
    if not contents:
        return news, []
    return Announcement(layout.render(news.entries, "", contents), news.entries), list(contents)


def of_start(
    entries: Sequence[Entry],
    layout: Layout,
    allowance: int,
    room: int,
    how_to_search: str = "",
    endings: Iterable[str] = (),
    order: Sequence[Skill] = (),
) -> Announcement:
    """The opening message, or a search's results. Nothing follows it, so names come before descriptions.

    Entries come with the most important first, and are shown as in `order`, if there is one. Each of `endings` follows
    if it leaves room for the skills.
    """
    kept = []
    for ending in filter(None, endings):
        if size(ending) + len("\n\n") <= (room // 2 if entries else room):
            kept.append(ending)
            room -= size(ending) + len("\n\n")
    listed, note = names_first(entries, layout.headings(entries), room, how_to_search, allowance)
    places = {skill: place for place, skill in enumerate(order)}
    listed.sort(key=lambda entry: places.get(entry.skill, 0))
    text = "\n\n".join(filter(None, [layout.render(listed, note), *kept]))
    return Announcement(text, layout.in_order(listed), (entry.skill for entry in entries[len(listed) :]))


def of_deleted(names: list[str]) -> Announcement | None:
    return Announcement(xml(f"No longer there, so do not load: {first_few(names, 20)}.")) if names else None


def reminder_of_loaded(entries: Iterable[Entry]) -> str:
    named = [f"{entry.name} ({entry.file})" if entry.file else entry.name for entry in entries]
    return f"Loaded earlier; load again any that you need and no longer see: {', '.join(named)}." if named else ""
