"""What a host does with skills by itself, so that the driver neither repeats it nor lets it get round a rule."""

from __future__ import annotations

from collections.abc import Iterable

from .._core import Skill
from ..toolcalls.touches import Touches


class HostSkills:
    """Describes a host with no skills of its own. An adapter overrides what its host does."""

    def shows(self, skill: Skill, call: Touches | None) -> bool:
        """Whether the host lists the skill itself, or announces it after `call`."""
        return False

    def expands(self, skill: Skill, name: str, message: str) -> bool:
        """Whether the host itself sends the skill's text when `message` invokes it as `name`."""
        return False

    def invocations_in(self, message: str) -> str:
        """The message with the host's own way of invoking a skill rewritten as `@name`."""
        return message

    def file_loaded_by(self, call: Touches, scopes: Iterable[str]) -> str | None:
        """The `SKILL.md` that the host's own skill tool would load for `call`, once `scopes` have been touched."""
        return None
