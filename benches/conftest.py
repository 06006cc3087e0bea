"""Options and fixtures for `pytest benches`. To add rows to the final table, take the `race` fixture:

race("first touch", ours, {"full walk": walk}).at_least(200, "full walk")
"""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pytest
from pytest_benchmark.fixture import BenchmarkFixture

import report
import trees
from race import Contender, Race, run

RACES = pytest.StashKey[list[Race]]()
CHARTED = ("discover, large", "stored index, large")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("nested-skills benchmarks")
    group.addoption("--shapes", action="store_true", help="run on every generated tree, not only small and large")
    group.addoption("--tree", action="append", default=[], type=Path, metavar="PATH", help="also run on this tree")
    group.addoption("--labelled", type=Path, metavar="DIR", help="score search on these skills and prompts")
    group.addoption("--chart", type=Path, metavar="FILE.svg", help="draw the headline chart")
    group.addoption("--seconds", type=float, default=3, help="time to spend on each contender (default: 3)")


def pytest_configure(config: pytest.Config) -> None:
    config.stash[RACES] = []
    for path in config.getoption("tree"):
        if not path.is_dir():
            raise pytest.UsageError(f"--tree: {path} is not a directory")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """Run a test that takes `tree` once for each chosen tree: a generated one's name, or the Path of another."""
    if "tree" in metafunc.fixturenames:
        names = list(trees.SHAPES) if metafunc.config.getoption("shapes") else ["small", "large"]
        paths = [path.resolve() for path in metafunc.config.getoption("tree")]
        metafunc.parametrize("tree", [*names, *paths], ids=[*names, *(path.name for path in paths)])


@pytest.fixture
def root(tree: str | Path) -> Path:
    return tree if isinstance(tree, Path) else trees.tree(tree)


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """Keep the user's own skills, settings and git excludes out of the results."""
    path = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name, folder in {"CARGO_HOME": ".cargo", "RUSTUP_HOME": ".rustup"}.items():  # the floor needs building
            patch.setenv(name, os.environ.get(name, str(Path.home() / folder)))
        for name in [name for name in os.environ if name.startswith(("XDG_", "GIT_", "NESTED_SKILLS_"))]:
            patch.delenv(name)
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # an installed package has its bytecode
        patch.setenv("HOME", str(path))
        patch.setenv("USERPROFILE", str(path))
        yield path


@pytest.fixture
def race(benchmark: BenchmarkFixture, pytestconfig: pytest.Config) -> Iterator[Callable[..., Race]]:
    """Time our function against named baselines, once a test, and put the outcome in the final table."""

    outcomes: list[Race] = []

    def start(title: str, subject: Contender, baselines: Mapping[str, Contender], **options: Any) -> Race:
        outcomes.append(run(benchmark, title, subject, baselines, pytestconfig.getoption("seconds"), **options))
        return outcomes[-1]

    yield start
    for outcome in outcomes:
        outcome.results.clear()  # or later races would pay for them in garbage collection
        if benchmark.enabled:
            pytestconfig.stash[RACES].append(outcome)


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
    if races := config.stash[RACES]:
        terminalreporter.section("medians and targets")
        for line in report.table(races):
            terminalreporter.line(line, red="MISSED" in line)
    if path := config.getoption("chart"):
        if charted := [race for race in races if race.title in CHARTED]:
            import chart  # matplotlib is slow to import

            chart.draw(charted, path)
            terminalreporter.line(f"Drew {path}")
        else:
            terminalreporter.line("No chart: discover was not timed on the small or the large tree", yellow=True)
