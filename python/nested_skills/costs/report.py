"""The figures that `cost` returns. Tokens are those of one request, unless a field says otherwise."""

from dataclasses import dataclass, is_dataclass
from typing import Any


@dataclass(frozen=True)
class ScopeCost:
    scope: str
    tokens: int
    """The start, and the skills that a touch of the scope adds to it, its ancestors' included."""
    skills: int
    """How many skills the model has then been shown."""
    omitted: list[str]
    """The ids that the touch has no room to name."""
    uncut: int
    """`tokens`, if nothing were cut."""


@dataclass(frozen=True, slots=True)
class SkillCost:
    id: str
    tokens: int
    """Its line, with the description."""
    paths: tuple[str, ...]
    """The globs that it waits for."""

    def to_json(self) -> dict[str, Any]:
        return {"id": self.id, "tokens": self.tokens, "paths": list(self.paths)}


@dataclass(frozen=True)
class BudgetCut:
    """The ids that do not fit in a budget of so many `bytes`."""

    bytes: int
    ungated: list[str]
    at_start: list[str]
    name_only: list[str]
    """Those that the start names but has no room to describe."""


@dataclass(frozen=True)
class HostList:
    """The skills that a host lists by itself, with or without us."""

    name: str
    skills: list[str]
    tokens: int
    """As the specification's XML. A host that caps its list sends less."""


@dataclass(frozen=True)
class Caching:
    """The input bill of one whole conversation, in tokens at the full price."""

    turns: int
    turn_tokens: int
    read_price: float
    write_price: float
    host_tokens: int
    scopes: list[str]
    """The scopes that the conversation enters, at even intervals."""
    ungated: int
    gated: int
    """With a growing catalog."""
    stable_prompt: int
    """With a fixed one, which is the default."""


@dataclass(frozen=True)
class History:
    """The tokens of conversations that each touch the files of one commit."""

    commits: int
    median: int
    p95: int
    never_revealed: list[str]


@dataclass(frozen=True)
class CostReport:
    tokenizer: str
    note: str
    ungated: int
    """The specification's XML for every skill that the model can see."""
    at_start: int
    at_start_uncut: int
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
    host: HostList | None

    def to_json(self) -> dict[str, Any]:
        return {name: _plain(value) for name, value in vars(self).items()}


def _plain(value: object) -> object:
    """The value as JSON data. `dataclasses.asdict` would copy every id one by one, which takes longer than counting."""
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, SkillCost):
        return value.to_json()
    return dict(vars(value)) if is_dataclass(value) else value
