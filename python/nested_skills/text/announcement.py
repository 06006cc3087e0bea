"""What a touch tells the model and the user, and what of it fits."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..base.printable import one_line, size
from ..base.wording import counted, first_few
from .catalog import Entry, names_that_fit
from .escaping import attribute, without_tags, xml


class Announcement:
    """Newly revealed skills: `text` is for the model, `title` and `summary` are for a notification."""

    __slots__ = ("names", "omitted", "skills", "text")

    def __init__(self, told: Sequence[Entry], omitted: Sequence[Entry], text: str) -> None:
        self.skills = [entry.skill for entry in told]
        self.names = [entry.name for entry in told]
        """The name under which the model loads each of `skills`."""
        self.omitted = [entry.skill for entry in omitted]
        """The skills that did not fit. They load all the same, and the next touch announces them."""
        self.text = text

    @property
    def title(self) -> str:
        scopes = dict.fromkeys(one_line(skill.scope or "~") for skill in self.skills)
        return f"{counted(len(self.skills), 'skill')} loaded · {first_few(list(scopes), 3)}"

    @property
    def summary(self) -> str:
        return self.summarize(5)

    def summarize(self, limit: int) -> str:
        """The first `limit` names, and how many skills did not fit."""
        return first_few(self.names, limit) + (f" ({len(self.omitted):,} more did not fit)" if self.omitted else "")

    def __repr__(self) -> str:
        return f"<Announcement {self.title}: {self.summary}>"


def holds_announcement(text: str) -> bool:
    import re

    return re.search(r"(?m)^[\d,]+ skills? covers? ", text) is not None


class Draft:
    """An announcement that is being cut to size.

    `budget` bounds names, descriptions and bodies, and `max_bytes` the whole text. With `by_path` the text is for a
    host with no skill tool of ours: it gives each file to read, and has no tags, which some hosts mangle.
    """

    def __init__(self, entries: Sequence[Entry], budget: int, max_bytes: int | None, by_path: bool) -> None:
        self._entries = list(entries)
        self._budget = budget
        self._max_bytes = max_bytes
        self._by_path = by_path
        self._told = 0
        self._contents: dict[Entry, str] = {}
        self._named: list[str] = []

    def finish(self, content_of: Callable[[Entry], str | None] | None) -> Announcement | None:
        """`content_of` gives the body to inject, where there is one. `None` if not even one skill fits."""
        self._tell_as_many_as_fit()
        if not self._told:
            return None
        if content_of:
            self._inject(content_of)
        told, omitted = self._entries[: self._told], self._entries[self._told :]
        self._named = names_that_fit(omitted, self._room())
        while self._named and not self._fits():
            del self._named[len(self._named) * 3 // 4 :]
        return Announcement(told, omitted, self._text())

    def _tell_as_many_as_fit(self) -> None:
        fitting, too_many = 0, len(self._entries) + 1
        self._told = len(self._entries)
        while too_many - fitting > 1:
            fitting, too_many = (self._told, too_many) if self._fits() else (fitting, self._told)
            self._told = (fitting + too_many) // 2
        # A description that could never fit is cut short, or it would hold up all those behind it for good.
        first = self._entries[0]
        length = len(first.description)
        while not self._told and length:
            length = length * 3 // 4
            self._entries[0] = Entry(first.skill, first.name, first.description[:length] + "…")
            self._told = 1
            self._told = int(self._fits())

    def _inject(self, content_of: Callable[[Entry], str | None]) -> None:
        for entry in self._entries[: self._told]:
            if content := content_of(entry):
                self._contents[entry] = content
                if not self._fits():
                    del self._contents[entry]

    def _room(self) -> int:
        used = sum(entry.cost for entry in self._entries[: self._told])
        return self._budget - used - sum(map(size, self._contents.values()))

    def _fits(self) -> bool:
        return self._room() >= 0 and (self._max_bytes is None or size(self._text()) <= self._max_bytes)

    def _text(self) -> str:
        scopes: dict[str | None, list[Entry]] = {}
        for entry in self._entries[: self._told]:
            scopes.setdefault(entry.skill.scope, []).append(entry)
        last = self._entries[self._told - 1].skill.scope
        return "\n\n".join(self._block(scope, entries, scope == last) for scope, entries in scopes.items())

    def _block(self, scope: str | None, entries: list[Entry], is_last: bool) -> str:
        where = (
            "every project" if scope is None else "this project" if scope == "." else f"the files in {attribute(scope)}"
        )
        how = "read the file of" if self._by_path else "load by name"
        advice = f"Before going on, {how} each one that fits the task"
        if all(entry in self._contents for entry in entries):
            advice = "The instructions follow: use those that fit the task"
        lines = [f"{counted(len(entries), 'skill')} cover{'s' * (len(entries) == 1)} {where}. {advice}.", ""]
        lines += [self._line(entry) for entry in entries]
        lines += [f"\n{self._contents[entry]}" for entry in entries if entry in self._contents]
        if is_last and (left := len(self._entries) - self._told):
            among = f", among them {xml(', '.join(self._named))}" if self._named else ""
            lines.append(f"\n{counted(left, 'more skill')} did not fit{among}, and will be announced next.")
        if self._by_path:
            return "\n".join(lines)
        return "\n".join([f'<nested-skills scope="{attribute(scope or "~")}">', *lines, "</nested-skills>"])

    def _line(self, entry: Entry) -> str:
        if self._by_path:
            file = one_line(entry.file)
            return without_tags(f"- {entry.name}: {one_line(entry.description)}\n  File: {file}")
        return f"- {entry.xml_name}: {one_line(entry.xml_description)}"
