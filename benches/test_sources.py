"""Skills from plain folders, from memory and from a backend, each beside the loaders that it replaces."""

import asyncio
import pickle
import re
from functools import cache, partial
from itertools import islice
from random import Random

import pytest
import skills_ref
from deepagents import create_deep_agent
from deepagents.backends import FilesystemBackend, StateBackend, StoreBackend
from deepagents.backends.utils import create_file_data
from deepagents.middleware.skills import SkillsMiddleware
from fixtures import build
from langgraph.store.memory import InMemoryStore
from pydantic_ai.workspaces import LocalWorkspaceBackend
from pydantic_ai_harness.skills import Skills
from sandbox import Sandbox
from scripted_agents import ChatModel
from strands import Skill

import nested_skills as ns
import prose
from nested_skills import compat
from nested_skills.hosts.deepagents import NestedSkillsMiddleware
from race import SUBJECT

FEW, MANY = 100, 10_000
THEIRS, NO_SKILLS = "deepagents' own", "no skills at all"

pytestmark = [pytest.mark.timeout(0), pytest.mark.parametrize("count", [FEW, MANY])]


def descriptions(count):
    return {
        f"skill-{number}": f"Use this when the task is about topic {number}, or its tests." for number in range(count)
    }


@cache
def library(count):
    """Plain skills, which every loader accepts."""
    bodies = [text.split("\n---\n", 1)[1] for _, text in islice(prose.skills(Random(0)), 100)]
    return {
        f"skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: {description}\n---\n{bodies[number % 100]}"
        for number, (name, description) in enumerate(descriptions(count).items())
    }


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    return cache(lambda count: build(tmp_path_factory.mktemp("sources") / "project", library(count)))


@pytest.fixture
def folder(folder_of, count):
    return folder_of(count)


@pytest.fixture
def against(race, count):
    """Races to be twice as fast as the fastest peer, and gives the results. At 10,000 each peer takes seconds."""

    def start(title, ours, peers, floor=None, **options):
        slow = peers if count == MANY else ()
        return race(title, ours, peers | (floor or {}), slow=slow, **options).at_least(2, *peers).results

    return start


def assert_all_described(results, count):
    for loaded in results.values():
        fields = [
            each if isinstance(each, dict) else {"name": each.name, "description": each.description} for each in loaded
        ]
        assert sorted((each["name"], each["description"]) for each in fields) == sorted(descriptions(count).items())


def assert_same_bodies(results, count):
    assert_all_described(results, count)
    ours = {skill.name: skill.body().strip() for skill in results[SUBJECT]}
    assert ours == {skill.name: skill.instructions for skill in results["Strands"]}


def test_a_plain_folder(against, folder, count):
    theirs = SkillsMiddleware(backend=FilesystemBackend(folder), sources=["/skills"])
    peers = {
        "deepagents": lambda: theirs.before_agent({}, None, {})["skills_metadata"],
        "Strands": lambda: Skill.from_directory(folder / "skills"),
    }
    if count == FEW:  # it is three times as slow as the others, and would take minutes for the rest
        peers["pydantic-ai-harness"] = lambda: asyncio.run(Skills("skills").load(LocalWorkspaceBackend(folder))).skills
    results = against(f"a plain folder of {count:,}", lambda: ns.discover(folder, skill_dirs=["skills"]).skills, peers)
    assert_all_described(results, count)


def test_a_repeatable_session(against, folder, count):
    """Strands' loader keeps each body too."""
    results = against(
        f"a session with live=False, {count:,} skills",
        lambda: ns.Session(folder, skill_dirs=["skills"], live=False).index,
        {"Strands": lambda: Skill.from_directory(folder / "skills")},
    )
    assert_same_bodies(results, count)


def test_files_in_memory(against, count):
    files = library(count)
    results = against(
        f"{count:,} files in memory",
        lambda: ns.Index.from_files(files, skill_dirs=["skills"]).skills,
        {"Strands": lambda: list(map(Skill.from_content, files.values()))},
    )
    assert_same_bodies(results, count)


def test_sending_an_index_to_a_worker(against, count):
    """Against a worker that is sent the files, and parses them itself."""
    files = library(count)
    index = ns.Index.from_files(files, skill_dirs=["skills"])
    results = against(
        f"a pickle of {count:,} skills, there and back",
        lambda: pickle.loads(pickle.dumps(index)),
        {"Strands": lambda: list(map(Skill.from_content, pickle.loads(pickle.dumps(files)).values()))},
    )
    assert_same_bodies(results, count)


def test_the_reference_librarys_prompt(against, folder, count):
    folders = sorted((folder / "skills").iterdir())
    ours, theirs = (partial(module.to_prompt, folders) for module in (compat, skills_ref))
    results = against(f"compat.to_prompt, a plain folder of {count:,}", ours, {"skills_ref": theirs})
    assert results[SUBJECT] == results["skills_ref"]


@pytest.mark.parametrize("kind", ["state backend", "store backend", "sandbox"])
def test_a_backend(against, folder, count, kind):
    """A whole run with one request, by an agent that has not seen these files. Every skill is listed."""
    requests, source = [], "/skills"
    files = {f"/{path}": create_file_data(text) for path, text in library(count).items()}
    if kind == "sandbox":
        backend, source = Sandbox(folder.parent), f"{Sandbox.TOP}/project/skills"
    elif kind == "store backend":
        store = InMemoryStore()
        for path, data in files.items():
            store.put(("skills",), path, data)
        backend = StoreBackend(store=store, namespace=lambda runtime: ("skills",))
    else:
        backend = StateBackend()
    given = {"messages": "Hello.", "files": files if kind == "state backend" else {}}
    model = ChatModel(answer=lambda sent: requests.append(sent) or [])

    def first_request(**skills):
        agent = create_deep_agent(model, backend=backend, **skills)
        return lambda: agent.invoke(given) and requests.pop().system

    middleware = NestedSkillsMiddleware(backend, skills=[source], mode="all")
    results = against(
        f"deepagents first request, a {kind} of {count:,}",
        first_request(middleware=[middleware]),
        {THEIRS: first_request(skills=[source])},
        floor={NO_SKILLS: first_request()} if count == FEW else {},  # the quickest contender sets the number of rounds
        prepare=middleware._remote._indexes.clear,
    )
    for name in (SUBJECT, THEIRS):
        listed = re.findall(r"^- \**(skill-\d+)\**: (.*)$", results[name], re.MULTILINE)
        assert sorted(listed) == sorted(descriptions(count).items())
