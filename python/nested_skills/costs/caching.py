"""The bill of a conversation, for a provider that caches the start of each prompt."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from ..session.session import Session
from ..settings.checks import count

_MAX_TURNS = 100_000


@dataclass(frozen=True)
class Scenario:
    turns: int = 30
    turn_tokens: int = 1_500
    reveals: int = 3
    read_price: float = 0.1
    write_price: float = 1.25

    def __post_init__(self) -> None:
        if not 1 <= count("turns", self.turns) <= _MAX_TURNS:
            raise ValueError(f"turns must be from 1 to {_MAX_TURNS:,}, not {self.turns}")
        count("turn_tokens", self.turn_tokens)
        count("reveals", self.reveals)
        for name in ("read_price", "write_price"):
            if not (math.isfinite(price := getattr(self, name)) and 0 <= price <= 1000):
                raise ValueError(f"{name} is a multiple of the full input price, from 0 to 1000, not {price}")

    def bill(self, session: Session, scopes: list[str], fixed_tokens: int, counter: Callable[[str], int]) -> int:
        """Each request reads the last one from the cache and writes the rest. A changed catalog writes it all again.

        `fixed_tokens` stand before the catalog. The host's own prompt is the same whatever we do, and is left out.
        """
        touches: dict[int, list[str]] = {}
        for nth, scope in enumerate(scopes, 1):
            touches.setdefault(max(1, nth * self.turns // (len(scopes) + 1)), []).append(scope)
        catalog = session.catalog()
        prompt = fixed_tokens + counter(catalog)
        cached, total = 0, 0.0
        for turn in range(self.turns):
            prompt += self.turn_tokens
            if turn in touches:
                news = session.touch(*touches[turn])
                prompt += counter(news.text) if news else 0
                if (changed := session.catalog()) != catalog:
                    prompt += counter(changed) - counter(catalog)
                    catalog, cached = changed, fixed_tokens
            total += cached * self.read_price + (prompt - cached) * self.write_price
            cached = prompt
        return round(total)
