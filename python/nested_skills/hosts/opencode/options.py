"""The plugin's options, under the names that opencode-nested-skills gave them."""

from __future__ import annotations

from ... import _core
from ...settings import options as checks
from ...settings.config import discovery_part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Nothing here can grant trust or a permission, or name a program: a project's opencode.json may set any of them.
_SHARED = {
    "containers": "containers",
    "maxDepth": "max_depth",
    "ignore": "ignore",
    "followSymlinks": "follow_symlinks",
    "mode": "mode",
    "gate": "gate",
    "stablePrompt": "stable_prompt",
    "onConflict": "on_conflict",
}
_OWN: dict[str, tuple[checks.Check, Any]] = {
    "register": (checks.flag, None),
    "annotate": (checks.flag, True),
    "toast": (checks.flag, True),
    "toastLimit": (checks.count, 5),
    "toastDuration": (checks.count, 6000),
    "watchBash": (checks.flag, True),
    "root": (checks.one_of("worktree", "directory"), "worktree"),
    "debug": (checks.flag, False),
}
_CHECKS = {name: (checks.DISCOVERY | checks.SESSION)[ours] for name, ours in _SHARED.items()}
_CHECKS |= {name: check for name, (check, _) in _OWN.items()}


def read_options(given: dict[str, Any], complain: Callable[[str], None]) -> tuple[dict[str, Any], dict[str, Any]]:
    """A session's options, and the plugin's own with their defaults. A wrong one is reported and left out."""
    shared, own = {}, {name: default for name, (_, default) in _OWN.items()}
    for name, value in given.items():
        try:
            value = checks.checked({name: value}, _CHECKS)[name]
            if name in _SHARED:
                _core.check_options(checks.for_core(discovery_part({_SHARED[name]: value})))
                shared[_SHARED[name]] = value
            else:
                own[name] = value
        except (TypeError, ValueError) as error:
            complain(f"A plugin option in opencode's configuration is ignored: {error}")
    return shared, own
