"""Codex."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from ... import _core
from .host import USUAL_EVENTS, HookHost


class Codex(HookHost):
    name = "codex"
    # A subagent's compaction is followed by no SessionStart.
    events = USUAL_EVENTS | {"PostCompact": "compaction"}
    containers = (".agents/skills", ".codex/skills")
    lists_groups = True
    sigil = "$"
    project_file, user_file, folder_variable = ".codex/hooks.json", "hooks.json", "CODEX_HOME"

    def steps_left(self, root: str | None, places: Iterable[tuple[str, int, int]]) -> list[str]:
        if self._are_approved(self.settings_file(root), places):
            return []
        also = ", trust this folder when it asks," if root else ""
        return [f"Codex skips hooks until you approve them: start it{also} and approve them in /hooks."]

    def _are_approved(self, file: str, places: Iterable[tuple[str, int, int]]) -> bool:
        """Codex files an approval under the hook's place in its file."""
        try:
            config = _core.parse_toml(_core.read_text(os.path.join(self.user_folder(), "config.toml")))
            for event, group, handler in places:
                snake_case = re.sub(r"(?<=.)([A-Z])", r"_\1", event).lower()
                approval = config["hooks"]["state"][f"{file}:{snake_case}:{group}:{handler}"]
                if not approval["trusted_hash"] or approval.get("enabled") is False:
                    return False
        except (OSError, KeyError, TypeError, ValueError):
            return False
        return True


HOST = Codex()
