"""`nested_skills.compat` against `skills_ref`, on 1,000 skills of the large tree."""

from functools import partial
from itertools import islice

import pytest
import skills_ref

import nested_skills as ns
import trees
from nested_skills import compat
from race import SUBJECT

SKILLS = 1_000
JOBS = {
    "read_properties": lambda library, folders: [vars(library.read_properties(folder)) for folder in folders],
    "validate": lambda library, folders: [library.validate(folder) for folder in folders],
    "to_prompt": lambda library, folders: library.to_prompt(folders),
}


def reference_can_read(folder):
    try:
        skills_ref.read_properties(folder)
    except skills_ref.ParseError:  # it refuses flow lists
        return False
    return True


@pytest.fixture(scope="module")
def folders():
    return list(islice(filter(reference_can_read, ns.find_skill_dirs(trees.tree("large"))), SKILLS))


@pytest.mark.parametrize("job", JOBS)
def test_compat(race, folders, job):
    ours, theirs = (partial(JOBS[job], library, folders) for library in (compat, skills_ref))
    outcome = race(f"compat.{job}, {SKILLS:,} skills", ours, {"skills_ref": theirs}).at_least(20, "skills_ref")
    assert len(folders) == SKILLS
    assert outcome.results[SUBJECT] == outcome.results["skills_ref"]
