"""GitHub Copilot CLI, and VS Code, which reads the same hooks file."""

from __future__ import annotations

import json
import os

from .host import USUAL_EVENTS, HookHost, for_system, off_by_name
from .host_settings import HostSettings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from ...settings.types import SkillSwitch
    from .event import HookEvent
    from .host import Json

# A subagent's start comes with no event name, so we answer its first prompt instead.
_EVENTS = {name: kind for name, kind in USUAL_EVENTS.items() if name != "SubagentStart"}
_EVENTS |= {"PostToolUseFailure": "after", "PreCompact": "compaction"}
_VS_CODE_EDITS = ("replace_string_in_file", "insert_edit_into_file", "editFiles")
_USUAL_TOOLS = {"run_in_terminal": "Bash"} | dict.fromkeys(_VS_CODE_EDITS, "Edit")
_HEADER = {"version": 1}


class Copilot(HookHost):
    name = "copilot"
    events = _EVENTS
    resume_drops = ("start",)
    containers = (".github/skills", ".agents/skills", ".claude/skills")
    lists_groups = True
    first_prompt_races_start = True
    calls_powershell_bash = True
    skill_tool = ("skill", "skill")
    project_file, shared_file = ".github/hooks/nested-skills.local.json", ".github/hooks/nested-skills.json"
    user_file, folder_variable = "hooks/nested-skills.json", "COPILOT_HOME"
    groups_handlers, file_header = False, _HEADER

    def sent(self, fields: Json) -> bool:
        # An agent that was started from Copilot's shell has its variables too.
        return "timestamp" in fields or "transcript_path" not in fields

    def in_usual_terms(self, fields: Json) -> Json:
        # A subagent has an id of its own, and shares its parent's consent.
        conversation = fields.get("parent_agent_id") or fields.get("session_id") or fields.get("sessionId")
        usual = {"hook_event_name": fields.get("hookEventName")} | fields | {"session_id": conversation}
        if fields.get("source") == "new":
            usual["source"] = "startup"
        if isinstance(tool := fields.get("tool_name"), str):
            is_patch = tool == "Edit" and isinstance(fields.get("tool_input"), str)
            usual["tool_name"] = "apply_patch" if is_patch else _USUAL_TOOLS.get(tool, tool)
        return usual

    def origin(self) -> str:
        return os.environ.get("COPILOT_HOOK_DIR", "")

    def start_directory(self, event: HookEvent) -> str | None:
        return event.cwd

    def informing(self, event: HookEvent, context: str, message: str) -> Json:
        # The CLI reads the top level, and VS Code the usual place.
        return super().informing(event, context, message) | ({"additionalContext": context} if context else {})

    def notifying(self, message: str) -> Json:
        return {"type": "progress", "message": message}

    def encoded(self, reply: Json) -> str:
        """The reply as text. The CLI shows the user only lines of progress, so it gets one first. VS Code does not."""
        message = reply.get("systemMessage") if os.environ.get("COPILOT_CLI") else None
        return "\n".join(map(json.dumps, [self.notifying(message), reply] if message else [reply]))

    def settings_files(self, folders: Sequence[str]) -> list[str]:
        names = ("settings.local.json", "settings.json")
        in_project = [os.path.join(folder, ".github", "copilot", name) for name in names for folder in folders]
        # Settings used to be kept in config.json.
        return [*in_project, *(os.path.join(self.user_folder(), name) for name in ("settings.json", "config.json"))]

    def switch(self, settings: HostSettings) -> SkillSwitch | None:
        return off_by_name(settings.listed("disabled_skills") | settings.listed("disabledSkills"))

    def why_hooks_are_off(self, settings: HostSettings, commands: Iterable[str]) -> str | None:
        folder = for_system(
            "/etc/github-copilot", "/Library/Application Support/GitHubCopilot", r"C:\Program Files\GitHubCopilot"
        )
        managed = HostSettings([os.path.join(folder, "managed-settings.json")])
        return settings.where("disableAllHooks", True) or managed.where("allowManagedHooksOnly", True)


HOST = Copilot()
