"""The cost report as a picture that fits one screen."""

from __future__ import annotations

import shutil
from typing import TYPE_CHECKING

from ..base.wording import counted, first_few
from .bars import Bars
from .scope_tree import branches

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..costs import CostReport
    from .output import Line

_MOST_SCOPES = 15
_MOST_SKILLS = 5


def picture(report: CostReport) -> list[Line]:
    rows, painter = shutil.get_terminal_size((100, 50)).lines, _Painter(report)
    head, foot = list(painter.headline()), [*painter.caching(), *painter.notes()]
    # Two headings, the line that counts the scopes left out, and the shell's prompt.
    room = rows - len(head) - len(foot) - 4
    # A tall screen has a blank line between the four sections.
    spacer: list[Line] = [[]] if room >= 12 else []
    room -= 3 * len(spacer)
    skills = max(1, min(_MOST_SKILLS, room // 3))
    sections = [
        head,
        list(painter.scopes(max(1, min(_MOST_SCOPES, room - skills)))),
        list(painter.skills(skills)),
        foot,
    ]
    return [line for section in sections if section for line in (*spacer, *section)][len(spacer) :]


class _Painter:
    def __init__(self, report: CostReport) -> None:
        self._report = report
        self._row = Bars().row

    def headline(self) -> Iterator[Line]:
        report = self._report
        sizes = f"{counted(len(report.skills), 'skill')}, {counted(len(report.scopes), 'nested scope')}"
        if by_globs := sum(bool(skill.paths) for skill in report.skills):
            sizes += f", {by_globs:,} gated by paths"
        yield [("Catalog tokens in every request", "bold"), (f"  {sizes}", "dim")]
        full = max(report.ungated, report.at_start_uncut)
        yield self._row("ungated, as the specification's XML", report.ungated, full, "red")
        if report.host:
            label = f"listed by {report.host.name}: {counted(len(report.host.skills), 'skill')}"
            yield self._row(label, report.host.tokens, full, "red")
        ours = "added" if report.host else "gated"
        note = _cut(report.at_start, report.at_start_uncut)
        yield self._row(f"{ours}, at the start", report.at_start, full, "green", note=note)
        if worst := report.worst:
            yield self._row(f"{ours}, in the median scope", report.median, full, "green")
            yield self._row(
                f"{ours}, in the worst scope", worst.tokens, full, "yellow", note=_cut(worst.tokens, worst.uncut)
            )
        if report.scope_table:
            yield self._row("scope table", report.scope_table, full, "green")

    def scopes(self, limit: int) -> Iterator[Line]:
        by_cost = sorted(self._report.scopes, key=lambda scope: -scope.tokens)
        if not by_cost:
            return
        yield [("Once a scope is entered", "bold")]
        shown = {scope.scope: scope for scope in by_cost[:limit]}
        for scope, guide, _, _ in branches(shown):
            tokens, uncut = shown[scope].tokens, shown[scope].uncut
            yield self._row(scope, tokens, by_cost[0].tokens, "blue", guide, _cut(tokens, uncut))
        if rest := by_cost[limit:]:
            yield [(f"  … and {counted(len(rest), 'more scope')}, none over {rest[0].tokens:,}", "dim")]

    def skills(self, limit: int) -> Iterator[Line]:
        if skills := self._report.skills[:limit]:
            yield [("Shorten these first", "bold")]
            yield from (self._row(skill.id, skill.tokens, skills[0].tokens, "magenta") for skill in skills)

    def caching(self) -> Iterator[Line]:
        caching = self._report.caching
        conversation = (
            f"{caching.turns:,} turns of {caching.turn_tokens:,} tokens in {counted(len(caching.scopes), 'scope')}"
        )
        prices = f"cache read {caching.read_price:g}x, write {caching.write_price:g}x"
        yield [("Tokens billed", "bold"), (f"  {conversation}; {prices}", "dim")]
        bills = {"ungated": caching.ungated, "gated": caching.stable_prompt}
        if caching.gated != caching.stable_prompt:
            bills["gated, with stable_prompt = false"] = caching.gated
        for label, bill in bills.items():
            yield self._row(label, bill, max(bills.values()), "green" if bill == min(bills.values()) else "cyan")

    def notes(self) -> Iterator[Line]:
        report, budget = self._report, self._report.budget
        if history := report.history:
            figures = f"median {history.median:,} tokens, 95th percentile {history.p95:,}"
            yield [(f"Last {counted(history.commits, 'commit')}", "bold"), (f"  {figures}", "")]
            names = f": {first_few(history.never_revealed, 5)}" if history.never_revealed else ""
            yield [(f"  {counted(len(history.never_revealed), 'skill')} never revealed{names}", "")]
        yield [("Cut", "bold"), (f"  {', '.join(self._cuts()) or 'nothing'}; budget {budget.bytes:,} bytes", "")]
        yield [(f"Counted with {report.tokenizer}. {report.note}", "dim")]

    def _cuts(self) -> Iterator[str]:
        report, budget = self._report, self._report.budget
        if budget.at_start:
            yield f"{counted(len(budget.at_start), 'skill')} at the start"
        if budget.name_only:
            yield counted(len(budget.name_only), "description") + ("" if budget.at_start else " at the start")
        cut_at_start = report.at_start_uncut - report.at_start
        if scopes := sum(scope.uncut - scope.tokens > cut_at_start for scope in report.scopes):
            yield f"some in {counted(scopes, 'scope')}"


def _cut(tokens: int, uncut: int) -> str:
    return f" cut from {uncut:,}" if uncut > tokens else ""
