"""`discover` and `find_skill_dirs` against their peers and the kernel's floor."""

import sys
from functools import partial
from pathlib import Path

import pytest

import floor
import nested_skills as ns
import peers
import trees
from race import SUBJECT

pytestmark = pytest.mark.timeout(0)  # on the biggest tree the slow peers take minutes

FLOOR = "kernel floor"
PURE_PYTHON = "pathspec + safe_load"
PEERS = {
    "ripgrep + libyaml": peers.with_ripgrep,
    "rignore + libyaml": peers.with_rignore,
    "skip list + libyaml": peers.with_skip_list,
    PURE_PYTHON: peers.with_pure_python,
}
LISTERS = {"ripgrep listing": peers.ripgrep_listing, "rglob": peers.rglob_listing}


def discover(root):
    return [(s.scope, s.name, s.description) for s in ns.discover(root).skills]


def label(tree):
    return tree if isinstance(tree, str) else f"{tree.name}/"


def exclude_unequal(outcome, results):
    ours = set(results[SUBJECT])
    for name, theirs in results.items():
        if sorted(theirs) != sorted(results[SUBJECT]):
            outcome.excluded[name] = f"lacks {len(ours - set(theirs))} of {len(ours)}, adds {len(set(theirs) - ours)}"


def test_discover(race, tree, root):
    baselines = PEERS | ({FLOOR: floor.count_skills} if sys.platform == "linux" else {})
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
