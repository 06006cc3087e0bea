"""Claude Code."""

from __future__ import annotations

import os

from ...toolcalls.touches import Touches, starting_directory
from .event import HookEvent
from .host import USUAL_EVENTS, HookHost, for_system
from .host_settings import HostSettings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from ..._core import Skill
    from ...settings.types import SkillSwitch, Switch
    from .host import Json

_STATES = {"off": "off", "user-invocable-only": "manual", "name-only": "name-only"}


class Claude(HookHost):
    name = "claude"
    # A shell command that exits non-zero is a failure, and has touched its files all the same.
    # Only the end of a batch of calls tells of a skill that the `Skill` tool does not know.
    events = USUAL_EVENTS | {"PostToolUseFailure": "after", "PostToolBatch": "after"}
    optional_events = ("PostToolBatch",)
    containers = (".claude/skills",)
    honours_paths = True
    skill_tool = ("Skill", "skill")
    sigil = "/"
    project_file, user_file, folder_variable = ".claude/settings.local.json", "settings.json", "CLAUDE_CONFIG_DIR"
    reads_byte_order_mark = True
    shared_file = ".claude/settings.json"
    prefers_git_bash = True

    def in_usual_terms(self, fields: Json) -> Json:
        # Cursor runs these hooks too. It gates nested skills itself, and takes replies of another shape.
        is_cursors = "cursor_version" in fields or ("CURSOR_VERSION" in os.environ and "transcript_path" not in fields)
        is_no_news = fields.get("hook_event_name") == "PostToolBatch" and not _unknown_in_batch(fields)
        return {} if is_cursors or is_no_news else fields

    def unknown_skills(self, event: HookEvent) -> list[str]:
        return _unknown_in_batch(event.fields) or super().unknown_skills(event)

    def start_directory(self, event: HookEvent) -> str | None:
        return os.environ.get("CLAUDE_PROJECT_DIR")

    def call_directory(self, event: HookEvent) -> str:
        # After a shell command, `cwd` is where the command ended.
        return starting_directory(event.tool, event.arguments, event.cwd) if event.kind == "after" else event.cwd

    def typed(self, prompt: str) -> str | None:
        # A background task's report comes as a prompt, and a model wrote it.
        return None if prompt.lstrip().startswith("<task-notification>") else prompt

    def announces_after(self, call: Touches) -> bool:
        return call.tool in ("Read", "Write", "Edit") or (call.kind == "message" and call.reads == call.paths)

    def reads_main_worktree(self, linked: str) -> bool:
        return True

    def settings_files(self, folders: Sequence[str]) -> list[str]:
        names = ("settings.local.json", "settings.json")
        in_project = [os.path.join(folder, ".claude", name) for name in names for folder in folders]
        return [*_managed_files(), *in_project, self.settings_file(None)]

    def switch(self, settings: HostSettings) -> SkillSwitch | None:
        tables = list(settings.each("skillOverrides", dict))

        def switch(skill: Skill) -> Switch | None:
            # Claude Code knows a skill by its folder's name, and a nested namesake by its id.
            names = (skill.id, skill.name, os.path.basename(skill.folder_location))
            for file, table in tables:
                for name in filter(table.__contains__, names):
                    state: Any = _STATES.get(str(table[name]))
                    return (state, f"skillOverrides in {file}") if state else None
            return None

        return switch if tables else None

    def why_hooks_are_off(self, settings: HostSettings, commands: Iterable[str]) -> str | None:
        managed = HostSettings(_managed_files())
        return settings.where("disableAllHooks", True) or managed.where("allowManagedHooksOnly", True)


def _unknown_in_batch(fields: Json) -> list[str]:
    """The names that the `Skill` tool did not know, among the calls of a batch."""
    calls = fields.get("tool_calls")
    return [
        str(call["tool_input"].get("skill"))
        for call in (calls if isinstance(calls, list) else ())
        if isinstance(call, dict) and call.get("tool_name") == "Skill" and isinstance(call.get("tool_input"), dict)
        if "Unknown skill" in str(call.get("tool_response"))
    ]


def _managed_files() -> list[str]:
    """An administrator's settings. Of the files in the folder of additions, the last by name is the strongest."""
    folder = for_system("/etc/claude-code", "/Library/Application Support/ClaudeCode", r"C:\Program Files\ClaudeCode")
    additions = os.path.join(folder, "managed-settings.d")
    names = sorted(os.listdir(additions), reverse=True) if os.access(additions, os.R_OK) else []
    files = [os.path.join(additions, name) for name in names if name.endswith(".json")]
    return [*files, os.path.join(folder, "managed-settings.json")]


HOST = Claude()
