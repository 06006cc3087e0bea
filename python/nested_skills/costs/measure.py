"""Runs real sessions over an index, and counts the text that they give."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from typing import Any, Unpack

from .. import _core
from .._core import Index, Skill
from ..session.session import Session, open_session, settings_for
from ..settings.checks import count
from ..settings.options import Settings
from ..settings.types import ConversationOptions
from ..text.entry import Entry, description_of
from .caching import Scenario
from .counting import O200kCounter
from .report import BudgetCut, Caching, CostReport, History, ScopeCost, SkillCost

_NOTE = "Other vendors' models count differently."
_UNGATED = {"gate": False, "budget": sys.maxsize, "mode": "off"}


def cost(
    index: Index,
    *,
    counter: Callable[[str], int] | None = None,
    commits: int = 0,
    progress: Callable[[int, int], None] | None = None,
    turns: int = Scenario.turns,
    turn_tokens: int = Scenario.turn_tokens,
    reveals: int = Scenario.reveals,
    read_price: float = Scenario.read_price,
    write_price: float = Scenario.write_price,
    **session_options: Unpack[ConversationOptions],
) -> CostReport:
    """Count the exact text that sessions with `session_options` would send.

    `counter` gives the tokens of a text; the default is o200k, offline. With `commits`, that many are replayed, and
    `progress(done, total)` is called for each. The other arguments describe the conversation in `caching`.
    """
    if not isinstance(index, _core.Index):
        raise TypeError(f"cost takes the index that discover() returns, not {index!r}")
    scenario = Scenario(turns, turn_tokens, reveals, read_price, write_price)
    settings = settings_for(index, session_options)
    meter = _Meter(index if index.walked else index.refresh(), counter or O200kCounter(), settings)
    ungated, start = meter.session(**_UNGATED), meter.session()
    listed = ungated.listed()
    history = meter.history(commits, list(listed.values()), progress) if count("commits", commits) else None
    at_start, table = meter.count(start.catalog()), meter.count(start.scope_table())
    scopes = [meter.scope(scope) for scope in meter.scopes]
    by_cost = sorted(scopes, key=lambda scope: scope.tokens)
    skills = [
        SkillCost(skill.id, meter.count(f"{Entry(skill, name, description_of(skill, name)).line()}\n"))
        for name, skill in listed.items()
    ]
    return CostReport(
        tokenizer=_core.TOKENIZER if counter is None else getattr(counter, "__name__", type(counter).__name__),
        note=_NOTE,
        ungated=meter.count(ungated.catalog()),
        at_start=at_start,
        median=_percentile([scope.tokens for scope in scopes] or [at_start], 50),
        worst=max(scopes, key=lambda scope: scope.tokens, default=None),
        scope_table=table,
        scopes=scopes,
        skills=sorted(skills, key=lambda skill: -skill.tokens),
        budget=BudgetCut(
            bytes=settings.budget,
            ungated=_ids(meter.session(gate=False).omitted()),
            at_start=_ids(start.omitted()),
        ),
        caching=meter.caching(scenario, by_cost, ungated, table),
        history=history,
    )


class _Meter:
    def __init__(self, index: Index, counter: Callable[[str], int], settings: Settings) -> None:
        self._index = index
        self._counter = counter
        self._settings = settings
        self.scopes = dict.fromkeys(skill.scope or "." for skill in index.skills if skill.is_nested)

    def count(self, text: str) -> int:
        return self._counter(text) if text else 0

    def session(self, **options: Any) -> Session:
        return open_session(self._index, self._settings.replace(**options, live=False))

    def _entered(self, *scopes: str) -> Session:
        # The figures are catalogs, so no body is read for an announcement. A stable prompt only puts the cost off
        # until compaction, and pays it in announcements meanwhile.
        session = self.session(mode="off" if self._settings.mode == "off" else "announce", stable_prompt=False)
        session.touch(*(f"{self._index.location}/{scope}" for scope in scopes))
        return session

    def scope(self, scope: str) -> ScopeCost:
        session = self._entered(scope)
        catalog = session.catalog()
        return ScopeCost(scope, self.count(catalog), len(session.listed()), _ids(session.omitted()))

    def caching(self, scenario: Scenario, by_cost: list[ScopeCost], ungated: Session, table: int) -> Caching:
        first = max(0, (len(by_cost) - scenario.reveals) // 2)
        typical = [scope.scope for scope in by_cost[first : first + scenario.reveals]]
        paths = [f"{self._index.location}/{scope}" for scope in typical]
        return Caching(
            scenario.turns,
            scenario.turn_tokens,
            scenario.read_price,
            scenario.write_price,
            typical,
            ungated=scenario.bill(ungated, [], 0, self.count),
            gated=scenario.bill(self.session(gate=True, stable_prompt=False), paths, table, self.count),
            stable_prompt=scenario.bill(self.session(gate=True, stable_prompt=True), paths, table, self.count),
        )

    def history(self, commits: int, visible: list[Skill], progress: Callable[[int, int], None] | None) -> History:
        from .commits import changed_files

        changes = changed_files(self._index.location, commits)
        catalogs: dict[tuple[str, ...], int] = {}
        revealed: set[Skill] = set()
        tokens = []
        for done, files in enumerate(changes, 1):
            scopes = tuple(dict.fromkeys(filter(None, map(self._deepest_scope, files))))
            if scopes not in catalogs:
                session = self._entered(*scopes)
                catalogs[scopes] = self.count(session.catalog())
                revealed.update(session.listed().values(), session.omitted())
            tokens.append(catalogs[scopes])
            if progress:
                progress(done, len(changes))
        never = _ids([skill for skill in visible if skill not in revealed])
        return History(len(changes), _percentile(tokens, 50), _percentile(tokens, 95), never)

    def _deepest_scope(self, path: str) -> str:
        while path and path not in self.scopes:
            path = path.rpartition("/")[0]
        return path


def _percentile(values: list[int], percent: int) -> int:
    """By nearest rank, so that it is always the cost of a real catalog."""
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def _ids(skills: list[Skill]) -> list[str]:
    return [skill.id for skill in skills]
