"""Who may see and load a skill. Sessions, and through them every host, ask only here."""

from __future__ import annotations

from ..errors import SkillPermissionError
from ..settings.checks import OneOf
from ..text.escaping import attribute
from .permissions import permission

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .._core import Skill
    from ..settings.options import Settings

SWITCH_STATES = ("name-only", "manual", "off")
"""What a host's own settings can make of a skill, the mildest first."""


class Access:
    """Answers for one session's trust, permissions and host switches. A `why_` method gives `None` for "no reason"."""

    def __init__(self, settings: Settings) -> None:
        self._trusted = settings.trusted
        self._permissions = settings.permissions
        self._host_switch = settings.host_switch

    def is_trusted(self, skill: Skill) -> bool:
        return skill.scope is None or self.is_trusted_path(skill.location)

    def is_trusted_path(self, location: str) -> bool:
        answer = self._trusted(location) if callable(self._trusted) else self._trusted
        if hasattr(answer, "__await__"):
            # A coroutine is true, so it would trust everything.
            if hasattr(answer, "close"):
                answer.close()
            raise TypeError("trusted must be an ordinary function, not an async one")
        return bool(answer)

    def switched(self, skill: Skill, state: str) -> str | None:
        """The host's setting that puts the skill in this state, if one does."""
        switch = self._host_switch(skill) if self._host_switch else None
        return attribute(switch[1]) if switch and OneOf(*SWITCH_STATES)("host_switch", switch[0]) == state else None

    def describes(self, skill: Skill) -> bool:
        """Whether the model is shown the skill's description along with its name."""
        return self.switched(skill, "name-only") is None

    def permission(self, skill: Skill) -> str:
        if self.switched(skill, "off") is not None:
            return "deny"
        return permission(self._permissions, skill)

    def why_off(self, skill: Skill) -> str | None:
        setting = self.switched(skill, "off")
        return None if setting is None else f"it is turned off by {setting}"

    def why_manual(self, skill: Skill) -> str | None:
        if (setting := self.switched(skill, "manual")) is not None:
            return f"only the user can invoke it, because of {setting}"
        return None if skill.model_invocable else "only the user can invoke it"

    def why_hidden(self, skill: Skill) -> str | None:
        """Why the model must never hear of the skill, if it must not."""
        if reason := self.why_off(skill) or self.why_manual(skill):
            return reason
        if not self.is_trusted(skill):
            return "its project is not trusted"
        return "the user's permissions deny it" if self.permission(skill) == "deny" else None

    def require_for_user(self, skill: Skill) -> None:
        """Raises `SkillPermissionError` for a denied skill. What a user invokes reaches the model too."""
        if self.permission(skill) == "deny":
            reason = self.why_off(skill) or "permissions deny it"
            raise SkillPermissionError(f'The skill "{attribute(skill.name)}" was not loaded: {reason}.')

    def require_for_model(self, skill: Skill, ask: Callable[[Skill], bool] | None) -> None:
        """Raises `SkillPermissionError` unless the model may load the skill. Where a rule says "ask", it asks."""
        reason = self.why_hidden(skill)
        if reason is None and self.permission(skill) == "ask":
            if ask is None:
                reason = "it needs the user's consent, and nobody can be asked; they can invoke it, or allow it"
            elif ask(skill) is not True:  # A coroutine, or the answer "no", is truthy too.
                reason = "the user did not agree"
        if reason:
            raise SkillPermissionError(f'The skill "{attribute(skill.name)}" was not loaded: {reason}.')
