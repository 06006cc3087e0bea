"""Opens real sessions over an index, and counts the text that they give."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Unpack

from .. import _core
from .._core import Index, Skill
from ..session.session import settings_for
from ..settings.checks import count
from ..settings.options import Settings
from ..settings.types import ConversationOptions
from ..text import catalog
from ..text.entry import Entry
from ..text.fitting import how_many_fit
from .caching import Reveal, Scenario
from .counting import TokenCounter
from .opened import HostFacts, Opened
from .report import BudgetCut, Caching, CostReport, History, HostList, ScopeCost, SkillCost
from .scopes import Scopes

_NOTE = "Other vendors' models count differently."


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
    host_tokens: int = Scenario.host_tokens,
    **session_options: Unpack[ConversationOptions],
) -> CostReport:
    """Count the exact text that sessions with `session_options` would send.

    `counter` gives the tokens of a text; the default is o200k, offline. With `commits`, that many are replayed, and
    `progress(done, total)` is called for each. The other arguments describe the conversation in `caching`.
    """
    if not isinstance(index, _core.Index):
        raise TypeError(f"cost takes the index that discover() returns, not {index!r}")
    scenario = Scenario(turns, turn_tokens, reveals, read_price, write_price, host_tokens)
    return Meter(index, settings_for(index, session_options), counter=counter).report(scenario, commits, progress)


class Meter:
    """Makes the report for one index, under one set of options and one host."""

    def __init__(
        self,
        index: Index,
        settings: Settings,
        host: HostFacts | None = None,
        counter: Callable[[str], int] | None = None,
    ) -> None:
        self._index = index if index.walked else index.refresh()
        self._settings, self._host, self._count = settings, host or HostFacts(""), TokenCounter(counter)
        # These figures are of lines, so they leave out the bodies that `inject` sends. The bills have those.
        mode = "announce" if settings.mode == "inject" else settings.mode
        self._start = self._open(self._host, mode=mode, stable_prompt=True)
        unlimited = replace(self._host, opening_bytes=None)
        uncut = self._open(unlimited, mode=mode, stable_prompt=True, budget=sys.maxsize)
        listing = self._start.listing
        gated = (skill for skill in self._index.skills if skill.is_gated)
        self._visible = listing.visible([*listing.view.everywhere(), *gated])
        # This takes much memory for a moment, so it comes before the first count loads the vocabulary.
        self._budget = self._cuts()
        self._scopes = Scopes(self._start, uncut, self._visible, self._host, self._count)

    def _open(self, host: HostFacts, **options: Any) -> Opened:
        return Opened(self._index, self._settings.replace(**options), host)

    def report(self, scenario: Scenario, commits: int, progress: Callable[[int, int], None] | None) -> CostReport:
        history = self._history(commits, progress) if count("commits", commits) else None
        at_start, table = self._scopes.at_start, self._count(self._start.session.scope_table())
        ungated, own_list = self._count.as_specified(self._visible), self._own_list()
        scopes = list(map(self._scopes.entered, self._scopes.own))
        skills = [SkillCost(skill.id, tokens, skill.paths) for skill, tokens in self._scopes.tokens.items()]
        # An opening message has the table in it.
        beside_the_start = own_list.tokens + (table if self._settings.has_catalog else 0)
        return CostReport(
            tokenizer=self._count.name,
            note=_NOTE,
            ungated=ungated,
            at_start=at_start,
            at_start_uncut=self._scopes.at_start_uncut,
            median=_percentile([scope.tokens for scope in scopes] or [at_start], 50),
            worst=max(scopes, key=lambda scope: scope.tokens, default=None),
            scope_table=table,
            scopes=scopes,
            skills=sorted(skills, key=lambda skill: -skill.tokens),
            budget=self._budget,
            caching=self._caching(scenario, scopes, ungated, beside_the_start),
            history=history,
            host=own_list if own_list.name else None,
        )

    def _own_list(self) -> HostList:
        skills = list(filter(self._host.lists, self._visible)) if self._host.lists else []
        return HostList(self._host.name, _ids(skills), self._count.as_specified(skills))

    def _cuts(self) -> BudgetCut:
        listing, budget = self._start.listing, self._start.session.settings.budget
        # Names come before descriptions, so the names alone decide which skills a catalog of all would leave out.
        in_order = listing.by_importance(Entry(skill, skill.name, "") for skill in self._visible)
        # A line takes more bytes than the name in it, so only these have a chance, and need the name that is shown.
        hopeful = how_many_fit([len(entry.name) for entry in in_order], budget)
        names = listing.names.propose(entry.skill for entry in in_order[:hopeful])
        entries = [*(Entry(skill, name, "") for skill, name in names.items()), *in_order[hopeful:]]
        listed, _ = catalog.fit(entries, budget, listing.how_to_search, "")
        bare = (entry.skill for entry in self._start.entries if not entry.description)
        return BudgetCut(
            bytes=budget,
            ungated=[entry.skill.id for entry in entries[len(listed) :]],
            at_start=_ids(self._start.omitted),
            name_only=[skill.id for skill in bare if listing.access.describes(skill)],
        )

    def _caching(self, scenario: Scenario, scopes: list[ScopeCost], ungated: int, beside_the_start: int) -> Caching:
        by_cost = sorted(scopes, key=lambda scope: scope.tokens)
        first = max(0, (len(by_cost) - scenario.reveals) // 2)
        typical = [scope.scope for scope in by_cost[first : first + scenario.reveals]]

        def bill(stable_prompt: bool) -> int:
            reveals = self._reveals(typical, stable_prompt) if typical else []
            return scenario.bill(beside_the_start + self._scopes.at_start, reveals)

        return Caching(
            scenario.turns,
            scenario.turn_tokens,
            scenario.read_price,
            scenario.write_price,
            scenario.host_tokens,
            typical,
            ungated=scenario.bill(ungated),
            gated=bill(stable_prompt=False),
            stable_prompt=bill(stable_prompt=True),
        )

    def _reveals(self, scopes: list[str], stable_prompt: bool) -> list[Reveal]:
        opened = self._open(self._host, stable_prompt=stable_prompt)
        grows = self._settings.has_catalog and not stable_prompt
        before, reveals = opened.text, []
        for scope in scopes:
            announced = self._count(opened.touch([f"{self._index.location}/{scope}"]))
            after = opened.session.catalog() if grows else before
            growth = self._count(after) - self._count(before) if after != before else 0
            reveals.append(Reveal(announced + growth, changes_catalog=after != before))
            before = after
        return reveals

    def _history(self, commits: int, progress: Callable[[int, int], None] | None) -> History:
        from .commits import changed_files

        changes = changed_files(self._index.location, commits)
        has_globs = any(skill.paths for skill in self._visible)
        figures: dict[tuple[Skill, ...], int] = {}
        revealed = set(self._start.listing.start_skills())
        tokens = []
        for done, files in enumerate(changes, 1):
            # Without globs, the deepest scope stands for all the files in it.
            places = files if has_globs else dict.fromkeys(next(self._scopes.at_or_above(file), ".") for file in files)
            skills = tuple(dict.fromkeys(skill for place in places for skill in self._start.listing.view.gated(place)))
            if skills not in figures:
                figures[skills] = self._scopes.announced(skills)[1]
                revealed.update(skills if self._settings.mode != "off" else ())
            tokens.append(figures[skills])
            if progress:
                progress(done, len(changes))
        never = _ids([skill for skill in self._visible if skill not in revealed])
        return History(len(changes), _percentile(tokens, 50), _percentile(tokens, 95), never)


def _percentile(values: list[int], percent: int) -> int:
    """The percentile by nearest rank, so that it is always the cost of a real conversation."""
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def _ids(skills: list[Skill]) -> list[str]:
    return [skill.id for skill in skills]
