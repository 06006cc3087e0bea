"""The plugin's options, under the names that opencode-nested-skills gave them."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from ...base.wording import did_you_mean
from ...settings import checks
from ...settings.definition import Options, option
from ...settings.options import Settings


class PluginOptions(Options):
    register: bool | None = option(None, checks.flag)
    annotate: bool = option(True, checks.flag)
    toast: bool = option(True, checks.flag)
    toast_limit: int = option(5, checks.count)
    toast_duration: int = option(6000, checks.count)
    watch_bash: bool = option(True, checks.flag)
    root: str = option("worktree", checks.OneOf("worktree", "directory"))
    debug: bool = option(False, checks.flag)


def _camel_case(name: str) -> str:
    return name[0] + name.title().replace("_", "")[1:]


# Nothing here can grant trust or a permission, or name a program: a project's opencode.json may set any of them.
_SHARED = ("containers", "max_depth", "ignore", "follow_symlinks", "mode", "gate", "stable_prompt", "on_conflict")
_NAMES = {_camel_case(name): name for name in (*_SHARED, *PluginOptions.definitions)}


def read_options(given: Mapping[str, object], complain: Callable[[str], None]) -> tuple[Settings, PluginOptions]:
    """The settings that every host has, and the plugin's own. A wrong option is reported and left out."""
    shared, own = Settings(), PluginOptions()
    for spelling, value in given.items():
        try:
            if (name := _NAMES.get(spelling)) is None:
                raise TypeError(f"{spelling} is not an option.{did_you_mean(spelling, _NAMES)}")
            # The check runs first under the user's spelling, so that its message uses that.
            (Settings.definitions | PluginOptions.definitions)[name].check(spelling, value)
            if name in _SHARED:
                Settings({name: value}).check_with_core()
                shared = shared.replace(**{name: value})
            else:
                own = own.replace(**{name: value})
        except (TypeError, ValueError) as error:
            complain(f"A plugin option in opencode's configuration is ignored: {error}")
    return shared, own
