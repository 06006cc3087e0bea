"""`allow`, `ask` or `deny` for each skill, by name or id pattern."""

from __future__ import annotations

from ..settings.options import one_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any, TypeAlias

    from .._core import Skill

    Rules: TypeAlias = Mapping[str, str] | Callable[[Skill], str]

_MILDEST_FIRST = ("allow", "ask", "deny")
_verdict = one_of(*_MILDEST_FIRST)


def checked_rules(name: str, rules: Any) -> dict[str, str]:
    if not hasattr(rules, "items") or not all(isinstance(pattern, str) for pattern in rules):
        raise TypeError(f'{name} must map patterns to "allow", "ask" or "deny", not be {rules!r}')
    return {pattern: _verdict(f"{name}.{pattern}", verdict) for pattern, verdict in rules.items()}


def checked_layers(name: str, value: Any) -> list[Rules]:
    """A layer may be a function of a skill, for a host whose rules work in another way."""
    layers = value if isinstance(value, list | tuple) else [value]
    return [rules if callable(rules) else checked_rules(name, rules) for rules in layers]


def permission(layers: Sequence[Rules], skill: Skill) -> str:
    """The strictest verdict of any layer."""
    return max((_in_layer(rules, skill) for rules in layers), key=_MILDEST_FIRST.index, default="allow")


def _in_layer(rules: Rules, skill: Skill) -> str:
    """A rule gives way to a narrower one, whatever their order. Among the rest the strictest wins."""
    if callable(rules):
        return _verdict("a permission", rules(skill))
    matching = [pattern for pattern in rules if _applies(pattern, skill)]
    narrowest = [p for p in matching if not any(_covers(p, other) and not _covers(other, p) for other in matching)]
    return max((rules[pattern] for pattern in narrowest or matching), key=_MILDEST_FIRST.index, default="allow")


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
