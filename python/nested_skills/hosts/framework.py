"""What the adapters for agent frameworks share: a driver that follows a conversation's message history.

Announcements are made just before a model request, for one tool result after another. So parallel calls cannot race,
and a framework that cuts a long result short has already done so.
"""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from .._core import Index
from ..discovery.view import warn_of_skill_dirs
from ..driver.driver import LOAD_TOOL, SEARCH_TOOL, Driver
from ..driver.verdict import Verdict
from ..errors import SkillError
from ..session.session import Session, open_session, settings_for
from ..settings.types import StrPath, ToolKind
from ..text.announcement import Announcement, before_announcements, has_our_text

STATE_KEY = "nested_skills"
OUR_TOOLS = (LOAD_TOOL, SEARCH_TOOL)

_SECONDS_TO_FIRST_MESSAGE = 1

_Holder = TypeVar("_Holder")


USER = ""
"""In place of a tool's name, for a message of the user's."""


@dataclass(frozen=True)
class Step:
    """A tool call that succeeded and the text that it gave, or a message of the user's."""

    id: str
    tool: str
    arguments: dict[str, Any]
    text: str
    turn: int
    """The same for calls that the model made together, and greater for later ones."""


class AgentSetup:
    """What every conversation of one agent has in common."""

    def __init__(
        self,
        source: Index | StrPath,
        options: Mapping[str, object],
        tools: Mapping[str, ToolKind] | None,
        mount: StrPath | None,
        local_shell: str | None = None,
        is_stand_in: bool = False,
    ) -> None:
        """`local_shell` names the shell, if it runs on this machine and so knows nothing of `mount`.

        `is_stand_in` means that `source` is an empty index, and each conversation brings the real one.
        """
        self._settings = settings_for(source, options)
        self._tools, self._mount, self._local_shell = tools, mount, local_shell
        self._untold: list[str] = []
        # A wrong root or option fails now, and not in the middle of a run.
        self._index = self._driver(open_session(source, self._settings)).session.index
        if not is_stand_in:
            warn_of_skill_dirs(self._index)

    def history(self, saved: Any, index: Index | None = None) -> History:
        """The conversation that `History.saved` gave, or a new one if that is missing or cannot be read.

        `index` is for a conversation that has files of its own.
        """
        with suppress(KeyError, TypeError, ValueError):
            session = open_session(index or self._index, self._settings, saved["session"])
            return History(self._driver(session), set(saved["announced_in"]), is_new=False)
        settings = self._settings
        needs_tree = settings.live and settings.trusted is not False and (settings.mode != "off" or not settings.gate)
        if index is None and needs_tree:
            # Conversations share one index, so only the first walks the tree and reads the skills for a search.
            self._index = self._index.refresh()
            session = open_session(self._index, settings)
            session.view.note_recent(until=time.monotonic() + _SECONDS_TO_FIRST_MESSAGE)
        else:
            session = open_session(index or self._index, settings)
        return History(self._driver(session), set(), is_new=True)

    def _driver(self, session: Session) -> Driver:
        driver = Driver(session, tools=self._tools, mount=self._mount)
        driver.shell, driver.shell_sees_mount = self._local_shell, self._local_shell is None
        driver.runs_denied_loads = True
        driver.untold = self._untold
        return driver

    def notices(self) -> list[str]:
        return [self._untold.pop(0) for _ in range(len(self._untold))]


class History:
    """One conversation, as far as its messages have been followed."""

    def __init__(self, driver: Driver, announced_in: set[str], is_new: bool) -> None:
        self.driver = driver
        self._is_new = is_new
        self._announced_in = announced_in
        """The steps whose text has an announcement or a skill's content."""

    def follow(self, steps: Sequence[tuple[_Holder, Step]], latest_turn: int) -> Iterator[tuple[_Holder, str]]:
        """The texts to append to the steps of the latest turn. If no state was saved, earlier ones are replayed."""
        self.notice_compaction(step for _, step in steps)
        # Our own tools have shown their names already, so no touch of the same turn may take those.
        for holder, step in sorted(steps, key=lambda pair: (pair[1].turn, pair[1].tool not in OUR_TOOLS)):
            if step.turn >= latest_turn:
                news = self._announce(step)
            elif self._is_new and (step.tool != USER or has_our_text(step.text)):
                with self.driver.session.replay:
                    news = self._announce(step)
            else:
                continue
            if has_our_text(step.text) or (news and news.skills):
                self._announced_in.add(step.id)
            if news and news.text not in step.text and not (step.tool == USER and has_our_text(step.text)):
                yield holder, news.text
        self._is_new = False

    def _announce(self, step: Step) -> Announcement | None:
        if step.tool == USER:
            # A framework does not say whether a person or another agent wrote it, so it invokes nothing.
            return self.driver.read_message(before_announcements(step.text), is_users=False).announcement
        if step.tool in OUR_TOOLS:
            self.repeat(step.tool, step.arguments)
            return None
        return self.driver.after_tool(step.tool, step.arguments)

    def repeat(self, tool: str, arguments: dict[str, Any]) -> None:
        """Repeats a call of our own tools, which may have run on a copy of the session, so its names hold here too."""
        session = self.driver.session
        with suppress(SkillError, TypeError), session.replay:
            if tool == LOAD_TOOL:
                session.note_load(session.find(arguments.get("name", "")))
            elif tool == SEARCH_TOOL:
                session.search(arguments.get("query", ""))

    def notice_compaction(self, visible: Iterable[Step]) -> None:
        """Treats the history as compacted if the model can no longer see all that we sent, however it was shortened."""
        if self._announced_in and self._announced_in.difference(s.id for s in visible if has_our_text(s.text)):
            self.driver.session.compacted()
            self._announced_in.clear()

    def saved(self) -> dict[str, Any]:
        # The program decides the root and the options, never a history, which may have come back from a browser.
        return {"session": self.driver.session.conversation_state(), "announced_in": sorted(self._announced_in)}


def cannot_ask(verdict: Verdict, why: str) -> str:
    return f"{verdict.reason} It was not run, as this agent cannot ask: {why}."
