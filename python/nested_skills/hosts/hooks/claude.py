"""Claude Code."""

from __future__ import annotations

import os

from ...toolcalls.touches import Touches, starting_directory
from .event import Event
from .host import USUAL_EVENTS, HookHost

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .host import Json


class Claude(HookHost):
    name = "claude"
    # A shell command that exits non-zero is a failure, and has touched its files all the same.
    events = USUAL_EVENTS | {"PostToolUseFailure": "after"}
    containers = (".claude/skills",)
    skill_tool = ("Skill", "skill")
    sigil = "/"
    project_file, user_file, folder_variable = ".claude/settings.local.json", "settings.json", "CLAUDE_CONFIG_DIR"
    reads_byte_order_mark = True
    runs_powershell_on_windows = False

    def start_directory(self, event: Event) -> str | None:
        return os.environ.get("CLAUDE_PROJECT_DIR")

    def call_directory(self, event: Event) -> str:
        # After a shell command, `cwd` is where the command ended.
        return starting_directory(event.tool, event.arguments, event.cwd) if event.kind == "after" else event.cwd

    def typed(self, prompt: str) -> str | None:
        # A background task's report comes as a prompt, and a model wrote it.
        return None if prompt.lstrip().startswith("<task-notification>") else prompt

    def announces_after(self, call: Touches) -> bool:
        return call.tool in ("Read", "Write", "Edit") or call.kind == "message"

    def settings_files(self, root: str | None) -> list[str]:
        shared = [os.path.join(root, ".claude", "settings.json")] if root else []
        return [self.settings_file(root), *shared, self.settings_file(None)]

    def hooks_are_on(self, settings: Json) -> bool | None:
        are_off = settings.get("disableAllHooks")
        return not are_off if isinstance(are_off, bool) else None


HOST = Claude()
