"""The settings that hold in a project, for the command and the agent integrations alike."""

from __future__ import annotations

import os

from .. import _core
from ..base.paths import is_within
from ..settings.config import read_settings
from ..settings.options import INTEGRATION_DEFAULTS, Settings
from .permissions import permission

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def project_settings(root: str, chosen: Settings, is_trusted: Callable[[str], bool]) -> Settings:
    """What flags or a host have `chosen`, over the project's file, over the user's. Raises `ConfigError`.

    In a submodule, each superproject's permissions hold for its own skills too. Of a folder that is not trusted,
    neither the file nor `chosen` counts, because a host may have read that from the project's own files.
    """
    if is_trusted(root):
        settings = INTEGRATION_DEFAULTS.overlaid(read_settings(root)).overlaid(chosen)
    else:
        settings = INTEGRATION_DEFAULTS.overlaid(read_settings(None))
    above = _core.superproject(root)
    while above:
        theirs = read_settings(above) if is_trusted(above) else Settings()
        if any(theirs.permissions):
            settings = settings.overlaid(Settings({"permissions": _SuperprojectRules(root, above, theirs)}))
        above = _core.superproject(above)
    return settings


class _SuperprojectRules:
    """A layer of permissions that applies a superproject's rules to the skills that a submodule has from it."""

    def __init__(self, root: str, superproject: str, theirs: Settings) -> None:
        self._root, self._superproject, self._layers = root, superproject, theirs.permissions

    def __call__(self, skill: _core.Skill) -> str:
        """The superproject's verdict on the skill, by the id that it has there."""
        steps_up = [step for step in skill.container.split("/") if step == ".."]
        owner = os.path.normpath(os.path.join(self._root, *steps_up))
        if not steps_up or not is_within(owner, self._superproject):
            return "allow"
        scope = os.path.relpath(owner, self._superproject).replace(os.sep, "/")
        return permission(self._layers, _core.restore_skill(skill.name, "", scope, "", skill.location, True))

    def __repr__(self) -> str:
        """Names the rules, alike in every process. A session notices new rules by this text."""
        return f"<rules of {self._superproject!r}: {self._layers!r}>"
