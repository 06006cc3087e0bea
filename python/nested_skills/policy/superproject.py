"""A superproject's permissions, which hold for its skills in a submodule too."""

from __future__ import annotations

import os

from .. import _core
from ..base.paths import is_within
from ..settings.config import read_settings
from ..settings.options import Settings
from .permissions import permission

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def with_superprojects_rules(settings: Settings, root: str, may_read: Callable[[str], bool]) -> Settings:
    """With one more layer for each superproject above `root` that has rules. Raises `ConfigError`."""
    above = _core.superproject(root)
    while above:
        theirs = read_settings(above) if may_read(above) else Settings()
        if any(theirs.permissions):
            settings = settings.overlaid(Settings({"permissions": _Rules(root, above, theirs)}))
        above = _core.superproject(above)
    return settings


class _Rules:
    def __init__(self, root: str, superproject: str, theirs: Settings) -> None:
        self._root, self._superproject, self._layers = root, superproject, theirs.permissions

    def __call__(self, skill: _core.Skill) -> str:
        """The skill is judged by the id that it has in the superproject."""
        steps_up = [step for step in skill.container.split("/") if step == ".."]
        owner = os.path.normpath(os.path.join(self._root, *steps_up))
        if not steps_up or not is_within(owner, self._superproject):
            return "allow"
        scope = os.path.relpath(owner, self._superproject).replace(os.sep, "/")
        return permission(self._layers, _core.restore_skill(skill.name, "", scope, "", skill.location, True))

    def __repr__(self) -> str:
        """A session notices new rules by this, so it is the same in every process."""
        return f"<rules of {self._superproject!r}: {self._layers!r}>"
