"""opencode's permission rules: an ordered list, in which the last that matches wins."""

from __future__ import annotations

from ..._core import wildcard_matches as matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    from ..._core import Skill

    Rule: TypeAlias = dict[str, str]
    """`permission`, `pattern` and `action`."""

# opencode 1 prompts only when one of its own rules says "ask". The plugin adds such a rule for this permission.
CONSENT = "load skill "


class Rules:
    """A list of opencode's rules, which serves as one layer of a session's permissions."""

    def __init__(self, rules: list[Rule]) -> None:
        self._all = rules
        self._for_skills = _about("skill", rules)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rules) and self._all == other._all

    def __repr__(self) -> str:
        return f"Rules({self._for_skills!r})"

    @classmethod
    def from_config(cls, permission: Any) -> Rules:
        """From the `permission` key of opencode.json."""
        rules = [
            {"permission": name, "pattern": pattern, "action": action}
            for name, patterns in _by_pattern(permission).items()
            for pattern, action in _by_pattern(patterns).items()
        ]
        return cls(rules)

    def __call__(self, skill: Skill) -> str:
        return _decide(self._for_skills, _spellings(skill))[0]

    def questions(self, skill: Skill, must_ask: bool, can_ask: bool) -> list[dict[str, Any]] | None:
        """What to put to opencode before a skill loads. `None` if the user must be asked and opencode would not ask.

        With `can_ask`, the plugin can make it prompt whatever its rules allow.
        """
        action, spelling = _decide(self._for_skills, _spellings(skill))
        questions = [question("skill", spelling)]
        if must_ask and action != "ask":
            if not can_ask and _decide(_about(CONSENT + skill.id, self._all), [skill.id])[0] != "ask":
                return None
            # opencode 2 would ask again after an "always", so it is not offered there.
            questions.append(question(CONSENT + skill.id, skill.id, offers_always=not can_ask))
        return questions


def question(permission: str, subject: str, offers_always: bool = True) -> dict[str, Any]:
    """A request for opencode to ask the user. Its prompt shows `permission`."""
    return {
        "permission": permission,
        "patterns": [subject],
        "always": [subject] if offers_always else [],
        "metadata": {},
    }


def _by_pattern(value: Any) -> dict[str, Any]:
    return {"*": value} if isinstance(value, str) else value or {}


def _spellings(skill: Skill) -> list[str]:
    return [skill.name, skill.id] if skill.is_nested else [skill.name]


def _decide(rules: list[Rule], spellings: list[str]) -> tuple[str, str]:
    """The action of the last rule that matches any spelling, and that spelling."""
    found = ((r["action"], text) for r in reversed(rules) for text in spellings if matches(r["pattern"], text))
    return next(found, ("allow", spellings[0]))


def _about(permission: str, rules: list[Rule]) -> list[Rule]:
    return [rule for rule in rules if matches(rule["permission"], permission)]
