"""What the main agent, or one subagent, is told: at its start, with a prompt, and after a tool."""

from __future__ import annotations

import os
import time
from binascii import crc32

from ... import _core
from ...base.printable import one_line, size
from ...errors import SkillError
from ...session.conversation import checksum
from ...text.escaping import without_tags
from ...toolcalls.touches import in_prompt
from .dialects import MAX_CONTEXT_BYTES
from .native import host_has

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ..._core import Skill
    from ...driver.project import Project
    from .event import Event

_IGNORED_FILE_HINT = "If read_file refuses a skill's file because git ignores it, print it with the shell."
_SAME_EVENT_WITHIN = 2  # seconds


class Agent:
    """Changes `record` and `shared` in place; the caller saves them."""

    def __init__(self, event: Event, project: Project, record: dict[str, Any], shared: dict[str, Any]) -> None:
        self._event = event
        self._host = event.host
        self._project = project
        self._record = record
        self._shared = shared
        self.context: list[str] = []
        """For the model."""
        self.messages: list[str] = []
        """For the user."""
        try:
            self._session = project.session(record["session"] or None, has_catalog=False)
        except ValueError:
            # Saved by another release.
            self._session = project.session(has_catalog=False)

    def start(self) -> None:
        if self._is_repeat():
            return
        source = self._event.text("source")
        if source not in ("resume", "fork"):
            self.forget()
        elif not self._host.resume_keeps_all_context:
            self._session.compacted()
        self._announce([], [], MAX_CONTEXT_BYTES)
        self._note_event()

    def _is_repeat(self) -> bool:
        """Codex runs both a global and a project hook, and the second must neither repeat nor undo the first."""
        last = self._record["last_event"]
        return bool(last) and last[0] == self._mark() and 0 <= time.time() - last[1] < _SAME_EVENT_WITHIN

    def _note_event(self) -> None:
        self._record["last_event"] = [self._mark(), time.time()]

    def _mark(self) -> int:
        return crc32(ascii(self._event.fields).encode())

    def forget(self) -> None:
        self._session.compacted()
        self._record.update(owed=[], lasting={}, last_event=[])

    def prompt(self, typed: str) -> None:
        if self._is_repeat():
            return
        paths = in_prompt(typed, self._event.cwd)
        invoked = self._invoked(typed)
        files = [skill.location for skill in invoked] + [path for path in paths if path.lower().endswith("skill.md")]
        self._shared["invoked"] = sorted({*self._shared["invoked"], *map(os.path.realpath, files)})
        for skill, name in invoked.items():
            sigil = self._host.sigil
            if not (sigil and f"{sigil}{name}" in typed and host_has(self._host, self._project, skill)):
                self._load(skill, name)
        self._announce(paths, paths if self._host.revealing_tools else [], self._left(MAX_CONTEXT_BYTES))
        if invoked:
            self._note_event()

    def after_tool(self) -> None:
        paths = self._event.touches().paths
        opened = paths if self._event.tool in self._host.revealing_tools else []
        told = self._announce(paths, opened, self._host.room(self._event.fields.get("tool_response")))
        if not self._host.resume_keeps_all_context:
            self._record["lasting"] |= {skill.id: checksum(skill) for skill in told}

    def finish(self) -> None:
        self._record["session"] = self._session.state()
        scopes = (skill.scope for skill in self._session.index.skills if skill.scope)
        self._shared["scopes"] = list(dict.fromkeys([*self._shared["scopes"], *scopes]))

    def _invoked(self, typed: str) -> dict[Skill, str]:
        if self._host.sigil == "$":
            typed = typed.replace("$", "@")
        return self._session.invoked(typed, walk=False) if "@" in typed or "/" in typed else {}

    def _load(self, skill: Skill, name: str) -> None:
        from ...text.content import skill_content

        pointer = without_tags(one_line(f"The user invoked the skill {name}. Read it now: {skill.location}"))
        try:
            content = skill_content(skill, name)
        except (SkillError, OSError):
            content = pointer
        # Room is kept for pointers to any other skills in the message.
        if size(content) <= self._left(MAX_CONTEXT_BYTES - 1000):
            self.context.append(content)
        elif size(pointer) <= self._left(MAX_CONTEXT_BYTES):
            self.context.append(pointer)

    def _announce(self, paths: list[str], opened: Sequence[str], room: int) -> list[Skill]:
        session, record = self._session, self._record

        def known(skill: Skill) -> bool:
            is_lasting = record["lasting"].get(skill.id) == checksum(skill)
            return is_lasting or host_has(self._host, self._project, skill, opened)

        paths = list(dict.fromkeys([*paths, *record["owed"]]))
        room = max(0, room - size(_IGNORED_FILE_HINT) - 2)
        news = session.touch(*paths, max_bytes=room, known=known) or session.opening(max_bytes=room, known=known)
        is_cramped = room < MAX_CONTEXT_BYTES // 2
        is_owing = bool(news.omitted) if news else is_cramped
        record.update(owed=paths[:1000] if is_owing else [], last_event=[])
        if news is None:
            return []
        self.context.append(news.text)
        self.messages.append(f"{news.title}: {news.summary}")
        if not self._host.reads_ignored_files and any(map(_is_git_ignored, news.skills)):
            self.context.append(_IGNORED_FILE_HINT)
        return news.skills

    def _left(self, room: int) -> int:
        return room - sum(size(text) + 2 for text in self.context)


def _is_git_ignored(skill: Skill) -> bool:
    return _core.is_git_ignored(os.path.realpath(skill.folder_location))
