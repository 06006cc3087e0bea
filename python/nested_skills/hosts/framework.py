"""What the adapters for agent frameworks share: a session that follows a conversation's message history.

Announcements are made just before a model request, for one tool result after another. So parallel calls cannot race,
and a framework that cuts a long result short has already done so.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from .._core import Index
from ..errors import SkillError
from ..policy.guard import why_consent_is_needed
from ..session.session import Session
from ..settings import checks
from ..settings.options import DISCOVERY
from ..text.escaping import attribute
from ..toolcalls.touches import Touches, in_tool_call

STATE_KEY = "nested_skills"
LOAD_TOOL = "load_skill"
LOAD_DESCRIPTION = "Load a skill's instructions. Give its name as it was listed or announced."

_ADVICE = f"When a task fits the description of one of these skills, call {LOAD_TOOL} with its name before going on."
_ANNOUNCEMENT = "<nested-skills scope="
# The program decides these, never a history, which may have come back from a browser.
_NOT_SAVED: dict[str, Any] = {"root": "", "options": {}, "discovery": {}}

_Holder = TypeVar("_Holder")
TouchesOf: TypeAlias = Callable[[str, dict[str, Any], str], Touches]
"""From a tool's name, its arguments and the working directory to what the call touches."""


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
    """The order to announce in: a load has shown its name before any touch of its turn could take that."""
    return sorted(results, key=lambda pair: (pair[1].turn, pair[1].tool != LOAD_TOOL))


class Setup:
    """What every conversation of one agent has in common."""

    def __init__(
        self,
        source: Index | str | os.PathLike[str],
        options: dict[str, Any],
        edit_guard: bool,
        touches_of: TouchesOf = in_tool_call,
    ) -> None:
        # A wrong root or option fails now, and not in the middle of a run.
        self._index = Session(source, **options).index
        self.root = self._index.location
        self._source = source if isinstance(source, Index) else self.root
        self._options = options
        self._edit_guard = checks.flag("edit_guard", edit_guard)
        self._touches_of = touches_of
        self._directory = os.path.join(self.root, options.get("directory") or "")

    def thread(self, saved: Any) -> Thread:
        """The conversation that `Thread.saved` gave, or a new one if that is missing or cannot be read."""
        with suppress(KeyError, TypeError, ValueError):
            options = {name: value for name, value in self._options.items() if name not in DISCOVERY}
            session = Session.restore(saved["session"] | _NOT_SAVED, self._index, **options)
            return Thread(self, session, set(saved["announced_in"]), is_new=False)
        session = Session(self._source, **self._options)
        # If the options call for a walk, it is made once a conversation and not on every step.
        self._index = session.index
        return Thread(self, session, set(), is_new=True)

    def touches(self, tool: str, arguments: dict[str, Any]) -> Touches:
        return self._touches_of(tool, arguments, self._directory)

    def why_ask(self, session: Session, tool: str, arguments: dict[str, Any]) -> str | None:
        """Why the user must approve a call before it runs, if they must."""
        reason = None
        if tool == LOAD_TOOL and not self._options.get("ask"):
            # Loading says what is wrong with the name.
            with suppress(SkillError, TypeError):
                skill = session.find(arguments.get("name", ""))
                if session.permission(skill) == "ask":
                    reason = f'loads the skill "{attribute(skill.id)}", whose permission is "ask"'
        elif self._edit_guard:
            reason = why_consent_is_needed(self.touches(tool, arguments), session.index)
        return reason and f"This call {reason}."


class Thread:
    """One conversation."""

    def __init__(self, setup: Setup, session: Session, announced_in: set[str], is_new: bool) -> None:
        self.session = session
        self.is_new = is_new
        """Nothing was saved, so every result in the history is still to be announced for, and not only the latest."""
        self._setup = setup
        self._announced_in = announced_in

    def announce(self, result: ToolResult) -> str | None:
        """The announcement that belongs with a result. An earlier run may have appended it already."""
        if result.tool == LOAD_TOOL:
            self.note_load(result.arguments)
            return None
        news = self.session.touch(*self._setup.touches(result.tool, result.arguments).paths)
        if news is None:
            return None
        self._announced_in.add(result.call_id)
        return news.text

    def note_load(self, arguments: dict[str, Any]) -> None:
        """The tool may run on a copy of the session, and a name must go on meaning what it loaded."""
        with suppress(SkillError, OSError, TypeError):
            self.session.load(arguments.get("name", ""), ask=lambda _: True)

    def notice_compaction(self, visible: Iterable[ToolResult]) -> None:
        """However the history was shortened, what matters is whether the model can still see each announcement."""
        still_seen = (result.call_id for result in visible if _ANNOUNCEMENT in result.text)
        if self._announced_in and self._announced_in.difference(still_seen):
            self.session.compacted()
            self._announced_in.clear()

    def instructions(self) -> str:
        catalog = self.session.catalog()
        return catalog and f"{_ADVICE}\n{catalog}"

    def load(self, name: str, approved: bool) -> str:
        return self.session.load(name, ask=(lambda _: True) if approved else None)

    def saved(self) -> dict[str, Any]:
        return {"session": self.session.state() | _NOT_SAVED, "announced_in": sorted(self._announced_in)}


def refusal(reason: str, remedy: str) -> str:
    return f"{reason} That needs the user's consent, and this agent cannot ask: {remedy}."
