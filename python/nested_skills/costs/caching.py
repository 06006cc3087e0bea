"""The bill of a conversation, for a provider that caches the start of each prompt."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..settings.checks import count

_MAX_TURNS = 100_000


@dataclass(frozen=True)
class Reveal:
    tokens: int
    """What it adds to every later request."""
    changes_catalog: bool


@dataclass(frozen=True)
class Scenario:
    """The conversation that is billed, and the prices as multiples of the full one."""

    turns: int = 30
    turn_tokens: int = 1_500
    reveals: int = 3
    read_price: float = 0.1
    write_price: float = 1.25
    host_tokens: int = 7_000
    """The size of opencode's tools and prompt, which it caches in one piece with the catalog."""

    def __post_init__(self) -> None:
        if not 1 <= count("turns", self.turns) <= _MAX_TURNS:
            raise ValueError(f"turns must be from 1 to {_MAX_TURNS:,}, not {self.turns}")
        count("turn_tokens", self.turn_tokens)
        count("reveals", self.reveals)
        count("host_tokens", self.host_tokens)
        for name in ("read_price", "write_price"):
            if not (math.isfinite(price := getattr(self, name)) and 0 <= price <= 1000):
                raise ValueError(f"{name} is a multiple of the full input price, from 0 to 1000, not {price}")

    def bill(self, at_start: int, reveals: Sequence[Reveal] = ()) -> int:
        """The input tokens of the whole conversation, at the full price.

        Each request reads the last one from the cache and writes the rest. A changed catalog writes it all again.
        """
        by_turn: dict[int, list[Reveal]] = {}
        for nth, reveal in enumerate(reveals, 1):
            by_turn.setdefault(max(1, nth * self.turns // (len(reveals) + 1)), []).append(reveal)
        prompt, cached, total = self.host_tokens + at_start, 0, 0.0
        for turn in range(self.turns):
            prompt += self.turn_tokens
            for reveal in by_turn.get(turn, ()):
                prompt += reveal.tokens
                cached = 0 if reveal.changes_catalog else cached
            total += cached * self.read_price + (prompt - cached) * self.write_price
            cached = prompt
        return round(total)
