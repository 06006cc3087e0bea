"""The figures that `cost` returns. Tokens are those of one request, unless a field says otherwise."""

from dataclasses import dataclass, is_dataclass
from typing import Any


@dataclass(frozen=True)
class ScopeCost:
    scope: str
    tokens: int
    """The whole catalog once a file in the scope is touched: root, global and ancestors' skills included."""
    skills: int
    """How many skills that catalog lists."""
    omitted: list[str]
    """The ids that the budget cuts from it."""


@dataclass(frozen=True)
class SkillCost:
    id: str
    tokens: int
    """Its entry in the ungated catalog."""


@dataclass(frozen=True)
class BudgetCut:
    """The ids that do not fit in a budget of so many `bytes`."""

    bytes: int
    ungated: list[str]
    at_start: list[str]


@dataclass(frozen=True)
class Caching:
    """The input bill of one whole conversation, in tokens at the full price."""

    turns: int
    turn_tokens: int
    read_price: float
    write_price: float
    scopes: list[str]
    """The scopes that the conversation enters, at even intervals."""
    ungated: int
    gated: int
    stable_prompt: int


@dataclass(frozen=True)
class History:
    """The catalogs of conversations that each touch the files of one commit."""

    commits: int
    median: int
    p95: int
    never_revealed: list[str]


@dataclass(frozen=True)
class CostReport:
    tokenizer: str
    note: str
    ungated: int
    """The whole catalog, with no gate and no budget."""
    at_start: int
    median: int
    """The median of `scopes`; `at_start` if there are none."""
    worst: ScopeCost | None
    scope_table: int
    scopes: list[ScopeCost]
    """Every scope below the root."""
    skills: list[SkillCost]
    """Every skill that the model can see, the costliest first."""
    budget: BudgetCut
    caching: Caching
    history: History | None

    def to_json(self) -> dict[str, Any]:
        return {name: _plain(value) for name, value in vars(self).items()}


def _plain(value: object) -> object:
    """`dataclasses.asdict` would copy every id one by one, which takes longer than counting them."""
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return dict(vars(value)) if is_dataclass(value) else value
