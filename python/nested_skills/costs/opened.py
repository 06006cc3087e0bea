"""A conversation at its start, and the text that it has been sent."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from .._core import Index, Skill
from ..session.session import open_session
from ..settings.options import Settings


@dataclass(frozen=True)
class HostFacts:
    """What the report needs to know of an agent."""

    name: str
    lists: Callable[[Skill], bool] | None = None
    """Whether it lists a skill by itself."""
    opening_bytes: int | None = None
    announcement_bytes: int | None = None


class Opened:
    """A new session. `text` is its catalog; or, for a host that has none of ours, its opening message."""

    def __init__(self, index: Index, settings: Settings, host: HostFacts) -> None:
        self.session = session = open_session(index, settings.replace(live=False), keeps_bodies=False)
        self.listing = session.listing
        self._host = host
        if settings.has_catalog:
            self.text = session.catalog()
            self.entries, self.omitted = self.listing.catalog()[0], session.omitted()
        else:
            news = session.opening(max_bytes=host.opening_bytes, known=host.lists, scope_table=True)
            self.text, self.entries, self.omitted = (news.text, news.entries, news.omitted) if news else ("", [], [])

    def touch(self, paths: list[str]) -> str:
        """What is announced for these paths."""
        news = self.session.touch(*paths, max_bytes=self._host.announcement_bytes, known=self._host.lists)
        return news.text if news else ""
