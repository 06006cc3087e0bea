"""Who may see and load a skill. Sessions, and through them every host, ask only here."""

from __future__ import annotations

from ..errors import SkillPermissionError
from ..text.escaping import attribute
from .permissions import permission

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .._core import Skill
    from ..settings.options import Settings


class Access:
    def __init__(self, settings: Settings) -> None:
        self._trusted = settings.trusted
        self._permissions = settings.permissions

    def is_trusted(self, skill: Skill) -> bool:
        return skill.scope is None or self.is_trusted_path(skill.location)

    def is_trusted_path(self, location: str) -> bool:
        answer = self._trusted(location) if callable(self._trusted) else self._trusted
        if hasattr(answer, "__await__"):
            # A coroutine is true, so it would trust everything.
            getattr(answer, "close", bool)()
            raise TypeError("trusted must be an ordinary function, not an async one")
        return bool(answer)

    def permission(self, skill: Skill) -> str:
        return permission(self._permissions, skill) if self._permissions else "allow"

    def why_hidden(self, skill: Skill) -> str | None:
        """Why the model must never hear of the skill, if it must not."""
        if not skill.model_invocable:
            return "only the user can invoke it"
        if not self.is_trusted(skill):
            return "its project is not trusted"
        return "the user's permissions deny it" if self.permission(skill) == "deny" else None

    def require_for_user(self, skill: Skill) -> None:
        """What a user invokes reaches the model too."""
        if self.permission(skill) == "deny":
            raise SkillPermissionError(f'The skill "{attribute(skill.name)}" was not loaded: permissions deny it.')

    def require_for_model(self, skill: Skill, ask: Callable[[Skill], bool] | None) -> None:
        reason = self.why_hidden(skill)
        if reason is None and self.permission(skill) == "ask":
            if ask is None:
                reason = "it needs the user's consent, and nobody can be asked; they can invoke it, or allow it"
            elif ask(skill) is not True:  # A coroutine, or the answer "no", is truthy too.
                reason = "the user did not agree"
        if reason:
            raise SkillPermissionError(f'The skill "{attribute(skill.name)}" was not loaded: {reason}.')
