"""The command, as whole processes."""

import json
import shutil
import subprocess
import sys
from functools import partial
from itertools import islice
from pathlib import Path

import pytest

import peers
import trees

COMMAND = str(Path(sys.executable).with_name("nested-skills"))
BARE = "python -c pass"


def output(root, *command, stdin=b""):
    return subprocess.run(command, cwd=root, input=stdin, capture_output=True, check=True).stdout


def test_list(race):
    root = trees.tree("large")
    listing = {"ripgrep listing": partial(peers.ripgrep_listing, root)}
    outcome = race("list --json, large", partial(output, root, COMMAND, "list", "--json"), listing)
    found = {Path(skill["path"]).parent for skill in json.loads(outcome.results["nested-skills"])["skills"]}
    # ripgrep also lists the few skills that are in no container.
    assert len(found & {root / folder for folder in peers.outermost(outcome.results["ripgrep listing"])}) == 5000
    outcome.at_least(1, "ripgrep listing")


def test_which(race):
    root = trees.tree("large")
    paths = b"\n".join(islice(output(root, "git", "ls-files", "--others", "--exclude-standard").splitlines(), 100_000))
    which = partial(output, root, COMMAND, "which", "-")
    outcome = race("which -, 100,000 paths, large", partial(which, stdin=paths), {"no paths": which})
    assert outcome.results["nested-skills"].count(b"\n") == 100_000
    outcome.within(1, "no paths")


def test_cost(race, pytestconfig):
    name = "tenfold" if pytestconfig.getoption("shapes") else "large"
    run = partial(output, trees.tree(name), COMMAND)
    outcome = race(f"cost, {name}", partial(run, "cost"), {"list --json": partial(run, "list", "--json")})
    assert f"{trees.SHAPES[name].skills:,} skills".encode() in outcome.results["nested-skills"]
    if name == "tenfold":
        outcome.at_most(4, "list --json")
    else:  # Loading the vocabulary takes much of the time here.
        outcome.within(1, "list --json")


@pytest.mark.parametrize(
    "arguments",
    [
        "--help",
        "catalog --touch packages/api/src/handler.ts",
        "load packages/api:lint",
        "share packages/api:lint",
        "trust --list",
        "trust --revoke",
        "add packages/api/.claude/skills/lint --yes --force",
        "doctor --json",
        "uninstall claude",
        "serve",
    ],
)
def test_start(race, tmp_path, arguments):
    root = shutil.copytree(Path(__file__).parent.parent / "examples/monorepo", tmp_path / "project")
    run = partial(subprocess.run, [COMMAND, *arguments.split()], cwd=root, input=b"", capture_output=True)
    outcome = race(f"start: {arguments}", run, {BARE: partial(output, root, sys.executable, "-c", "pass")})
    assert outcome.results["nested-skills"].returncode == 0
    outcome.at_most(4, BARE)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("command", ["list", "cost"])
def test_memory(pytestconfig, capsys, command):
    if not pytestconfig.getoption("shapes"):
        pytest.skip("needs --shapes")
    code = f"from nested_skills.cli import main; main([{command!r}, '--json']); print(open('/proc/self/status').read())"
    status = output(trees.tree("tenfold"), sys.executable, "-c", code).decode()
    assert len(json.loads(status.splitlines()[0])["skills"]) == 50_000
    megabytes = int(status.rpartition("VmHWM:")[2].split()[0]) / 1000
    with capsys.disabled():
        print(f"\n{command} --json, tenfold: at most {megabytes:.0f} MB")
    assert megabytes < 200
