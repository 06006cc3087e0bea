"""Times a subject and its baselines in turns, so that a noisy spell on the machine slows them all alike."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from statistics import median, quantiles
from time import perf_counter
from typing import Any, Literal, Self

from pytest_benchmark.fixture import BenchmarkFixture

Contender = Callable[[], Any]
Kind = Literal["at least", "at most", "within"]

SUBJECT = "nested-skills"
FEWEST_RUNS, MOST_RUNS = 3, 101
RUNS_IF_SLOW = 2


@dataclass(frozen=True)
class Target:
    baseline: str
    limit: float
    kind: Kind


@dataclass
class Race:
    """The times of one job, and the targets to report them against. A missed target fails nothing."""

    title: str
    results: dict[str, Any] = field(default_factory=dict)  # what each contender returned
    samples: dict[str, list[float]] = field(default_factory=dict)
    excluded: dict[str, str] = field(default_factory=dict)  # contenders that do not count, and why
    targets: list[Target] = field(default_factory=list)

    def at_least(self, times: float, *baselines: str) -> Self:
        """Aim to be `times` as fast as the fastest of these baselines."""
        return self._aim(times, baselines, "at least")

    def at_most(self, times: float, *baselines: str) -> Self:
        """Aim to take no more than `times` as long as the fastest of these baselines."""
        return self._aim(times, baselines, "at most")

    def within(self, seconds: float, *baselines: str) -> Self:
        """Aim to take no more than `seconds` beyond the fastest of these baselines."""
        return self._aim(seconds, baselines, "within")

    def median(self, name: str) -> float:
        return median(self.samples[name])

    def spread(self, name: str) -> float:
        """Return half the interquartile range, as a share of the median."""
        low, middle, high = quantiles(self.samples[name], method="inclusive")
        return (high - low) / 2 / middle

    def _aim(self, limit: float, baselines: tuple[str, ...], kind: Kind) -> Self:
        counted = [name for name in baselines if name not in self.excluded]
        if counted and self.samples:
            self.targets.append(Target(min(counted, key=self.median), limit, kind))
        return self


def label(tree: str | Path) -> str:
    """For a title: a generated tree's name, or the folder of another."""
    return tree if isinstance(tree, str) else f"{tree.name}/"


def run(
    benchmark: BenchmarkFixture,
    title: str,
    subject: Contender,
    baselines: Mapping[str, Contender],
    seconds: float,
    prepare: Callable[[], object] = lambda: None,
    slow: Container[str] = (),
) -> Race:
    """Give each contender about `seconds`. pytest-benchmark times the subject; baselines run between its rounds.

    `prepare` runs before each round of the subject, off the clock. The baselines in `slow` take many seconds, so they
    run only twice, with no run to warm up.
    """
    race, runs = Race(title), {}
    prepare()
    if benchmark.disabled:  # only check the results
        race.results = {SUBJECT: benchmark(subject)} | {name: baseline() for name, baseline in baselines.items()}
        return race

    for name, contender in {SUBJECT: subject, **baselines}.items():
        start = perf_counter()
        race.results[name] = contender()  # also warms the caches
        if name in slow:
            race.samples[name], runs[name] = [perf_counter() - start], RUNS_IF_SLOW
            continue
        race.samples[name] = [_time(contender)]
        runs[name] = min(max(round(seconds / race.samples[name][0]), FEWEST_RUNS), MOST_RUNS)

    # A slow baseline runs in only some rounds, spread evenly over the race.
    rounds = max(runs.values())
    turns: list[list[str]] = [[] for _ in range(rounds)]
    for name in baselines:
        for turn in range(1, runs[name]):
            turns[turn * rounds // runs[name]].append(name)
    random = Random(0)

    def run_baselines() -> None:
        names = turns.pop()
        random.shuffle(names)  # so that nobody always inherits the same neighbour's caches
        for name in names:
            race.samples[name].append(_time(baselines[name]))
        prepare()

    def run_subject() -> None:
        subject()  # the result is freed on the clock, as the baselines' are

    turns.insert(0, [])  # pytest-benchmark may set up once more, for a profile
    benchmark.pedantic(run_subject, setup=run_baselines, rounds=rounds)
    race.samples[SUBJECT] = list(benchmark.stats.stats.data)
    benchmark.extra_info["medians"] = {name: race.median(name) for name in race.samples}
    return race


def _time(contender: Contender) -> float:
    start = perf_counter()
    contender()
    return perf_counter() - start
