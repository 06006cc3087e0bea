"""opencode's permission rules: an ordered list, in which the last that matches wins."""

from __future__ import annotations

from fnmatch import fnmatchcase

from ...conversation import qualified_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    from ..._core import Skill

    Rule: TypeAlias = dict[str, str]
    """`permission`, `pattern` and `action`."""

# opencode prompts only when one of its own rules says "ask". The plugin adds such a rule for this permission.
CONSENT = "load skill "


def from_config(permission: Any) -> list[Rule]:
    """The rules of the `permission` key in opencode.json."""
    return [
        {"permission": name, "pattern": pattern, "action": action}
        for name, patterns in _by_pattern(permission).items()
        for pattern, action in _by_pattern(patterns).items()
    ]


def _by_pattern(value: Any) -> dict[str, Any]:
    return {"*": value} if isinstance(value, str) else value or {}


def as_layer(rules: list[Rule]) -> dict[str, str]:
    """The rules for skills as a session takes them. There the narrower wins, so each drops those that it covers."""
    layer: dict[str, str] = {}
    for rule in _about("skill", rules):
        kept = (old for old in layer if not any(_matches(rule["pattern"], t) for t in (old, old.rpartition(":")[2])))
        layer = {pattern: layer[pattern] for pattern in kept} | {rule["pattern"]: rule["action"]}
    return layer


def questions(rules: list[Rule], skill: Skill, must_ask: bool) -> list[dict[str, Any]] | None:
    """What to put to opencode before a skill loads. `None` if the user must be asked and opencode would not ask."""
    action, spelling = _decide("skill", [skill.name, qualified_name(skill)], rules)
    asked = [("skill", spelling)]
    if must_ask and action != "ask":
        asked.append((CONSENT + skill.id, skill.id))
        if _decide(CONSENT + skill.id, [skill.id], rules)[0] != "ask":
            return None
    return [{"permission": name, "patterns": [text], "always": [text], "metadata": {}} for name, text in asked]


def _decide(permission: str, spellings: list[str], rules: list[Rule]) -> tuple[str | None, str]:
    """The action of the last rule that matches any spelling, and that spelling."""
    matches = (
        (rule["action"], spelling)
        for rule in reversed(_about(permission, rules))
        for spelling in spellings
        if _matches(rule["pattern"], spelling)
    )
    return next(matches, (None, spellings[0]))


def _about(permission: str, rules: list[Rule]) -> list[Rule]:
    applies = {name: _matches(name, permission) for name in {rule["permission"] for rule in rules}}
    return [rule for rule in rules if applies[rule["permission"]]]


def _matches(pattern: str, text: str) -> bool:
    return fnmatchcase(text, pattern.replace("[", "[[]"))
