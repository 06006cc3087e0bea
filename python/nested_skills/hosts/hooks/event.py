"""One event from a host, in the same terms for all."""

from __future__ import annotations

import os

from ... import _core
from ...base.folders import project_root
from ...base.paths import is_within, real_path
from ...toolcalls import paths
from ..abilities import HOSTS
from ..switches import HostSwitch
from . import hook_host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...driver.project import Project
    from .host import HookHost


class HookEvent:
    """The fields of an event that every host has. One that is missing, or of another type, is empty."""

    def __init__(
        self, host: HookHost, fields: dict[str, Any], root: str | None = None, only_inside: bool = False
    ) -> None:
        self.host = host = _sender(host, fields)
        self.fields = fields = host.in_usual_terms(fields)
        self._only_inside = only_inside
        self.root = root
        """The project's root, if the user chose one. With `only_inside`, it is for an agent that starts in it."""
        self.name = self.text("hook_event_name")
        self.kind = host.events.get(self.name)
        self.conversation = self.text("session_id")
        self.agent = self.text("agent_id")
        self.tool = self.text("tool_name")
        if self.tool == "Bash" and paths.ON_WINDOWS and host.calls_powershell_bash:
            self.tool = "PowerShell"
        self.arguments = fields.get("tool_input")
        self.cwd = os.path.abspath(self.text("cwd") or _own_directory())
        self.is_launch = self.name == "SessionStart" and self.text("source") in ("", "startup", "resume", "fork")

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return value if isinstance(value, str) else ""

    @property
    def typed(self) -> str | None:
        """What the user wrote, if this is their prompt. A subagent's prompt was written by a model."""
        return self.host.typed(self.text("prompt")) if self.kind == "prompt" and not self.agent else None

    def project(self, remembered: str) -> Project:
        """Reads the project's trust and settings. `remembered` is where an earlier event showed the agent to start."""
        from ...driver.project import Project

        directory, root = self.project_directory(remembered), self.root
        if root and self._only_inside and not is_within(real_path(directory), real_path(root)):
            root = None
        project = Project(directory, root, host=self.host.name)
        switch = HostSwitch(self.host.name, project.root, project.directory)
        project.settings = project.settings.replace(host_switch=switch)
        return project

    def project_directory(self, remembered: str) -> str:
        """Where the agent started, unless it has moved to a linked worktree, which is a project of its own."""
        start, worktree = self._start_directory(remembered), project_root(self.cwd)
        return worktree if _core.main_worktree(worktree) and worktree != project_root(start) else start

    def _start_directory(self, remembered: str) -> str:
        # `cwd` moves with the shell, so it tells where the agent started only at its launch.
        if self.is_launch:
            return self.cwd
        known = remembered or self.host.start_directory(self)
        return known if known and os.path.isdir(known) else project_root(self.cwd)


def _sender(host: HookHost, fields: dict[str, Any]) -> HookHost:
    """The host that the hook was installed for, unless another is running that one's hooks."""
    guests = (name for name, row in HOSTS.items() if row.runs_hooks_of == host.name and os.environ.get(row.variable))
    return next((guest for guest in map(hook_host, guests) if guest.sent(fields)), host)


def _own_directory() -> str:
    try:
        return os.getcwd()
    except OSError:
        # It has been removed.
        return os.sep
