"""One agent's session for the length of one event: restored from its record, driven, and saved again."""

from __future__ import annotations

import time
from binascii import crc32

from ..._core import Skill
from ...driver.project import Project
from ...session.state import DESCRIBED, Marks, checksum, key_of
from ...text.announcement import Announcement, room_left
from ...toolcalls.touches import Touches
from .event import HookEvent
from .host import HookHost
from .own_skills import OwnSkills
from .records import AgentRecord, SharedRecord

_SAME_EVENT_WITHIN = 2  # seconds
_ROOM_FOR_ADVICE = 250
_LEAST_USEFUL_ROOM = 4_000
_MOST_PATHS_OWED = 1_000


def room_for(event: HookEvent) -> int:
    """The bytes that the reply to an event has for skills."""
    return max(0, event.host.room(event) - _ROOM_FOR_ADVICE)


def how_to_search(host: HookHost) -> str:
    return f"run: {host.our_command()} search --by model --host {host.name} QUERY"


class _OwnOrLasting(OwnSkills):
    """Counts as the host's own what is still in the history from before a resume."""

    def __init__(self, event: HookEvent, project: Project, lasting: str) -> None:
        super().__init__(event.host, project)
        self.lasting = Marks(lasting)

    def shows(self, skill: Skill, call: Touches | None) -> bool:
        return self.lasting.has(key_of(skill), checksum(skill.description)) or super().shows(skill, call)


class HookSession:
    """Handles one event. It changes both records in place, and the caller saves them."""

    def __init__(self, event: HookEvent, project: Project, record: AgentRecord, shared: SharedRecord) -> None:
        self._event, self._host = event, event.host
        self._record, self._shared = record, shared
        self._room = room_for(event)
        self.context: list[str] = []
        """For the model."""
        self.messages: list[str] = []
        """For the user."""
        # Few replies say how to search, and finding our command on PATH takes time.
        self.driver = project.driver(
            record.session or None, has_catalog=False, search_with=lambda: how_to_search(event.host), or_afresh=True
        )
        self.driver.consent = shared.consent()
        self.driver.host_skills = self._own = _OwnOrLasting(event, project, record.lasting)

    def handle(self, is_subagent: bool, in_race: bool) -> None:
        """`in_race` means that the conversation's start and its first prompt may come in either order."""
        event = self._event
        if event.kind == "compaction" or (not is_subagent and self._host.was_compacted(event, self._record)):
            self._forget()
        if event.kind == "after":
            self._after_tool()
        elif event.kind == "start" and not self._is_repeat():
            self._start(in_race)
        elif event.kind == "prompt" and not self._is_repeat():
            self._prompt(in_race)
        self._record.session, self._record.lasting = self.driver.session.state(), self._own.lasting.packed()
        self._shared.keep(self.driver.consent)

    def _is_repeat(self) -> bool:
        """Whether this start or prompt was handled a moment ago.

        Codex runs both a global and a project hook, and the second must neither repeat nor undo the first. Their
        commands may be equal, and then `is_answered` cannot tell them apart.
        """
        last = self._record.last_event
        return bool(last) and last[0] == self._mark() and 0 <= time.time() - last[1] < _SAME_EVENT_WITHIN

    def _mark(self) -> int:
        return crc32(ascii(self._event.fields).encode())

    def _forget(self, keep_touched: bool = True) -> None:
        self.driver.session.compacted(keep_touched=keep_touched)
        self._record.owed, self._record.last_event, self._own.lasting = [], [], Marks()

    def _start(self, in_race: bool) -> None:
        source = self._event.text("source")
        if source in ("resume", "fork"):
            if self._host.resume_drops:
                self.driver.session.compacted()
        elif not in_race:
            self._forget(keep_touched=source == "compact")
        self._tell(self.driver.opening(self._room))
        self._record.last_event = [self._mark(), time.time()]

    def _prompt(self, in_race: bool) -> None:
        typed = self._event.typed
        # An opening that comes with a touch has no scope table, so it is left to the start where one will come.
        self.driver.session.listing.touch_opens = not in_race
        opening = self.driver.opening(self._room) if self._event.agent else None
        self._tell(opening)
        room = room_left(self._room, [opening])
        additions = self.driver.read_message(
            typed or "", is_users=typed is not None, directory=self._event.cwd, max_bytes=room
        )
        self.context += filter(None, additions.invoked.values())
        self.messages += filter(None, [additions.attached])
        self._tell(additions.news)
        self._tell(additions.suggestion)
        self._record.last_event = [self._mark(), time.time()] if additions.invoked else []

    def _after_tool(self) -> None:
        event, record = self._event, self._record
        if pointers := list(filter(None, map(self.driver.pointer_to, self._host.unknown_skills(event)))):
            self.context += pointers
            return
        call = self.driver.read_call(event.tool, event.arguments, self._host.call_directory(event))
        call.paths += record.owed
        news = self.driver.after(call, self._room)
        # If the host drops or cuts this reply, the next one stands in for it.
        is_lost = self._room < _LEAST_USEFUL_ROOM and (news is None or bool(news.omitted))
        record.owed = list(dict.fromkeys(call.paths))[:_MOST_PATHS_OWED] if is_lost else []
        record.last_event = []
        self._tell(news)

    def _tell(self, news: Announcement | None) -> None:
        if news:
            self.context += filter(None, [news.text, self._host.advice_on(news.skills)])
            if news.skills:
                self.messages.append(f"{news.title}: {news.summary}")
            if self._host.resume_drops and self._event.kind not in self._host.resume_drops:
                self._note_lasting(news)

    def _note_lasting(self, news: Announcement) -> None:
        state = self.driver.session.listing.state
        for entry in news.entries:
            key = key_of(entry.skill)
            # A bare name may rest on a description that came at the start, and that a resume drops.
            if state.knows(entry.skill) and (entry.description or not state.marks.has(key, DESCRIBED)):
                self._own.lasting.add(key, checksum(entry.skill.description))
