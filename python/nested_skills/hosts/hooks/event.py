"""One event from a host, in the same terms for all three."""

from __future__ import annotations

import os

from ... import _core
from ...base.folders import project_root
from ...toolcalls.touches import Touches, in_tool_call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .dialects import Dialect


class Event:
    """A field that is missing, or of another type, is empty."""

    def __init__(self, host: Dialect, fields: dict[str, Any], root: str | None = None) -> None:
        self.host = host
        self.fields = fields
        self.root = root
        """The project's root, if the user chose one."""
        self.name = self.text("hook_event_name")
        self.kind = host.events.get(self.name)
        self.conversation = self.text("session_id")
        self.agent = self.text("agent_id")
        self.tool = self.text("tool_name")
        self.cwd = os.path.abspath(self.text("cwd"))
        self.is_launch = self.name == "SessionStart" and self.text("source") in ("", "startup", "resume", "fork")

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return value if isinstance(value, str) else ""

    def touches(self) -> Touches:
        cwd_is_final = self.host.name == "claude" and self.kind == "after"
        return in_tool_call(self.tool, self.fields.get("tool_input"), self.cwd, cwd_is_final=cwd_is_final)

    def start_directory(self, remembered: str | None) -> str:
        """Where the agent started. `cwd` moves with the shell, so it tells that only when the agent is launched."""
        if self.is_launch:
            return self.cwd
        known = remembered or self.host.start_directory(self.cwd)
        return known if known and os.path.isdir(known) else project_root(self.cwd)

    def project_directory(self, start: str) -> str:
        """`start`, unless the agent has moved to a linked worktree, which is a project of its own."""
        worktree = project_root(self.cwd)
        return worktree if _core.main_worktree(worktree) and worktree != project_root(start) else start
