"""What entering scopes adds to the start. Lines are counted and added up, so no scope needs a session of its own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import tee

from .._core import Skill
from ..base.printable import size
from ..discovery.view import depth
from ..session.announcing import Announcer
from ..text import catalog
from ..text.entry import Entry
from ..text.layout import Layout
from .counting import TokenCounter
from .opened import HostFacts, Opened
from .report import ScopeCost

# More than an announcement's headings take for one scope, apart from the scope's name. That is escaped, and said twice.
_HEADING_BYTES, _BYTES_FOR_A_LETTER_OF_A_SCOPE = 300, 12


class Scopes:
    """The cost of each scope. `visible` has every skill that the model may hear of. Nothing here changes `start`."""

    def __init__(
        self, start: Opened, uncut: Opened, visible: list[Skill], host: HostFacts, count: TokenCounter
    ) -> None:
        self._listing, self._announcer = start.listing, Announcer(start.listing, start.session.report)
        self._settings, self._host, self._count = start.session.settings, host, count
        self.at_start, self.at_start_uncut = count(start.text), count(uncut.text)
        self._tags = count(f"{catalog.OPEN}\n{catalog.CLOSE}")
        self._listed = {entry.skill for entry in start.entries}
        self._in_start = {entry.skill for entry in uncut.entries}

        self.own: dict[str, list[Skill]] = {}
        """By scope, the skills that a touch of any of its files reveals. Hidden ones are here too, as they shadow."""
        for skill in self._listing.view.index.skills:
            if skill.is_nested:
                own = self.own.setdefault(skill.scope or ".", [])
                if not skill.paths:
                    own.append(skill)
        self.tokens: dict[Skill, int] = {}
        """Of each visible skill's line, were its scope the first to be entered."""
        self._sizes: dict[Skill, int] = {}
        self._count_lines(visible)
        gated = (skill for skill in self.tokens if skill.is_gated and not (host.lists and host.lists(skill)))
        is_told = self._listing.state.knows
        self._untold = {s for s in gated if self._settings.mode != "off" and not (s in self._in_start and is_told(s))}

    def _count_lines(self, visible: list[Skill]) -> None:
        by_scope: dict[str | None, list[Skill]] = {}
        for skill in visible:
            by_scope.setdefault(skill.scope if skill.is_nested else ".", []).append(skill)
        entries = (entry for skills in by_scope.values() for entry in self._listing.entries(skills))
        lines, to_count = tee((entry.skill, f"{entry.line()}\n") for entry in entries)
        for (skill, line), tokens in zip(lines, self._count.each(line for _, line in to_count), strict=True):
            self.tokens[skill], self._sizes[skill] = tokens, size(line)

    def at_or_above(self, path: str) -> Iterator[str]:
        """The scopes that cover a path, the deepest first."""
        while path:
            if path in self.own:
                yield path
            path = path.rpartition("/")[0]

    def covering(self, scope: str) -> list[Skill]:
        scopes = list(self.at_or_above(scope))
        if len(scopes) == 1:
            return self.own[scopes[0]]
        return self._listing.view.unshadowed(skill for each in scopes for skill in self.own[each])

    def entered(self, scope: str) -> ScopeCost:
        news = [skill for skill in self.covering(scope) if skill in self._untold]
        fresh = [skill for skill in news if skill not in self._in_start]
        headings = (scope.count("/") + 1) * (_HEADING_BYTES + _BYTES_FOR_A_LETTER_OF_A_SCOPE * size(scope))
        has_room = sum(map(self._sizes.__getitem__, news)) + headings <= self._settings.budget
        if self._settings.has_catalog:
            uncut = self._on_top(self.at_start_uncut, sum(map(self.tokens.__getitem__, fresh)))
        else:
            uncut = self.at_start_uncut + self._count(self._whole_announcement(fresh))
        if self._settings.has_catalog and has_room:
            told, tokens = news, self._on_top(self.at_start, sum(map(self.tokens.__getitem__, news)))
        else:
            told, tokens = self.announced(news)
        named = set(told)
        omitted = [skill.id for skill in news if skill not in named]
        return ScopeCost(scope, tokens, len(self._listed) + len(named - self._listed), omitted, max(uncut, tokens))

    def announced(self, skills: Iterable[Skill]) -> tuple[list[Skill], int]:
        """Those of `skills` that one announcement has room for, and the tokens of the start together with them."""
        entries = self._entries(sorted(filter(self._untold.__contains__, skills), key=lambda skill: -depth(skill)))
        news = self._announcer.draft(entries, "touch", self._host.announcement_bytes) if entries else None
        if news is None:
            return [], self.at_start
        if not self._settings.has_catalog:
            return news.skills, self.at_start + self._count(news.text)
        return news.skills, self._on_top(self.at_start, self._count("".join(f"{e.line()}\n" for e in news.entries)))

    def _entries(self, skills: list[Skill]) -> list[Entry]:
        return self._listing.entries(skills, by_path=not self._settings.has_catalog)

    def _whole_announcement(self, skills: list[Skill]) -> str:
        return Layout("touch", by_path=True).render(self._entries(skills))

    def _on_top(self, start: int, lines: int) -> int:
        """The tokens of a catalog with more lines. An empty one has no tags, so the first line brings them."""
        return (start or self._tags) + lines if lines else start
