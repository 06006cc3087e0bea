"""What a hook host has to say for itself. The defaults are the shape that Codex and Claude Code share."""

from __future__ import annotations

import json
import os
import sys

from ...base.folders import expand_home
from ..abilities import HOSTS
from .host_settings import HostSettings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import Any, TypeAlias

    from ..._core import Skill
    from ...settings.types import SkillSwitch
    from ...toolcalls.touches import Touches
    from .event import HookEvent
    from .records import AgentRecord

    Json: TypeAlias = dict[str, Any]

MAX_CONTEXT_BYTES = 9_900
"""Codex cuts a hook's context at 10,000 bytes, and Claude Code at as many characters."""

USUAL_EVENTS = {
    "SessionStart": "start",
    "SubagentStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
}


class HookHost:
    """All that differs between hook hosts. Each host's file has a subclass, and one instance of it, `HOST`."""

    name: str

    @property
    def title(self) -> str:
        return HOSTS[self.name].title

    # Reading an event

    events: Mapping[str, str] = USUAL_EVENTS
    """The events to install, each with its kind: start, prompt, before, after or compaction."""
    optional_events: tuple[str, ...] = ()
    """Those of them that an earlier release did not install, and without which the hooks still work."""
    matchers: Mapping[str, str] = {}
    """For an event that matters with one trigger only, that trigger."""
    first_prompt_races_start = False
    """Whether the hook of the first prompt may run before that of the conversation's start."""
    calls_powershell_bash = False
    """Whether the tool that its events call `Bash` runs PowerShell on Windows."""
    subagent_tool: str | None = None
    """Where subagents have no id, the tool during which one runs."""
    resume_drops: tuple[str, ...] = ()
    """The kinds of event whose context is gone from a resumed conversation."""

    def sent(self, fields: Json) -> bool:
        """Whether an event that came through another host's hook, with this one's variable set, is this one's."""
        return False

    def in_usual_terms(self, fields: Json) -> Json:
        """The event as Claude Code would have put it; empty for one that is not to be answered."""
        return fields

    def origin(self) -> str:
        """Which of its settings files the running hook is from, if the host says."""
        return ""

    def start_directory(self, event: HookEvent) -> str | None:
        """Where the agent started, if an event in mid-conversation shows that."""
        return None

    def call_directory(self, event: HookEvent) -> str:
        """Where the relative paths of the event's tool call start."""
        return event.cwd

    def typed(self, prompt: str) -> str | None:
        """The part of a prompt that the user wrote; `None` if they did not send it."""
        return prompt

    def was_compacted(self, event: HookEvent, record: AgentRecord) -> bool:
        """Whether the main agent's history has been summarised with no event to say so."""
        return False

    # Replying

    def room(self, event: HookEvent) -> int:
        """How many bytes of context reach the model with the reply to this event."""
        return MAX_CONTEXT_BYTES

    def advice_on(self, skills: Iterable[Skill]) -> str:
        """What the model must also know to read these skills' files: at most 200 bytes."""
        return ""

    def informing(self, event: HookEvent, context: str, message: str) -> Json:
        """A reply with `context` for the model and `message` for the user. Codex drops one that has an unknown key."""
        reply: Json = {"systemMessage": message} if message else {}
        if context:
            reply["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": context}
        return reply

    def notifying(self, message: str) -> Json:
        """A whole reply that only shows the user a message."""
        return {"systemMessage": message}

    def encoded(self, reply: Json) -> str:
        return json.dumps(reply)

    def our_command(self) -> str:
        """What the model writes in this host's shell to run `nested-skills`."""
        from ...base import shells

        if shells.find_program(shells.COMMAND):
            return shells.COMMAND
        shell = "powershell" if sys.platform == "win32" else "sh"
        return f"{shells.starting(shells.quoted(sys.executable, shell), shell)} -E -P -m nested_skills"

    def refusing(self, event: HookEvent, reason: str, ask: bool) -> Json:
        """A reply that stops a tool call; or, with `ask`, has the host ask the user."""
        decision = {"permissionDecision": "ask" if ask else "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": event.name, **decision}}

    # The host's own skills

    containers: tuple[str, ...]
    """Those that the host lists itself, at the start."""
    lists_upward = True
    lists_groups = False
    honours_paths = False
    """Whether it holds back a skill with `paths` until it announces that itself."""
    skill_tool: tuple[str, str] | None = None
    """The host's tool that loads a skill, and its argument."""
    sigil: str | None = None
    """What a user types before a skill's name for the host to load it."""

    def unknown_skills(self, event: HookEvent) -> list[str]:
        """The names for which, by this event, the host's own skill tool has failed."""
        tool, key = self.skill_tool or (None, "")
        has_failed = event.name == "PostToolUseFailure" and event.tool == tool and isinstance(event.arguments, dict)
        return [str(event.fields["tool_input"].get(key))] if has_failed else []

    def announces_after(self, call: Touches) -> bool:
        """Whether the host announces its own nested containers for the paths of this call."""
        return False

    def user_containers(self) -> list[str]:
        shared = [expand_home("~/.agents/skills")] if ".agents/skills" in self.containers else []
        return [*shared, os.path.join(self.user_folder(), "skills")]

    # Its settings

    project_file: str
    shared_file: str
    """The project's file that a team commits. It may be `project_file`."""
    user_file: str
    folder_variable: str
    timeout = 10
    reads_comments = False
    reads_byte_order_mark = False
    reads_linked_worktree = True
    """If not, it takes a linked worktree's hooks from the main one alone."""
    groups_handlers = True
    file_header: Mapping[str, object] = {}
    """What a file must have beside its hooks."""
    catalog_switch: tuple[str, ...] = ()
    """For a host whose own list of skills has no bound, the keys of the setting that turns it off."""
    prefers_git_bash = False
    """On Windows a hook runs in PowerShell, unless this is set and Git Bash is installed."""
    takes_stderr_for_a_reply = False

    def user_folder(self) -> str:
        return os.environ.get(self.folder_variable) or expand_home(f"~/.{self.name}")

    def settings_file(self, root: str | None, shared: bool = False) -> str:
        """Where our hooks go: in a project, or for `None` in the user's own settings."""
        in_project = self.shared_file if shared else self.project_file
        folder, name = (root, in_project) if root else (self.user_folder(), self.user_file)
        return os.path.abspath(os.path.join(folder, name))

    def reads_main_worktree(self, linked: str) -> bool:
        """Whether `project_file` in a repository's main worktree holds in this linked one."""
        return False

    def settings_files(self, folders: Sequence[str]) -> list[str]:
        """The files that the host reads for these folders of a project, the nearest first; strongest file first."""
        raise NotImplementedError

    def settings(self, folders: Sequence[str]) -> HostSettings:
        return HostSettings(self.settings_files(folders))

    def switch(self, settings: HostSettings) -> SkillSwitch | None:
        """What the settings make of each skill; `None` if they speak of none."""
        raise NotImplementedError

    def lists_skills(self, settings: HostSettings) -> bool:
        """False if the settings turn the host's own list of skills off."""
        return True

    def why_hooks_are_off(self, settings: HostSettings, commands: Iterable[str]) -> str | None:
        """The setting that keeps the host from running these commands of ours, if one does."""
        raise NotImplementedError

    def steps_left(self, root: str | None, places: Iterable[Sequence[str | int]]) -> list[str]:
        """What the user must do in the host before it runs our hooks. A place is a handler's keys."""
        return []


def for_system(linux: str, macos: str, windows: str) -> str:
    return {"darwin": macos, "win32": windows}.get(sys.platform, linux)


def off_by_name(settings: Mapping[str, str]) -> SkillSwitch | None:
    """The switch of a host that lists the names of its disabled skills. `settings` says where each is listed."""
    off = {name.lower(): setting for name, setting in settings.items()}
    return (lambda skill: ("off", off[name]) if (name := skill.name.lower()) in off else None) if off else None
