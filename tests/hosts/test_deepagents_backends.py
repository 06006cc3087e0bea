"""The deepagents middleware on backends that have no directory here, and with deepagents' own `skills=`."""

import asyncio

import pytest

pytest.importorskip("deepagents")
pytest.importorskip("pydantic_ai")

from deepagents import create_deep_agent
from deepagents.backends import CompositeBackend, FilesystemBackend, StateBackend, StoreBackend
from deepagents.backends.utils import create_file_data
from langgraph.store.memory import InMemoryStore

from fixtures import Link, build, names_in, skill
from nested_skills import SourceError
from nested_skills.hosts.deepagents import NestedSkillsMiddleware
from sandbox import Sandbox
from scripted_agents import ChatModel, Deep, Scripted

LINT = "api/.agents/skills/lint"
PROJECT = skill(".agents/skills/style") | skill(LINT, body="Run ruff.") | {f"{LINT}/run.py": "", "api/a.py": "x"}


def play(backend, *turns, files=None, is_async=False, ours=None, **options):
    """The last request."""
    script = Scripted(is_async)
    script.turns = list(turns)
    middleware = [ours or NestedSkillsMiddleware(backend)]
    agent = create_deep_agent(ChatModel(answer=script.answer), backend=backend, middleware=middleware, **options)
    given = {
        "messages": "Go on.",
        "files": {f"/{path}": create_file_data(text) for path, text in (files or {}).items()},
    }
    asyncio.run(agent.ainvoke(given)) if is_async else agent.invoke(given)
    return script.requests


@pytest.mark.parametrize("is_async", [False, True])
def test_a_state_backend(is_async):
    ours = NestedSkillsMiddleware(StateBackend())
    turns = [
        [("read_file", {"file_path": "/api/a.py"})],
        [("load_skill", {"name": "lint"})],
        [("write_file", {"file_path": f"/{LINT}/new.md", "content": ""})],
    ]
    last = play(StateBackend(), *turns, files=PROJECT, is_async=is_async, ours=ours)[-1]
    read, loaded, refused = last.results
    assert (names_in(last.system), names_in(read)) == (["style"], ["lint"])
    assert "Run ruff." in loaded
    assert f"<file>/{LINT}/run.py</file>" in loaded
    assert "needs the user's consent" in refused
    [other] = play(StateBackend(), files=skill(".agents/skills/other"), is_async=is_async, ours=ours)
    assert names_in(other.system) == ["other"]


@pytest.mark.parametrize("most_bytes", [10**9, 100], ids=["whole", "cut short"])
def test_a_sandbox(root, most_bytes):
    build(root / "project", PROJECT, skill("gen/.agents/skills/no"), {".gitignore": "gen/"})
    build(root, skill("library/shared"))
    sources = [f"{Sandbox.TOP}/library/", f"{Sandbox.TOP}/missing"]
    turns = [[("execute", {"command": "cat api/a.py gen/a.py"})], [("load_skill", {"name": "lint"})]]
    with pytest.warns(UserWarning, match=f"no skills are read from {Sandbox.TOP}/missing"):
        last = play(Sandbox(root, most_bytes), *turns, skills=sources)[-1]
    assert (names_in(last.system), names_in(last.results[0])) == (["style", "shared"], ["lint"])
    assert f"Base directory for this skill: {Sandbox.TOP}/project/{LINT}" in last.results[1]
    assert f"{LINT}/run.py</file>" in last.results[1] or most_bytes == 100


def test_a_sandboxs_linked_skills_are_found_and_its_dependencies_are_not(root):
    build(root / "project", skill("kept/x"), {".claude/skills/x": Link("../../kept/x"), ".claude/skills/y": Link("no")})
    build(root / "project", skill("node_modules/a/.agents/skills/no"), skill("plugins/[a]/skills/z"))
    ours = NestedSkillsMiddleware(Sandbox(root), skill_dirs=["plugins/[a]/*"], mode="all")
    assert names_in(play(Sandbox(root), ours=ours)[0].system) == ["x", "z"]


def test_a_sandbox_is_read_again_for_each_message_and_after_a_restart(root):
    build(root / "project", PROJECT)
    agent = Deep(root, backend=Sandbox(root), permissions={"lint": "ask"})
    agent.run([agent.load("api:lint")])
    agent.restart()
    assert "Run ruff." in agent.resume(True).results[0]
    build(root / "project", skill(".agents/skills/new", body="Fresh."))
    assert "Fresh." in agent.run([agent.load("new")])[-1].results[-1]


@pytest.mark.parametrize("kind", ["disk", "state", "state beside a disk"])
@pytest.mark.parametrize("given_to", ["the agent", "the middleware"])
def test_deepagents_own_sources_are_honoured(root, kind, given_to):
    files = PROJECT | skill("lib/a/x", "First.") | skill("lib/b/x", "Last.") | skill("lib/a/y")
    backend = FilesystemBackend(root) if kind != "state" else StateBackend()
    build(root, files if kind == "disk" else PROJECT)
    if kind == "state beside a disk":
        backend = CompositeBackend(backend, {"/lib/": StateBackend()})
        files = {path.removeprefix("lib/"): text for path, text in files.items() if path.startswith("lib/")}
    sources = {"skills": ["/lib/a/", ("/lib/b", "Label"), "/api/.agents/skills"]}
    options = sources if given_to == "the agent" else {"ours": NestedSkillsMiddleware(backend, **sources)}
    [request] = play(backend, files=files, **options)
    assert names_in(request.system) == ["style", "x", "y"]
    assert "- x: Last." in request.system


def test_a_subagent_has_its_own_sources(root):
    backend = FilesystemBackend(build(root, skill("main/x"), skill("sub/y")))
    helper = {"name": "helper", "description": "Helps.", "system_prompt": "Help.", "skills": ["/sub"]}
    helper["middleware"] = [NestedSkillsMiddleware(backend)]
    task = [("task", {"subagent_type": "helper", "description": "Go."})]
    first, second, _ = play(backend, task, skills=["/main"], subagents=[helper])
    assert (names_in(first.system)[-1:], names_in(second.system)) == (["x"], ["y"])


def stored(files, namespace):
    store = InMemoryStore()
    for path, text in files.items():
        store.put((namespace,), f"/{path}", create_file_data(text))
    return StoreBackend(store=store, namespace=lambda runtime: (namespace,))


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("library", ["store", "disk"])
@pytest.mark.parametrize("project", ["state", "store", "disk", "sandbox"])
def test_a_library_on_a_route_beside_the_project(root, project, library, is_async):
    shared = skill("shared") | {"shared/docs/notes.md": ""}
    build(root / "project", PROJECT)
    defaults = {"state": StateBackend(), "store": stored(PROJECT, "project")}
    defaults |= {"sandbox": Sandbox(root)} if project == "sandbox" else {}
    routed = stored(shared, "library") if library == "store" else FilesystemBackend(build(root / "library", shared))
    backend = CompositeBackend(defaults.get(project) or FilesystemBackend(root / "project"), {"/lib/": routed})
    touch = ("execute", {"command": "ls api"}) if project == "sandbox" else ("ls", {"path": "/api"})
    turns = [[touch], [("load_skill", {"name": "lint"})], [("load_skill", {"name": "shared"})]]
    last = play(backend, *turns, files=PROJECT, is_async=is_async, skills=["/lib/"])[-1]
    assert (sorted(names_in(last.system)[-2:]), names_in(last.results[0])) == (["shared", "style"], ["lint"])
    assert f"/{LINT}/run.py</file>" in last.results[1]
    assert "<file>/lib/shared/docs/notes.md</file>" in last.results[2]


@pytest.mark.parametrize("kind", [StoreBackend, type("Subclass", (StoreBackend,), {})])
def test_a_store_that_gives_short_pages(kind):
    class Store(InMemoryStore):
        def search(self, namespace, *, limit, **options):
            return super().search(namespace, limit=min(limit, 100), **options)

    store = Store()
    for number in range(150):
        for path, text in skill(f"/.agents/skills/s{number}").items():
            store.put(("all",), path, create_file_data(text))
    assert len(names_in(play(kind(store=store, namespace=lambda runtime: ("all",)))[0].system)) == 150


@pytest.mark.parametrize("kind", ["disk", "state"])
def test_a_mistyped_source_is_a_warning(root, kind):
    with pytest.warns(UserWarning, match="no skills are read from .*skils"):
        play(FilesystemBackend(root) if kind == "disk" else StateBackend(), files=PROJECT, skills=["/skils"])


@pytest.mark.parametrize(("first", "second"), [(["/a"], ["/b"]), (["/a"], None), (None, ["/b"])])
def test_one_agents_sources_never_reach_another(root, first, second):
    backend = FilesystemBackend(build(root, skill("a/x"), skill("b/y")))
    ours = NestedSkillsMiddleware(backend)
    helper = {"name": "helper", "description": "Helps.", "system_prompt": "Help.", "middleware": [ours]}
    play(backend, ours=ours, skills=first, subagents=[helper])
    with pytest.raises(ValueError, match="give each agent a middleware of its own"):
        play(backend, ours=ours, skills=second)
    with pytest.raises(ValueError, match="give each agent a middleware of its own"):
        play(backend, ours=ours, skills=first, subagents=[helper | {"skills": ["/b"]}])
    assert names_in(play(backend, ours=ours, skills=first)[0].system) == (["x"] if first else [])


def test_a_wrong_option_fails_at_once():
    with pytest.raises(TypeError, match="Did you mean max_depth"):
        NestedSkillsMiddleware(StateBackend(), max_dept=1)


def test_a_root_that_the_sandbox_lacks_is_an_error(root):
    backend = Sandbox(build(root, {"project/": ""}))
    assert names_in(play(backend)[0].system) == names_in(play(StateBackend())[0].system) == []
    with pytest.raises(SourceError, match="pass the project's path in it as mount"):
        play(backend, ours=NestedSkillsMiddleware(backend, mount=f"{Sandbox.TOP}/typo"))
