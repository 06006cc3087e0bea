"""What the plugin adds to the real opencode, and the time and memory of `nested-skills serve`."""

import sys
from itertools import count, pairwise
from pathlib import Path
from statistics import median

import pytest
from agent_hosts import read
from opencode_hosts import Opencode, Opencode2
from serve_client import Serve

import nested_skills as ns
import trees
from nested_skills.install import opencode as setup
from nested_skills.install.place import Choices, Place
from race import SUBJECT

pytestmark = pytest.mark.timeout(0)

BARE = "opencode alone"
STEPS = 12
TOUCH = {"tool": "read", "arguments": {"filePath": "packages/api/src"}}


def started(root: Path) -> Serve:
    ns.trust(root)
    serve = Serve()
    serve("start", version=1, directory=root)
    return serve


@pytest.mark.parametrize("kind", [Opencode, Opencode2], ids=lambda kind: kind.name)
@pytest.mark.parametrize(("part", "allowed"), [("start", 0.25), ("step", 0.050)])
def test_what_the_plugin_adds(race, tmp_path, monkeypatch, kind, part, allowed):
    if reason := kind.why_unavailable():
        pytest.skip(reason)
    root = trees.tree("large")
    hosts = {name: kind(tmp_path / name, root) for name in (SUBJECT, BARE)}
    monkeypatch.setenv("HOME", str(hosts[SUBJECT].home))
    # The global install leaves the tree alone.
    setup.install(Place(None), Choices())
    ns.trust(root)
    # Two calls take turns, because opencode asks the user before a third equal call in a row.
    script = [read("packages/api/src"), read("packages/api")] * (STEPS // 2) if part == "step" else []
    times: dict[str, list[float]] = {name: [] for name in hosts}

    def run(name):
        requests = hosts[name].run(script, args=["--title", "t"]).requests
        assert len(requests) == len(script) + 1
        assert ("search_skills" in requests[0].tools) == (name == SUBJECT)
        gaps = [later.seconds - earlier.seconds for earlier, later in pairwise(requests)]
        times[name].append(median(gaps) if gaps else requests[0].seconds)

    outcome = race(f"{kind.name}'s {part}, large", lambda: run(SUBJECT), {BARE: lambda: run(BARE)})
    if outcome.samples:
        # The model's clock stands in for the whole runs' times. The first run makes opencode's database.
        outcome.samples = {name: samples[1:] for name, samples in times.items()}
        outcome.within(allowed, BARE)


@pytest.mark.parametrize("job", ["a repeated touch", "the catalog", "a new conversation"])
def test_a_request_on_a_large_tree_against_a_small_one(race, job):
    names = map(str, count())

    def ask(serve):
        if job == "a repeated touch":
            return serve("touch", conversation="c", **TOUCH)
        if job == "the catalog":
            return serve("catalog", conversation="c")["text"]
        serve("open", conversation=(name := next(names)))
        return serve("touch", conversation=name, **TOUCH)["title"]

    with started(trees.tree("large")) as large, started(trees.tree("small")) as small:
        for serve in (large, small):
            serve("open", conversation="c")
            assert "packages/api" in serve("touch", conversation="c", **TOUCH)["title"]
        outcome = race(f"serve: {job}, large", lambda: ask(large), {"the small tree": lambda: ask(small)})
    # A new conversation checks the whole tree once, for its scope table.
    if job != "a new conversation":
        outcome.at_most(1.5, "the small tree")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("ended", [True, False], ids=["ended", "never ended"])
def test_memory_stays_flat(capsys, ended):
    # Each new conversation checks the tree, so on the large one these would take twenty minutes.
    with started(trees.tree("small")) as serve:

        def megabytes_after(numbers):
            for name in map(str, numbers):
                serve("open", conversation=name)
                assert serve("touch", conversation=name, **TOUCH)
                if ended:
                    serve("end", conversation=name)
            status = Path(f"/proc/{serve.process.pid}/status").read_text()
            return int(status.partition("VmRSS:")[2].split()[0]) / 1024

        early, late = megabytes_after(range(1_000)), megabytes_after(range(1_000, 10_000))
    with capsys.disabled():
        print(f"\nserve: {early:.1f} MB after 1,000 conversations, {late:.1f} MB after 10,000 ({ended=})")
    assert late < early * 1.05
