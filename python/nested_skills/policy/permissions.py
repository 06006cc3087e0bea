"""`allow`, `ask` or `deny` for each skill, by name or id pattern."""

from __future__ import annotations

from ..settings.checks import VERDICTS, OneOf

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from .._core import Skill
    from ..settings.types import Rules


def permission(layers: Sequence[Rules], skill: Skill) -> str:
    """The strictest verdict of any layer."""
    return max((_in_layer(rules, skill) for rules in layers), key=VERDICTS.index, default="allow")


def _in_layer(rules: Rules, skill: Skill) -> str:
    """A rule gives way to a narrower one, whatever their order. Among the rest the strictest wins."""
    if callable(rules):
        return OneOf(*VERDICTS)("a permission", rules(skill))
    matching = [pattern for pattern in rules if _applies(pattern, skill)]
    narrowest = [p for p in matching if not any(_covers(p, other) and not _covers(other, p) for other in matching)]
    return max((rules[pattern] for pattern in narrowest or matching), key=VERDICTS.index, default="allow")


def _applies(pattern: str, skill: Skill) -> bool:
    """Only a pattern that looks like an id is tried on one, so that `db-*` does not cover `db-tools:deploy`."""
    return matches(pattern, skill.name) or (_is_for_ids(pattern) and matches(pattern, skill.qualified_name))


def _covers(pattern: str, other: str) -> bool:
    return matches(pattern, other if _is_for_ids(pattern) else _name_part(other))


def _name_part(pattern: str) -> str:
    """The names that a pattern can match: any, for `packages/*`."""
    return "*" if _is_for_ids(pattern) and ":" not in pattern else pattern.rpartition(":")[2]


def _is_for_ids(pattern: str) -> bool:
    return ":" in pattern or "/" in pattern


def matches(pattern: str, text: str) -> bool:
    """The wildcards are `*` and `?`."""
    if "*" not in pattern and "?" not in pattern:
        return pattern == text
    from fnmatch import fnmatchcase

    # Brackets are ordinary in directory names, such as `app/[id]`.
    return fnmatchcase(text, pattern.replace("[", "[[]"))
