"""`usage`: which skills earn their tokens."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from typing import TYPE_CHECKING

from ..base.wording import counted
from ..driver.usage import KINDS, UsageLog
from .flags import add_discovery, add_json, whole_number
from .output import complain, print_json, print_lines
from .project import CommandProject

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Iterator, Mapping

    from .._core import Index
    from .output import Line

_MOST_ROWS = 10
_DAY = 24 * 3600


def configure_usage(parser: ArgumentParser) -> None:
    parser.add_argument("--days", type=whole_number, default=30, metavar="N", help="count the last N (default: 30)")
    add_json(parser)
    add_discovery(parser)


def run_usage(arguments: Namespace) -> int:
    project = CommandProject(arguments)
    index, now = project.discover(), int(time.time())
    counts: dict[str, Counter[str]] = defaultdict(Counter, {skill.id: Counter() for skill in index})
    first = now
    for when, kind, skill in UsageLog(project.root).events():
        if now - when < arguments.days * _DAY:
            counts[skill][kind] += 1
            first = min(first, when)
    if arguments.json:
        print_json({"skills": [{"id": id} | {kind: of[kind] for kind in KINDS} for id, of in counts.items()]})
    elif any(counts.values()):
        print_lines(_picture(counts, _tokens(project, index), first), crop=True)
    else:
        print(f"No agent was told of a skill here, or loaded one, in the last {counted(arguments.days, 'day')}.")
    if not project.settings.usage:
        complain("nothing is being recorded, because usage is false in the configuration")
    return 0


def _tokens(project: CommandProject, index: Index) -> dict[str, int]:
    """What the line of each skill that the model can see costs."""
    from ..costs import cost
    from ..settings.options import SESSION

    return {skill.id: skill.tokens for skill in cost(index, **project.settings.given(SESSION)).skills}


def _picture(counts: Mapping[str, Counter[str]], tokens: Mapping[str, int], first: int) -> Iterator[Line]:
    from .bars import Bars

    bars, totals = Bars(), sum(counts.values(), Counter[str]())
    since = time.strftime("%Y-%m-%d", time.localtime(first))
    yield [("Times that a skill was", "bold"), (f"  on this machine, since {since}", "dim")]
    for kind, colour in zip(KINDS, ("blue", "cyan", "green"), strict=True):
        yield bars.row(kind, totals[kind], max(totals.values()), colour)

    def section(title: str, note: str, figures: dict[str, int], colour: str) -> Iterator[Line]:
        ranked = sorted(figures, key=lambda skill: -figures[skill])
        yield from ([], [(title, "bold"), (f"  {note}", "dim")]) if ranked else ()
        for skill in ranked[:_MOST_ROWS]:
            told = ", ".join(f"{counts[skill][kind]:,} {kind}" for kind in KINDS[:2] if counts[skill][kind])
            yield bars.row(f"{skill} ({told})" if told else skill, figures[skill], figures[ranked[0]], colour)
        if rest := len(ranked[_MOST_ROWS:]):
            yield [(f"  … and {counted(rest, 'more skill')}", "dim")]

    loaded = {skill: of["loaded"] for skill, of in counts.items() if of["loaded"]}
    unused = {skill: cost for skill, cost in tokens.items() if skill not in loaded}
    yield from section("Loaded", counted(len(loaded), "skill"), loaded, "green")
    note = f"{counted(len(unused), 'skill')}; {sum(unused.values()):,} tokens in each request that shows them all"
    yield from section("Never loaded", note, unused, "magenta")
