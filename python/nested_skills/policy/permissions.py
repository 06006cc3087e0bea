"""`allow`, `ask` or `deny` for each skill, by name or id pattern."""

from __future__ import annotations

from .._core import deciding_keys
from ..settings.checks import VERDICTS, OneOf

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from .._core import Skill
    from ..settings.types import Rules


def permission(layers: Sequence[Rules], skill: Skill) -> str:
    """The strictest verdict of any layer."""
    return max((_in_layer(rules, skill) for rules in layers), key=VERDICTS.index) if layers else "allow"


def _in_layer(rules: Rules, skill: Skill) -> str:
    """One layer's verdict. A rule gives way to a narrower one, whatever their order, and then the strictest wins."""
    if callable(rules):
        return OneOf(*VERDICTS)("a permission", rules(skill))
    verdicts = list(rules.values())
    return max((verdicts[at] for at in deciding_keys(list(rules), skill)), key=VERDICTS.index, default="allow")
