"""Codex."""

from __future__ import annotations

import os
import re

from ... import _core
from ...base.folders import expand_home
from ...base.paths import is_nameable, real_path, upward
from .host import USUAL_EVENTS, HookHost, for_system
from .host_settings import HostSettings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from ..._core import Skill
    from ...settings.types import SkillSwitch, Switch

_SYSTEM_FOLDER = for_system("/etc/codex", "/etc/codex", r"C:\ProgramData\OpenAI\Codex")


class Codex(HookHost):
    name = "codex"
    # A subagent's compaction is followed by no SessionStart.
    events = USUAL_EVENTS | {"PostCompact": "compaction"}
    containers = (".agents/skills", ".codex/skills")
    calls_powershell_bash = True
    lists_groups = True
    sigil = "$"
    project_file, user_file, folder_variable = ".codex/hooks.json", "hooks.json", "CODEX_HOME"
    shared_file = project_file
    reads_linked_worktree = False

    def reads_main_worktree(self, linked: str) -> bool:
        return os.path.isdir(os.path.join(linked, ".codex"))

    def settings_files(self, folders: Sequence[str]) -> list[str]:
        above = upward(folders[0], folders[-1]) if folders else ()
        in_project = [os.path.join(folder, ".codex") for folder in (*above, *folders)]
        return [os.path.join(folder, "config.toml") for folder in (*in_project, self.user_folder(), _SYSTEM_FOLDER)]

    def switch(self, settings: HostSettings) -> SkillSwitch | None:
        """Reads `skills.config`. The last entry that names a skill decides, and a path names its file or its folder."""
        entries = [
            (file, entry.get("name"), _path_in(entry, file), entry.get("enabled") is False)
            for file, listed in settings.each("skills.config", list)
            for entry in reversed(listed)
            if isinstance(entry, dict) and "enabled" in entry
        ]

        def switch(skill: Skill) -> Switch | None:
            paths = (real_path(skill.location), real_path(skill.folder_location))
            for file, name, path, is_off in entries:
                if name == skill.name or path in paths:
                    return ("off", f"skills.config in {file}") if is_off else None
            return None

        return switch if entries else None

    def lists_skills(self, settings: HostSettings) -> bool:
        return not settings.where("skills.include_instructions", False)

    def why_hooks_are_off(self, settings: HostSettings, commands: Iterable[str]) -> str | None:
        required = HostSettings([os.path.join(_SYSTEM_FOLDER, "requirements.toml")])
        return (
            required.where("allow_managed_hooks_only", True)
            or required.where("features.hooks", False)
            or settings.where("features.hooks", False)
        )

    def steps_left(self, root: str | None, places: Iterable[Sequence[str | int]]) -> list[str]:
        if self._are_approved(self.settings_file(root), places):
            return []
        also = ", trust this folder when it asks," if root else ""
        return [f"Codex skips hooks until you approve them: start it{also} and approve them in /hooks."]

    def _are_approved(self, file: str, places: Iterable[Sequence[str | int]]) -> bool:
        """Whether the user has approved all these hooks. Codex files an approval under the hook's place in its file."""
        try:
            config = _core.parse_toml(_core.read_text(os.path.join(self.user_folder(), "config.toml")))
            for event, group, _, handler in places:
                snake_case = re.sub(r"(?<=.)([A-Z])", r"_\1", str(event)).lower()
                approval = config["hooks"]["state"][f"{file}:{snake_case}:{group}:{handler}"]
                if not approval["trusted_hash"] or approval.get("enabled") is False:
                    return False
        except (OSError, KeyError, TypeError, ValueError):
            return False
        return True


def _path_in(entry: dict[str, object], file: str) -> str | None:
    path = entry.get("path")
    if not isinstance(path, str) or not is_nameable(path):
        return None
    return real_path(os.path.join(os.path.dirname(file), expand_home(path)))


HOST = Codex()
