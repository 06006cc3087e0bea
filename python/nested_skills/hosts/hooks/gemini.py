"""Gemini CLI."""

from __future__ import annotations

import os
import sys

from ... import _core
from ...base.folders import home_folder
from ...base.paths import real_path
from .event import HookEvent
from .host import MAX_CONTEXT_BYTES, HookHost, for_system, off_by_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from ...settings.types import SkillSwitch
    from .host import Json
    from .host_settings import HostSettings
    from .records import AgentRecord

_EVENTS = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "before",
    "AfterTool": "after",
    "PreCompress": "compaction",
}
# With the trigger "auto" it fires before every request, whether or not anything is compressed.
_MATCHERS = {"PreCompress": "manual"}
# The host writes these words into the transcript after each summary. Inside any other text the quotes would be escaped.
_AFTER_A_SUMMARY = b'"content":[{"text":"Got it. Thanks for the additional context!"}]'
_MOST_OF_A_TRANSCRIPT = 8 * 1024 * 1024
_MOST_OF_A_RESULT = 64_000


class Gemini(HookHost):
    name = "gemini"
    events, matchers = _EVENTS, _MATCHERS
    subagent_tool = "invoke_agent"
    resume_drops = ("start", "prompt")
    containers = (".agents/skills", ".gemini/skills")
    lists_upward = False
    skill_tool = ("activate_skill", "name")
    project_file, user_file, folder_variable = ".gemini/settings.json", "settings.json", "GEMINI_CLI_HOME"
    timeout = 10_000  # milliseconds
    shared_file = project_file
    reads_comments = True
    catalog_switch = ("skills", "enabled")
    takes_stderr_for_a_reply = True

    def start_directory(self, event: HookEvent) -> str | None:
        return event.cwd

    def typed(self, prompt: str) -> str | None:
        # Without a terminal, what we announced at the start comes first. Mentioned files always come last.
        if prompt.startswith("<hook_context>"):
            prompt = prompt.partition("</hook_context>")[2]
        return prompt.partition("\n--- Content from referenced files ---")[0]

    def was_compacted(self, event: HookEvent, record: AgentRecord) -> bool:
        """Searches the transcript's new part for an automatic compression, which has no event, and notes its end."""
        path, offset = event.text("transcript_path"), record.transcript_read
        if not os.path.isfile(path):
            return False
        end = record.transcript_read = os.path.getsize(path)
        if not 0 <= offset < end:
            return False
        with open(path, "rb") as file:
            file.seek(max(offset, end - _MOST_OF_A_TRANSCRIPT))
            return _AFTER_A_SUMMARY in file.read(end - file.tell())

    def room(self, event: HookEvent) -> int:
        # Context is added to a tool's result. It is dropped if the tool failed, and cut off with a long result.
        result = event.fields.get("tool_response")
        if not isinstance(result, dict):
            # There is no limit here, so a catalog that stands in for the host's is bound by the budget alone.
            return MAX_CONTEXT_BYTES if self.lists_skills(self.settings([event.cwd])) else sys.maxsize
        used = len(str(result.get("llmContent", "")).encode(errors="replace"))
        return 0 if result.get("error") else max(0, min(MAX_CONTEXT_BYTES, _MOST_OF_A_RESULT - used))

    def advice_on(self, skills: Iterable[_core.Skill]) -> str:
        if any(_core.is_git_ignored(real_path(skill.folder_location)) for skill in skills):
            return "If read_file refuses a skill's file because git ignores it, print it with the shell."
        return ""

    def refusing(self, event: HookEvent, reason: str, ask: bool) -> Json:
        return {"decision": "deny", "reason": reason}

    def user_folder(self) -> str:
        return os.path.join(os.environ.get(self.folder_variable) or home_folder(), ".gemini")

    def settings_files(self, folders: Sequence[str]) -> list[str]:
        usual = for_system("/etc/gemini-cli", "/Library/Application Support/GeminiCli", r"C:\ProgramData\gemini-cli")
        system = os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or os.path.join(usual, "settings.json")
        defaults = os.environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
        defaults = defaults or os.path.join(os.path.dirname(system), "system-defaults.json")
        return [system, *map(self.settings_file, folders), self.settings_file(None), defaults]

    def switch(self, settings: HostSettings) -> SkillSwitch | None:
        return off_by_name(settings.listed("skills.disabled"))

    def lists_skills(self, settings: HostSettings) -> bool:
        return not settings.where(".".join(self.catalog_switch), False)

    def why_hooks_are_off(self, settings: HostSettings, commands: Iterable[str]) -> str | None:
        # A hook with no name is known by its command.
        disabled = settings.listed("hooksConfig.disabled")
        return settings.where("hooksConfig.enabled", False) or next(filter(None, map(disabled.get, commands)), None)


HOST = Gemini()
