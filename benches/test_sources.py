"""Skills from plain folders, from memory and from a backend, each beside the loaders that it replaces."""

import asyncio
import pickle
from functools import cache
from itertools import islice
from random import Random

import pytest
from deepagents import create_deep_agent
from deepagents.backends import FilesystemBackend, StateBackend
from deepagents.backends.utils import create_file_data
from deepagents.middleware.skills import SkillsMiddleware
from fixtures import build, names_in
from pydantic_ai.workspaces import LocalWorkspaceBackend
from pydantic_ai_harness.skills import Skills
from sandbox import Sandbox
from scripted_agents import ChatModel
from strands import Skill

import nested_skills as ns
import prose
from nested_skills.hosts.deepagents import NestedSkillsMiddleware

pytestmark = [pytest.mark.timeout(0), pytest.mark.parametrize("count", [100, 10_000])]


@cache
def library(count):
    """Plain skills, which every loader accepts."""
    bodies = [text.split("\n---\n", 1)[1] for _, text in islice(prose.skills(Random(0)), 100)]
    head = "---\nname: skill-{0}\ndescription: Use this when the task is about topic {0}, or its tests.\n---\n"
    return {f"skills/skill-{number}/SKILL.md": head.format(number) + bodies[number % 100] for number in range(count)}


@pytest.fixture
def folder(tmp_path, count):
    return build(tmp_path, library(count))


def all_found(outcome, count):
    assert set(map(len, outcome.results.values())) == {count}


def test_a_plain_folder(race, folder, count):
    backend = FilesystemBackend(folder)
    theirs = SkillsMiddleware(backend=backend, sources=["/skills"])
    baselines = {
        "deepagents": lambda: theirs.before_agent({}, None, {})["skills_metadata"],
        "Strands": lambda: Skill.from_directory(folder / "skills"),
        "pydantic-ai-harness": lambda: asyncio.run(Skills("skills").load(LocalWorkspaceBackend(folder))).skills,
    }
    ours = lambda: ns.discover(folder, skill_dirs=["skills"]).skills  # noqa: E731
    all_found(race(f"a plain folder of {count:,}", ours, baselines).at_least(2, *baselines), count)


def test_a_repeatable_session(race, folder, count):
    """Strands' loader keeps each body too."""
    outcome = race(
        f"a session with live=False, {count:,} skills",
        lambda: ns.Session(folder, skill_dirs=["skills"], live=False).index,
        {"Strands": lambda: Skill.from_directory(folder / "skills")},
    )
    all_found(outcome.at_least(2, "Strands"), count)


def test_files_in_memory(race, count):
    files = library(count)
    outcome = race(
        f"{count:,} files in memory",
        lambda: ns.Index.from_files(files, skill_dirs=["skills"]).skills,
        {"Strands": lambda: list(map(Skill.from_content, files.values()))},
    )
    all_found(outcome.at_least(2, "Strands"), count)


def test_sending_an_index_to_a_worker(race, count):
    """Against a worker that is sent the files, and parses them itself."""
    files = library(count)
    index = ns.Index.from_files(files, skill_dirs=["skills"])
    outcome = race(
        f"a pickle of {count:,} skills, there and back",
        lambda: pickle.loads(pickle.dumps(index)),
        {"Strands": lambda: list(map(Skill.from_content, pickle.loads(pickle.dumps(files)).values()))},
    )
    all_found(outcome.at_least(2, "Strands"), count)


@pytest.mark.parametrize("kind", ["state backend", "sandbox"])
def test_a_backend(race, tmp_path, count, kind):
    """A whole run with one request, by an agent that has not seen these files. Every skill is listed."""
    requests, files = [], {}
    if kind == "sandbox":
        backend, source = Sandbox(build(tmp_path / "project", library(count)).parent), f"{Sandbox.TOP}/project/skills"
    else:
        backend, source = StateBackend(), "/skills"
        files = {f"/{path}": create_file_data(text) for path, text in library(count).items()}
    model = ChatModel(answer=lambda sent: requests.append(sent) or [])

    def first_request(**skills):
        agent = create_deep_agent(model, backend=backend, **skills)
        return lambda: agent.invoke({"messages": "Hello.", "files": files}) and requests.pop().system

    middleware = NestedSkillsMiddleware(backend, skills=[source], mode="all")
    outcome = race(
        f"deepagents first request, a {kind} of {count:,}",
        first_request(middleware=[middleware]),
        {"deepagents' own": first_request(skills=[source]), "no skills at all": first_request()},
        prepare=middleware._remote._indexes.clear,
    ).at_least(2, "deepagents' own")
    assert len(names_in(outcome.results["nested-skills"])) == count
    assert outcome.results["deepagents' own"].count("-> Read `") == count
