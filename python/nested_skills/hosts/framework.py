"""What the adapters for agent frameworks share: a driver that follows a conversation's message history.

Announcements are made just before a model request, for one tool result after another. So parallel calls cannot race,
and a framework that cuts a long result short has already done so.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from .._core import Index
from ..driver.driver import LOAD_TOOL, Driver
from ..driver.verdict import Verdict
from ..errors import SkillError
from ..session.session import Session, open_session, settings_for
from ..settings.types import StrPath, ToolKind
from ..text.announcement import holds_announcement

STATE_KEY = "nested_skills"

_Holder = TypeVar("_Holder")


@dataclass(frozen=True)
class ToolResult:
    """A tool call that succeeded, and the text that it gave."""

    call_id: str
    tool: str
    arguments: dict[str, Any]
    text: str
    turn: int
    """The same for calls that the model made together, and greater for later ones."""


def loads_first(results: Iterable[tuple[_Holder, ToolResult]]) -> list[tuple[_Holder, ToolResult]]:
    """The order to announce in. A load has already shown its name, so no touch of the same turn may take that."""
    return sorted(results, key=lambda pair: (pair[1].turn, pair[1].tool != LOAD_TOOL))


class AgentSetup:
    """What every conversation of one agent has in common."""

    def __init__(
        self,
        source: Index | StrPath,
        options: Mapping[str, object],
        tools: Mapping[str, ToolKind] | None,
        mount: StrPath | None,
        shell_sees_mount: bool = True,
    ) -> None:
        self._settings = settings_for(source, options)
        self._tools, self._mount, self._shell_sees_mount = tools, mount, shell_sees_mount
        # A wrong root or option fails now, and not in the middle of a run.
        self._index = self._driver(open_session(source, self._settings)).session.index
        self._source = source if isinstance(source, Index) else self._index.location

    def history(self, saved: Any) -> History:
        """The conversation that `History.saved` gave, or a new one if that is missing or cannot be read."""
        with suppress(KeyError, TypeError, ValueError):
            session = open_session(self._index, self._settings, saved["session"])
            return History(self._driver(session), set(saved["announced_in"]), is_new=False)
        session = open_session(self._source, self._settings)
        # If the options call for a walk, it is made once a conversation and not on every step.
        self._index = session.index
        return History(self._driver(session), set(), is_new=True)

    def _driver(self, session: Session) -> Driver:
        driver = Driver(session, tools=self._tools, mount=self._mount)
        driver.shell_sees_mount = self._shell_sees_mount
        return driver


class History:
    """One conversation, as far as its messages have been followed."""

    def __init__(self, driver: Driver, announced_in: set[str], is_new: bool) -> None:
        self.driver = driver
        self.is_new = is_new
        """Nothing was saved, so every result in the history is still to be announced for, and not only the latest."""
        self._announced_in = announced_in
        """The calls whose results carry an announcement."""

    def announce(self, result: ToolResult) -> str | None:
        """The announcement to append to a result, unless an earlier run has appended it."""
        if result.tool == LOAD_TOOL:
            self.note_load(result.arguments)
            return None
        news = self.driver.after_tool(result.tool, result.arguments)
        if news is None:
            return None
        if news.skills:
            self._announced_in.add(result.call_id)
        return None if news.text in result.text else news.text

    def note_load(self, arguments: dict[str, Any]) -> None:
        """The tool may have run on a copy of the session, and a name must go on meaning what it loaded."""
        with suppress(SkillError, TypeError):
            self.driver.session.note_load(self.driver.session.find(arguments.get("name", "")))

    def notice_compaction(self, visible: Iterable[ToolResult]) -> None:
        """However the history was shortened, what matters is whether the model can still see each announcement."""
        still_seen = (result.call_id for result in visible if holds_announcement(result.text))
        if self._announced_in and self._announced_in.difference(still_seen):
            self.driver.session.compacted()
            self._announced_in.clear()

    def saved(self) -> dict[str, Any]:
        # The program decides the root and the options, never a history, which may have come back from a browser.
        state = self.driver.session.state()
        return {
            "session": {key: state[key] for key in ("version", "conversation")},
            "announced_in": sorted(self._announced_in),
        }


def cannot_ask(verdict: Verdict, why: str) -> str:
    return f"{verdict.reason} It was not run, as this agent cannot ask: {why}."
