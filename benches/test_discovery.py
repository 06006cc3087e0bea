"""`discover` and `find_skill_dirs` against their peers and the kernel's floor."""

import os
import shutil
import sys
from functools import partial
from pathlib import Path
from random import Random

import pytest

import floor
import nested_skills as ns
import peers
import trees
from race import SUBJECT, label

pytestmark = pytest.mark.timeout(0)  # on the biggest tree the slow peers take minutes

FLOOR = "kernel floor"
PURE_PYTHON = "pathspec + safe_load"
STAT_PASS = "statat pass"
RIPGREP = "ripgrep + libyaml"
GIT = "git ls-files + libyaml"
WALK = "our plain walk"
IS_LINUX = sys.platform == "linux"
PEERS = {
    RIPGREP: peers.with_ripgrep,
    "rignore + libyaml": peers.with_rignore,
    "skip list + libyaml": peers.with_skip_list,
    PURE_PYTHON: peers.with_pure_python,
} | ({"ignore crate + libyaml": floor.with_ignore_crate} if IS_LINUX else {})
GIT_PEERS = {GIT: peers.with_git, "the same, with untracked files": peers.with_git_and_untracked}
LISTERS = {"ripgrep listing": peers.ripgrep_listing, "rglob": peers.rglob_listing}


def discover(root, cache=False):
    return [(s.scope, s.name, s.description) for s in ns.discover(root, cache=cache).skills]


def exclude_unequal(outcome, results):
    ours = set(results[SUBJECT])
    for name, theirs in results.items():
        if sorted(theirs) != sorted(results[SUBJECT]):
            outcome.excluded[name] = f"lacks {len(ours - set(theirs))} of {len(ours)}, adds {len(set(theirs) - ours)}"


def test_discover(race, tree, root):
    baselines = PEERS | ({FLOOR: floor.count_skills} if IS_LINUX else {})
    outcome = race(
        f"discover, {label(tree)}",
        partial(discover, root),
        {name: partial(baseline, root) for name, baseline in baselines.items()},
    )

    found = len(outcome.results[SUBJECT])
    exclude_unequal(outcome, {name: outcome.results[name] for name in (SUBJECT, *PEERS)})
    if outcome.results.get(FLOOR, found) != found:
        outcome.excluded[FLOOR] = f"read {outcome.results[FLOOR]} skills, not {found}"
    if tree in trees.SHAPES:
        assert found == trees.SHAPES[tree].skills
        assert not outcome.excluded

    if tree in ("small", "large"):
        outcome.at_least(2.5, *PEERS).at_least(15, PURE_PYTHON)
        if FLOOR in baselines:
            outcome.at_most(1.25, FLOOR)
    else:
        outcome.at_least(1, *PEERS)


def race_stored_index(race, title, tree, root, baselines, **options):
    """Every run reads the stored file, as a new process would."""
    usable = {name: peer for name, peer in baselines.items() if name not in GIT_PEERS or (root / ".git").exists()}
    contenders = {name: partial(peer, root) for name, peer in usable.items()}
    outcome = race(f"{title}, {label(tree)}", partial(discover, root, cache=True), contenders, **options)
    exclude_unequal(outcome, {name: found for name, found in outcome.results.items() if name != STAT_PASS})
    assert WALK not in outcome.excluded
    if tree in trees.SHAPES:
        assert not outcome.excluded
    return outcome


def test_stored_index(race, tree, root):
    baselines = {WALK: discover, RIPGREP: peers.with_ripgrep, **GIT_PEERS}
    if IS_LINUX:
        stat_pass = floor.stat_pass(root)
        baselines[STAT_PASS] = lambda _: stat_pass()
    outcome = race_stored_index(race, "stored index", tree, root, baselines)

    outcome.at_least(1, WALK)
    if tree in ("large", "tenfold"):
        outcome.at_least(3, GIT).at_least(7, RIPGREP)
        if IS_LINUX:
            assert outcome.results[STAT_PASS] == len(peers.stamped_paths(root))
            outcome.at_most(1.6, STAT_PASS)


def test_stored_index_after_a_branch_switch(race, tree, root):
    if tree not in ("large", "tenfold"):
        pytest.skip("needs a large generated tree")
    paths, random = peers.stamped_paths(root), Random(0)

    def switch_branch():
        """Give a hundredth of the directories and files new stamps, and leave the shared tree as it is otherwise."""
        for path in [".", *random.sample(paths, len(paths) // 100)]:
            os.utime(root / path)

    discover(root, cache=True)
    baselines = {WALK: discover, GIT: peers.with_git}
    race_stored_index(race, "after a branch switch", tree, root, baselines, prepare=switch_branch).at_least(2.5, GIT)


def test_stored_index_on_its_first_run(race, tree, root, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    forget = partial(shutil.rmtree, tmp_path / "nested-skills", ignore_errors=True)
    race_stored_index(race, "storing the index", tree, root, {WALK: discover}, prepare=forget).at_most(1.3, WALK)


def test_find_skill_dirs(race, tree, root):
    outcome = race(
        f"find_skill_dirs, {label(tree)}",
        partial(ns.find_skill_dirs, root),
        {name: partial(lister, root) for name, lister in LISTERS.items()},
    )

    # The peers only list: turning their lines into sorted folders is left off their clock.
    folders = {name: [Path(root, folder) for folder in peers.outermost(outcome.results[name])] for name in LISTERS}
    exclude_unequal(outcome, {SUBJECT: outcome.results[SUBJECT], **folders})
    if tree in trees.SHAPES:
        assert not outcome.excluded

    if tree == "large":
        outcome.at_least(1.6, "ripgrep listing").at_least(10, "rglob")
    else:
        outcome.at_least(1, *LISTERS)


def test_time_grows_with_the_tree(race, pytestconfig):
    if not pytestconfig.getoption("shapes"):
        pytest.skip("needs --shapes")
    tenfold, large = (partial(discover, trees.tree(name)) for name in ("tenfold", "large"))
    race("discover, tenfold against large", tenfold, {"the large tree": large}).at_most(12, "the large tree")
