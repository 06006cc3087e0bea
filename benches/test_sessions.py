"""Touches and lookups, which must not notice the size of the tree."""

from functools import partial
from itertools import islice

import nested_skills as ns
import trees

TOUCHED = "packages/api/src/index.ts"  # Its scope has 43 skills in both trees.


def first_touch(root):
    return ns.Session(root).touch(TOUCHED).names


def test_first_touch(race):
    small, large = trees.tree("small"), trees.tree("large")
    baselines = {"a full walk": partial(ns.discover, large), "the small tree": partial(first_touch, small)}
    outcome = race("new Session and first touch, large", partial(first_touch, large), baselines)
    assert len(outcome.results["nested-skills"]) == len(outcome.results["the small tree"]) == 43
    outcome.at_least(200, "a full walk").at_most(1.5, "the small tree")


def test_repeated_touch(race):
    root = trees.tree("large")
    late, early = ns.Session(root), ns.Session(root)
    for scope in {skill.scope for skill in ns.discover(root).skills}:
        late.touch(scope)
    early.touch(TOUCHED)
    baseline = {"after one scope": partial(early.touch, TOUCHED)}
    outcome = race("repeated touch, after 1,000 scopes", partial(late.touch, TOUCHED), baseline)
    assert set(outcome.results.values()) == {None}
    outcome.at_most(1.1, "after one scope")


def lookups(root):
    """A thousand lookups that each give two skills."""
    index = ns.discover(root)
    paths = (f"{skill.scope}/src/lib/file.ts" for skill in index.skills)
    paths = (list(islice((path for path in paths if len(index.skills_for(path)) == 2), 1000)) * 1000)[:1000]
    return lambda: sum(len(index.skills_for(path)) for path in paths)


def test_skills_for(race):
    baseline = {"14 scopes": lookups(trees.tree("small"))}
    outcome = race("1,000 skills_for, 1,000 scopes", lookups(trees.tree("large")), baseline)
    assert set(outcome.results.values()) == {2000}
    outcome.at_most(1.5, "14 scopes")
