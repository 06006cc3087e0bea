"""What the model and the user are told of skills in the course of a conversation."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .._core import Skill
from ..base.printable import one_line, size
from ..base.wording import counted, first_few
from .entry import Entry

_GAP = len("\n\n")


class Announcement:
    """Skills to tell of: `text` is for the model, and `title` and `summary` are for a notification.

    `skills` is empty if the text only says where skills are, or that some are gone.
    """

    __slots__ = ("entries", "omitted", "text", "verb")

    def __init__(
        self, text: str, entries: Sequence[Entry] = (), omitted: Iterable[Skill] = (), verb: str = "loaded"
    ) -> None:
        self.text = text
        self.entries = list(entries)
        self.omitted = list(omitted)
        """The skills that did not fit. They load all the same, and the next touch of their scope announces them."""
        self.verb = verb

    @property
    def skills(self) -> list[Skill]:
        return [entry.skill for entry in self.entries]

    @property
    def names(self) -> list[str]:
        """The name under which the model loads each of `skills`."""
        return [entry.name for entry in self.entries]

    @property
    def title(self) -> str:
        scopes = list(dict.fromkeys(one_line(skill.scope or "~") for skill in self.skills))
        return f"{counted(len(self.entries), 'skill')} {self.verb}" + (f" · {first_few(scopes, 3)}" if scopes else "")

    @property
    def summary(self) -> str:
        return self.summarize(5)

    def summarize(self, limit: int) -> str:
        """The first `limit` names, and how many skills did not fit."""
        return first_few(self.names, limit) + (f" ({len(self.omitted):,} more did not fit)" if self.omitted else "")

    def __repr__(self) -> str:
        return f"<Announcement {self.title}: {self.summary}>"


def joined(*parts: Announcement | None) -> Announcement | None:
    """The parts as one announcement; `None` if none has any text."""
    present = [part for part in parts if part and part.text]
    if len(present) < 2:
        return next(iter(present), None)
    entries = [entry for part in present for entry in part.entries]
    # A scope's announcement and the opening may both have left out a skill, or only one of them.
    shown = {entry.skill for entry in entries}
    omitted = dict.fromkeys(skill for part in present for skill in part.omitted if skill not in shown)
    return Announcement("\n\n".join(part.text for part in present), entries, omitted)


def room_left(max_bytes: int | None, parts: Iterable[Announcement | None]) -> int | None:
    """What remains of `max_bytes` after these parts."""
    return None if max_bytes is None else max(0, max_bytes - sum(size(part.text) + _GAP for part in parts if part))


_START = r"(?m)^(?:<nested-skills\b.*\n)?[\d,]+ skills? (?:covers?|match(?:es)?|may fit) "


def before_announcements(text: str) -> str:
    """A message without the announcements that were appended to it."""
    import re

    return re.split(_START, text, maxsplit=1)[0]


def has_our_text(text: str) -> bool:
    """Whether a message holds an announcement, or is a skill's content."""
    return text.startswith("<skill_content ") or before_announcements(text) != text
