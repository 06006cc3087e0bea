"""How the three hosts differ: the events they send, the replies they take, and the skills they find themselves."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar

MAX_CONTEXT_BYTES = 9_900
"""Codex cuts a hook's context at 10,000 bytes, and Claude Code at as many characters."""


class Dialect:
    """The shape that Codex and Claude Code share."""

    name: str
    title: str
    events: ClassVar[dict[str, str]] = {
        "SessionStart": "start",
        "SubagentStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before",
        "PostToolUse": "after",
    }
    """The events to install, each with its kind."""
    matchers: ClassVar[dict[str, str]] = {}
    """For an event that matters with one trigger only, that trigger."""
    timeout = 10
    project_file: str
    user_file: str
    folder_variable: str
    reads_comments = False
    reads_byte_order_mark = False
    can_ask = False

    containers: tuple[str, ...]
    """Those that the host lists itself, at the start."""
    lists_upward = True
    lists_groups = False
    revealing_tools: tuple[str, ...] = ()
    """The tools after which the host announces a nested container of its own."""
    skill_tool: tuple[str, str] | None = None
    """The host's tool that loads a skill, and its argument."""
    sigil: str | None = None
    """What a user types before a skill's name for the host to load it."""
    subagent_tool: str | None = None
    """Where subagents have no id, the tool during which one runs."""
    resume_keeps_all_context = True
    reads_ignored_files = True

    def user_folder(self) -> str:
        return os.environ.get(self.folder_variable) or os.path.expanduser(f"~/.{self.name}")

    def user_containers(self) -> list[str]:
        shared = [os.path.expanduser("~/.agents/skills")] if ".agents/skills" in self.containers else []
        return [*shared, os.path.join(self.user_folder(), "skills")]

    def start_directory(self, cwd: str) -> str | None:
        """Where the agent started, if an event in mid-conversation shows that."""
        return None

    def typed(self, prompt: str) -> str | None:
        """The part of a prompt that the user wrote; `None` if they did not send it."""
        return prompt

    def room(self, response: object) -> int:
        """How many bytes of context reach the model along with this result of a tool."""
        return MAX_CONTEXT_BYTES

    def refusal(self, event: str, reason: str, ask: bool) -> dict[str, Any]:
        decision = {"permissionDecision": "ask" if ask else "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": event, **decision}}


class Codex(Dialect):
    name, title = "codex", "Codex"
    # A subagent's compaction is followed by no SessionStart.
    events: ClassVar[dict[str, str]] = Dialect.events | {"PostCompact": "compaction"}
    project_file, user_file, folder_variable = ".codex/hooks.json", "hooks.json", "CODEX_HOME"
    containers = (".agents/skills", ".codex/skills")
    lists_groups = True
    sigil = "$"


class Claude(Dialect):
    name, title = "claude", "Claude Code"
    # A shell command that exits non-zero is a failure, and has touched its files all the same.
    events: ClassVar[dict[str, str]] = Dialect.events | {"PostToolUseFailure": "after"}
    project_file, user_file, folder_variable = ".claude/settings.local.json", "settings.json", "CLAUDE_CONFIG_DIR"
    reads_byte_order_mark = True
    can_ask = True
    containers = (".claude/skills",)
    revealing_tools = ("Read", "Write", "Edit")
    skill_tool = ("Skill", "skill")
    sigil = "/"

    def start_directory(self, cwd: str) -> str | None:
        return os.environ.get("CLAUDE_PROJECT_DIR")

    def typed(self, prompt: str) -> str | None:
        # A background task's report comes as a prompt, and a model wrote it.
        return None if prompt.lstrip().startswith("<task-notification>") else prompt


class Gemini(Dialect):
    name, title = "gemini", "Gemini CLI"
    events: ClassVar[dict[str, str]] = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "BeforeTool": "before",
        "AfterTool": "after",
        "PreCompress": "compaction",
    }
    # With the trigger "auto" it fires before every request, whether or not anything is compressed.
    matchers: ClassVar[dict[str, str]] = {"PreCompress": "manual"}
    timeout = 10_000
    project_file, user_file, folder_variable = ".gemini/settings.json", "settings.json", "GEMINI_CLI_HOME"
    reads_comments = True
    containers = (".agents/skills", ".gemini/skills")
    lists_upward = False
    skill_tool = ("activate_skill", "name")
    subagent_tool = "invoke_agent"
    resume_keeps_all_context = False
    reads_ignored_files = False

    def user_folder(self) -> str:
        return os.path.join(os.environ.get(self.folder_variable) or os.path.expanduser("~"), ".gemini")

    def start_directory(self, cwd: str) -> str | None:
        return cwd

    def typed(self, prompt: str) -> str | None:
        # Without a terminal, what we announced at the start comes first. Mentioned files always come last.
        if prompt.startswith("<hook_context>"):
            prompt = prompt.partition("</hook_context>")[2]
        return prompt.partition("\n--- Content from referenced files ---")[0]

    def room(self, response: object) -> int:
        # Context is added to the result. It is dropped if the tool failed, and cut off with all that passes 64 KiB.
        result = response if isinstance(response, dict) else {}
        used = len(str(result.get("llmContent", "")).encode(errors="replace"))
        return 0 if result.get("error") else max(0, min(MAX_CONTEXT_BYTES, 64_000 - used))

    def refusal(self, event: str, reason: str, ask: bool) -> dict[str, Any]:
        return {"decision": "deny", "reason": reason}


DIALECTS: dict[str, Dialect] = {dialect.name: dialect for dialect in (Codex(), Gemini(), Claude())}
