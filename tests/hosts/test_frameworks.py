"""The deepagents middleware and the Pydantic AI capability, in real agents."""

import asyncio
import json
import re
import runpy
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

pytest.importorskip("deepagents")
pytest.importorskip("pydantic_ai")

from deepagents import create_deep_agent
from deepagents.backends import CompositeBackend, FilesystemBackend, LocalShellBackend, StateBackend
from deepagents.middleware.summarization import SummarizationMiddleware
from langchain.agents import middleware as langchain_middleware
from pydantic_ai import Agent
from pydantic_ai import messages as parts
from pydantic_ai.capabilities import AbstractCapability, CompactionResult, ProcessHistory
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from fixtures import Link, build, names_in, native, printing, skill
from nested_skills.hosts.deepagents.middleware import NestedSkillsMiddleware
from nested_skills.hosts.pydantic_ai import NestedSkills
from scripted_agents import ChatModel, Deep, Pydantic

EXAMPLES = Path(__file__).parents[2] / "examples"
API, WEB = "packages/api/src/handler.ts", "packages/web/src/app.tsx"
STYLE = ".agents/skills/house-style/SKILL.md"
MIGRATIONS = "packages/api/.claude/skills/db-migrations"


@pytest.fixture
def root(root):
    return shutil.copytree(EXAMPLES / "monorepo", root, dirs_exist_ok=True)


@pytest.fixture(params=[False, True], ids=["sync", "async"])
def is_async(request):
    return request.param


@pytest.fixture(params=[Deep, Pydantic])
def make(request, root, is_async):
    """The catalog grows, so that it shows what has been revealed."""
    return partial(request.param, root, is_async, stable_prompt=False)


def listed(request):
    return names_in(request.system)


def announced(request):
    """The scopes that each result announces."""
    return [re.findall('<nested-skills scope="(.*?)">', result) for result in request.results]


def test_hidden_then_announced_once_then_loaded(make, root):
    agent = make()
    first, *_, last = agent.run([agent.read(API)], [agent.read(API)], [agent.load("db-migrations")])
    assert first.system.startswith("Be brief.")
    assert listed(first) == ["house-style"]
    assert listed(agent.requests[1]) == listed(last) == ["house-style", "db-migrations", "lint"]
    assert announced(last) == [["packages/api"], [], []]
    assert (root / API).read_text().strip() in last.results[0]
    assert last.results[2].startswith('<skill_content name="db-migrations">')
    assert "deploy" not in str(agent.requests)


def test_parallel_reads_announce_once_and_siblings_keep_their_names(make):
    agent = make()
    reads = [agent.read(path) for path in (API, API, WEB, API, WEB)]
    last = agent.run(reads, [agent.load("lint"), agent.load("packages/web:lint")])[-1]
    assert announced(last)[:5] == [["packages/api"], [], ["packages/web"], [], []]
    assert "lint -w api" in last.results[5]
    assert "lint -w web" in last.results[6]


def test_conversations_are_apart_and_survive_a_restart(make):
    agent = make()
    agent.run([agent.read(WEB)])
    first, last = agent.run([agent.read(WEB)], conversation="second")
    assert (listed(first), announced(last)) == (["house-style"], [["packages/web"]])

    agent.restart()
    first, *_, last = agent.run([agent.read(WEB)], [agent.read(API)], [agent.load("lint")])
    assert listed(first) == ["house-style", "components", "lint"]
    assert announced(last) == [["packages/web"], [], ["packages/api"], []]
    assert "lint -w web" in last.results[-1]


@pytest.mark.parametrize("kind", [Deep, Pydantic])
def test_conversations_at_the_same_time(kind, root):
    agent = kind(root, can_ask=False, stable_prompt=False)
    agent.answer = lambda request: agent.requests.append(request) or ([] if request.results else [agent.read(API)])
    agent.restart()

    async def many():
        start = partial(agent.agent.run, "Go") if kind is Pydantic else partial(agent.agent.ainvoke, {"messages": "Go"})
        await asyncio.gather(*(start() for _ in range(5)))

    asyncio.run(many())
    seen = sorted((announced(request), len(listed(request))) for request in agent.requests)
    assert seen == [([], 1)] * 5 + [([["packages/api"]], 3)] * 5


def test_a_loaded_name_keeps_its_meaning(make):
    agent = make()
    last = agent.run([agent.load("lint")], [agent.read(API)], [agent.load("lint")])[-1]
    assert "- packages/api:lint: " in last.results[1]
    assert last.results[0] == last.results[2]


def test_a_wrong_call_is_an_answer_and_reveals_nothing(make):
    agent = make()
    calls = [agent.load("db-migration"), agent.load("deploy"), agent.read("packages/api/none.ts"), agent.load(7)]
    last = agent.run(calls)[-1]
    assert last.results[0] == 'No skill is named "db-migration".'
    assert "only the user can invoke it" in last.results[1]
    assert listed(last) == ["house-style"]


def test_stable_prompt(make):
    agent = make(stable_prompt=True)
    requests = agent.run([agent.read(API)], [agent.load("lint")]) + agent.run([agent.read(WEB)])
    assert len({request.system for request in requests}) == 1
    assert announced(requests[-1]) == [["packages/api"], [], ["packages/web"]]


def test_options_pass_through(make, root):
    assert len(listed(make(gate=False).run()[0])) == 5
    assert listed(make(pinned=["packages/web"], containers=[".claude/skills"]).run()[0]) == []
    agent = make(mode="inject")
    assert '<skill_content name="lint">' in agent.run([agent.read(API)])[-1].results[0]
    with pytest.raises(TypeError, match="Did you mean stable_prompt"):
        make(stable_promt=True)


def test_nothing_of_an_untrusted_project_is_shown(make):
    agent = make(trusted=False)
    last = agent.run([agent.read(API)], [agent.load("lint")])[-1]
    assert (last.system, announced(last)[0]) == ("Be brief.", [])
    assert last.results[1] == 'No skill is named "lint".'


def test_todays_options_hold_in_an_old_conversation(make):
    agent = make(trusted=lambda path: True)
    agent.run([agent.read(API)])
    agent.restart(permissions={"lint": "deny"})
    last = agent.run([agent.load("lint")])[-1]
    assert listed(last) == ["house-style", "db-migrations"]
    assert "permissions deny it" in last.results[-1]
    agent.restart()
    assert "lint" in listed(agent.run()[0])


def test_ask_with_a_callback(make):
    agent = make(permissions={"*": "ask"}, ask=lambda skill: asked.append(skill.id) or skill.name == "house-style")
    asked = []
    last = agent.run([agent.load("house-style")], [agent.load("components")])[-1]
    assert asked == ["house-style", "packages/web:components"]
    assert "<skill_content" in last.results[0]
    assert "the user did not agree" in last.results[1]


def test_ask_and_the_edit_guard_wait_for_approval(make, root):
    agent = make(permissions={"*": "ask"})
    style = (root / STYLE).read_text()
    calls = [agent.load("lint"), agent.load("components"), agent.write(STYLE), agent.write("nested-skills.toml")]
    agent.run([*calls, agent.write("packages/web/new.ts")])
    assert [reason.split()[2] for reason in agent.waiting] == ["loads", "loads", "changes", "changes"]
    assert not (root / "nested-skills.toml").exists()

    agent.restart()
    last = agent.resume(True, False, False, True)
    assert re.findall('<skill_content name="(.*)"', "".join(last.results)) == ["lint"]
    assert ["packages/web"] in announced(last)
    assert (root / STYLE).read_text() == style
    assert (root / "nested-skills.toml").read_text() == (root / "packages/web/new.ts").read_text() == "new"

    agent.run([agent.load("lint")])
    assert len(agent.waiting) == 1


def test_an_agent_that_cannot_ask_refuses(make, root):
    build(root, {"shortcut": Link(root / MIGRATIONS)})
    agent = make(can_ask=False, permissions={"lint": "ask"})
    last = agent.run([agent.load("lint"), agent.write("shortcut/new.sql")])[-1]
    assert ["this agent cannot ask" in result for result in last.results] == [True, True]
    assert not (root / "shortcut/new.sql").exists()


def test_without_the_edit_guard(make, root):
    agent = make(edit_guard=False)
    agent.run([agent.write(f"{MIGRATIONS}/new.sql")])
    assert (root / MIGRATIONS / "new.sql").exists()


@pytest.mark.parametrize("summariser", ["deepagents", "langchain"])
def test_deepagents_announces_again_after_a_summary(root, is_async, summariser):
    options = {"model": ChatModel(answer=lambda _: []), "trigger": ("messages", 7), "keep": ("messages", 2)}
    if summariser == "deepagents":
        middleware = SummarizationMiddleware(backend=FilesystemBackend(root.parent), **options)
    else:
        middleware = langchain_middleware.SummarizationMiddleware(**options)
    agent = Deep(root, is_async, middleware=[middleware], stable_prompt=True)
    *_, before, summarised, last = agent.run(*[[agent.read(API)]] * 4)
    assert (announced(before), listed(before)) == ([["packages/api"], []], ["house-style"])
    assert (len(summarised.results), listed(summarised)) == (1, ["house-style", "db-migrations", "lint"])
    assert sorted(announced(last)) == [[], ["packages/api"]]


def test_deepagents_announces_again_after_results_are_cleared(root):
    edit = langchain_middleware.ClearToolUsesEdit(trigger=1, keep=2)
    agent = Deep(root, middleware=[langchain_middleware.ContextEditingMiddleware(edits=[edit])])
    assert announced(agent.run(*[[agent.read(API)]] * 4)[-1]) == [[], [], [], ["packages/api"]]


def test_deepagents_carries_on_from_messages_alone(root):
    agent = Deep(root, can_ask=False)
    agent.run([agent.read(WEB)], [agent.read(API)])
    agent.turns = [[agent.read(API)], [agent.load("lint")]]
    agent.agent.invoke({"messages": [*agent.result["messages"], ("user", "More.")]})
    assert announced(agent.requests[-1]) == [["packages/web"], ["packages/api"], [], []]
    assert "lint -w web" in agent.requests[-1].results[-1]


@pytest.mark.parametrize("layout", ["virtual", "real", "default route", "mounted"])
def test_deepagents_paths_work_both_ways(root, layout):
    backend, prefix = {
        "virtual": (FilesystemBackend(root), ""),
        "real": (FilesystemBackend(root, virtual_mode=False), root.as_posix().removeprefix(root.drive)),
        "default route": (CompositeBackend(FilesystemBackend(root), {"/notes/": StateBackend()}), ""),
        "mounted": (CompositeBackend(StateBackend(), {"/code/": FilesystemBackend(root)}), "/code"),
    }[layout]
    agent = Deep(root, backend=backend)
    last = agent.run([("ls", {"path": f"{prefix}/packages/api"})], [agent.load("db-migrations")])[-1]
    assert announced(last)[0] == ["packages/api"]
    assert f"Base directory for this skill: {prefix}/{MIGRATIONS}\n" in last.results[1]

    (file,) = re.findall("<file>(.*)</file>", last.results[1])
    result = agent.run([("read_file", {"file_path": file})])[-1].results[-1]
    assert (root / MIGRATIONS / "template.sql").read_text().splitlines()[0] in result

    spellings = [f"{prefix}/{STYLE}", f"{prefix}/{STYLE}"[1:], f"{prefix}/{STYLE}".replace("/", "\\")]
    agent.run([("delete", {"file_path": path}) for path in spellings])
    assert agent.waiting == [agent.waiting[0]] * 3
    assert f" {prefix}/{STYLE}," in agent.waiting[0]


def test_deepagents_shell(root):
    (root / "packages/api/big.log").write_text("a line of a log that is too long to show\n" * 2300)
    agent = Deep(root, backend=LocalShellBackend(root))
    last = agent.run([("execute", {"command": printing("packages/api/big.log")})])[-1]
    assert "large_tool_results" in last.results[0]
    assert announced(last) == [["packages/api"]]
    agent.run([("execute", {"command": f"echo x >> {STYLE}"}), ("execute", {"command": "nested-skills new x"})])
    assert len(agent.waiting) == 2


def test_deepagents_subagent_has_its_own_skills_and_the_guard(root, is_async):
    agent = Deep(root, is_async, stable_prompt=False)
    task = "task", {"description": "Look.", "subagent_type": "general-purpose"}
    *_, started, touched = agent.run([agent.read(API)], [task], [agent.read(WEB)], [agent.write(STYLE)])
    assert (listed(started), announced(touched)) == (["house-style"], [["packages/web"]])
    assert len(agent.waiting) == 1
    assert listed(agent.resume(False)) == ["house-style", "db-migrations", "lint"]
    assert (root / STYLE).read_text() != "new"


def test_deepagents_does_not_ask_about_a_call_that_was_rejected(root):
    agent = Deep(root)
    model, middleware = ChatModel(answer=agent.answer), [NestedSkillsMiddleware(root)]
    agent.agent = create_deep_agent(
        model, backend=agent.backend, middleware=middleware, checkpointer=agent.store, interrupt_on={"write_file": True}
    )
    agent.run([agent.write(STYLE)])
    assert len(agent.resume(False).results) == 1
    assert agent.waiting == []


class Summarise(AbstractCapability):
    async def before_model_request(self, ctx, request_context):
        if ctx.run_step == 4:
            ctx.request_compaction()
        return request_context

    async def compact_history(self, ctx, request):
        part = parts.CompactionPart("The agent read some files.")
        kept = [parts.ModelRequest([part]), *request.messages[-2:]]
        return CompactionResult(messages=kept, part=part, handler="scripted")


def keep_the_end(messages):
    return [messages[0], *messages[-2:]] if len(messages) >= 7 else messages


@pytest.mark.parametrize("shortener", [Summarise(), ProcessHistory(keep_the_end)], ids=["compaction", "processor"])
def test_pydantic_announces_again_after_the_history_is_shortened(root, is_async, shortener):
    agent = Pydantic(root, is_async, capabilities=[shortener], stable_prompt=True)
    *_, before, shortened = agent.run([agent.read(WEB)], [agent.read(API)], [agent.read(API)])
    assert (announced(before), len(shortened.results)) == ([["packages/web"], ["packages/api"]], 1)
    agent.restart()
    first, last = agent.run([agent.read(API)])
    assert listed(first) == ["house-style", "db-migrations", "packages/api:lint", "components", "lint"]
    assert announced(last).count(["packages/api"]) == 1


@pytest.mark.parametrize("metadata", [None, {"nested_skills": "damaged"}, {"nested_skills": {"session": {}}}])
def test_pydantic_carries_on_from_messages_alone(root, metadata):
    agent = Pydantic(root, stable_prompt=False)
    agent.run([agent.read(WEB)])
    agent.store["first"] = json.dumps([old | {"metadata": metadata} for old in json.loads(agent.store["first"])])
    first, last = agent.run([agent.read(WEB)])
    assert (listed(first), announced(last)) == (["house-style", "components", "lint"], [["packages/web"], []])


def test_pydantic_history_cannot_change_the_options(root):
    agent = Pydantic(root, permissions={"lint": "deny"})
    agent.run()
    history = json.loads(agent.store["first"])
    history[0]["metadata"]["nested_skills"]["session"]["options"] = {"gate": False, "permissions": []}
    agent.store["first"] = json.dumps(history)
    assert listed(agent.run()[0]) == ["house-style"]


def test_pydantic_streams_and_leaves_no_old_catalog_behind(root):
    instructions = []

    async def stream(messages, info):
        instructions.append(info.instructions)
        yield {0: DeltaToolCall("view", json.dumps({"path": API}))} if len(instructions) % 2 else "done"

    def view(path: str) -> str:
        return "text"

    async def run(history, **options):
        agent = Agent(FunctionModel(stream_function=stream), tools=[view], capabilities=[NestedSkills(root, **options)])
        async with agent.run_stream("Go.", message_history=history) as result:
            await result.get_output()
        return result.all_messages()

    history = asyncio.run(run(None, stable_prompt=False))
    history = asyncio.run(run(history, stable_prompt=False))
    history = asyncio.run(run(history, trusted=False))
    assert str(history).count("<nested-skills scope") == 1
    assert sum(bool(message.metadata) for message in history) == 3
    assert ["db-migrations" in str(text) for text in instructions] == [False, True, True, True, False, False]


def test_pydantic_keeps_results_that_are_not_text(root):
    def view(path: str) -> dict:
        return {"lines": 1}

    def ls(path: str) -> list[str]:
        return ["app.tsx"]

    agent = Pydantic(root, tools=[view, ls])
    calls = [("view", {"path": API}), ("ls", {"path": "packages/web"})]
    viewed, listing, *again = map(json.loads, agent.run(calls, calls)[-1].results)
    assert (viewed[0], listing[0], again) == ({"lines": 1}, "app.tsx", [{"lines": 1}, ["app.tsx"]])
    assert "- db-migrations: " in viewed[1]
    assert "- components: " in listing[1]


def test_a_skill_that_is_added_in_mid_conversation(make, root):
    agent = make()
    agent.run([agent.read(API)])
    build(root, skill("packages/api/.agents/skills/fresh"))
    assert "- fresh: " in agent.run([agent.read(API)])[-1].results[-1]


def test_the_example_loop(root):
    turns = [
        [("1", "shell", {"command": printing(API)}), ("2", "shell", {"command": printing(API)})],
        [("3", "shell", {"command": f"rm {STYLE}"})],
        [("4", "load_skill", {"name": "db-migrations"}), ("5", "load_skill", {"name": "deploy"})],
        [],
    ]
    results, questions = [], []

    def chat(system, tools, messages):
        assert "house-style" in system
        results[:] = [message["content"] for message in messages if message["role"] == "tool"]
        return "done", turns.pop(0)

    def shell(command):
        return subprocess.check_output(command, shell=True, cwd=root, text=True)

    run = runpy.run_path(str(EXAMPLES / "agent_loop.py"))["run"]
    assert run(chat, {"shell": shell}, root, "Add a column.", questions.append) == "done"
    assert ["<nested-skills" in result for result in results[:2]] == [True, False]
    assert [result[:14] for result in results[2:]] == ["Not run. This ", "<skill_content", "Not run. The s"]
    assert (len(questions), (root / STYLE).exists()) == (1, True)


@pytest.mark.parametrize("name", ["lint", "packages/web:lint"])
def test_a_name_that_a_load_shows_is_not_taken_by_a_touch_of_the_same_turn(make, name):
    agent = make()
    read, loaded, again = agent.run([agent.read(API), agent.load(name)], [agent.load("lint")])[-1].results
    assert loaded.startswith('<skill_content name="lint">')
    assert "lint -w web" in loaded
    assert "- packages/api:lint: " in read
    assert again == loaded


def test_siblings_loaded_in_one_turn_get_a_name_each(make):
    agent = make()
    loads = [agent.load("packages/web:lint"), agent.load("packages/api:lint")]
    *both, again = agent.run(loads, [agent.load("lint")])[-1].results
    assert [text for text in both if text.startswith('<skill_content name="lint">')] == [again]


class HideResults(AbstractCapability):
    """Leaves the history whole, and sends the model only the latest results."""

    async def before_model_request(self, ctx, request_context):
        request_context.messages = keep_the_end(request_context.messages)
        return request_context


@pytest.mark.parametrize("trimmer", [HideResults(), ProcessHistory(keep_the_end)], ids=["request", "history"])
def test_pydantic_notices_a_trimmer_that_is_listed_after_it(root, trimmer):
    agent = Pydantic(root, after=[trimmer], stable_prompt=True)
    requests = agent.run([agent.read(API)], [agent.read(STYLE)], [agent.read(STYLE)])
    agent.restart()
    for request in requests[1:] + agent.run():
        assert "db-migrations" in request.system + "".join(request.results)


def test_without_a_catalog_a_scope_is_still_announced_once(make):
    agent = make(has_catalog=False)
    results = agent.run(*[[agent.read(API)]] * 4)[-1].results
    assert ["db-migrations" in result for result in results] == [True, False, False, False]


def test_the_disk_is_read_off_the_event_loop(make, is_async):
    def trusted(path):
        with pytest.raises(RuntimeError, match="no running event loop"):
            asyncio.get_running_loop()
        return not asked.append(path)

    asked = []
    agent = make(trusted=trusted)
    agent.run([agent.read(API)], [agent.load("lint")])
    assert any(native("packages/api") in path for path in asked)


def test_options_are_read_once_and_tell_adapters_apart(make, root):
    agent = make(pinned=(scope for scope in ["packages/web"]))
    assert "components" in listed(agent.run()[0]) + listed(agent.run(conversation="second")[0])
    assert listed(agent.requests[0]) == listed(agent.requests[1])
    for adapter in (NestedSkills, NestedSkillsMiddleware):
        assert adapter(root) != adapter(root, gate=False)


def test_deepagents_mount_holds_for_the_shell(root):
    agent = Deep(root, backend=LocalShellBackend(root))
    model, middleware = ChatModel(answer=agent.answer), [NestedSkillsMiddleware(root, mount="/mnt")]
    agent.agent = create_deep_agent(model, backend=agent.backend, middleware=middleware)
    calls = [("execute", {"command": f"cd /mnt && cat {API}; true"}), ("execute", {"command": f"rm /mnt/{STYLE}"})]
    read, refused = agent.run(calls[:1], calls[1:])[-1].results
    assert "db-migrations" in read
    assert f"changes /mnt/{STYLE}," in refused


def test_a_search_finds_a_hidden_skill_which_then_loads(make):
    agent = make()
    searches = [("search_skills", {"query": query}) for query in ("database migrations", "deploy")]
    _, found, loaded = agent.run(searches, [agent.load("db-migrations")])
    assert names_in(found.results[0])[0] == "db-migrations"
    assert "deploy" not in found.results[1]
    assert loaded.results[-1].startswith("<skill_content")


def test_each_happening_gives_one_event(make, root):
    build(root, skill("billing/.agents/skills/refunds", "Refund a payment to a customer."), skill(".agents/skills/no"))
    events = []
    agent = make(on_event=events.append, permissions={"no": "deny", "lint": "ask"})
    agent.message = "refund this customer's payment"
    agent.run(
        [agent.read(API), agent.read(API)],
        [agent.load("db-migrations"), agent.load("no"), agent.read(STYLE)],
        [agent.read(".agents/skills/no/SKILL.md")],
        [agent.load("lint")],
    )
    agent.restart()
    agent.resume(True)
    agent.run([agent.read(API)])
    recorded = json.loads(json.dumps([event.to_json() for event in events]))
    assert sorted((event["kind"], event["skill"]) for event in recorded) == [
        ("announced", "packages/api:db-migrations"),
        ("announced", "packages/api:lint"),
        ("loaded", "house-style"),
        ("loaded", "packages/api:db-migrations"),
        ("loaded", "packages/api:lint"),
        ("refused", "no"),
        ("refused", "no"),
        ("suggested", "billing:refunds"),
    ]


def test_each_arm_of_an_experiment_takes_one_option(make, root):
    build(root, *(skill(f"big/.agents/skills/s{number}", "word " * 200) for number in range(80)))
    none, everything = make(permissions={"*": "deny"}), make(mode="all")
    first, last = none.run([none.read(API)])
    assert (first.system.strip(), announced(last)) == ("Be brief.", [[]])
    first, last = everything.run([everything.read(API)])
    assert (len(listed(first)), first.system.count("word"), announced(last)) == (85, 80 * 200, [[]])


def test_the_example_experiment():
    output = subprocess.check_output([sys.executable, EXAMPLES / "experiment.py"], text=True)
    rows = re.findall(r"(?m)^(.+?) +([\d,]+) tokens, loaded: (.*)", output)
    both = "packages/api:db-migrations, packages/web:components"
    assert [(arm, loads) for arm, _, loads in rows] == [("no skills", "nothing"), ("all listed", both), ("gated", both)]
    none, everything, _ = (int(tokens.replace(",", "")) for _, tokens, _ in rows)
    assert 0 < none < everything
