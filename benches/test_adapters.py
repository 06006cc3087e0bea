"""The MCP server, the deepagents middleware and the Pydantic AI capability, each in its real host."""

import os
from contextlib import ExitStack
from functools import partial
from itertools import count

import pytest
from anyio.from_thread import start_blocking_portal
from deepagents import create_deep_agent
from deepagents.backends import FilesystemBackend
from fixtures import COMMAND
from mcp import Client, StdioServerParameters
from scripted_agents import ChatModel, Deep, Pydantic

import nested_skills as ns
import trees
from nested_skills.hosts.deepagents.middleware import NestedSkillsMiddleware

pytestmark = pytest.mark.timeout(0)

SMALL = "the small tree"
THEIRS = "deepagents' own"
ANNOUNCEMENT = '<nested-skills scope="packages/api">\n43 skills'
# The generated trees have no root skills, so the pinned scope stands for the prompt once work has begun.
SETUPS = {"gated": {}, "one scope": {"pinned": ["packages/api"]}, "ungated": {"gate": False, "budget": 10**9}}


def race_the_trees(race, title, touch_in):
    large, small = (touch_in(trees.tree(name)) for name in ("large", "small"))
    outcome = race(f"{title}, large", large, {SMALL: small}).at_most(1.25, SMALL)
    assert all(ANNOUNCEMENT in text for text in outcome.results.values())


@pytest.mark.parametrize(("title", "kind"), [("deepagents", Deep), ("Pydantic AI", Pydantic)])
def test_touch_in_a_framework(race, title, kind):
    def touch_in(root):
        agent, conversations = kind(root, can_ask=False), count()
        file = next(path for path in sorted((root / "packages/api/src").rglob("*.ts")) if path.is_file())
        read = agent.read(file.relative_to(root).as_posix())
        return lambda: agent.run([read], conversation=str(next(conversations)))[-1].results[0]

    race_the_trees(race, f"{title} run with one read", touch_in)


def test_touch_over_mcp(race):
    with start_blocking_portal() as portal, ExitStack() as clients:

        def touch_in(root):
            ns.trust(root)
            server = StdioServerParameters(command=COMMAND, args=["mcp"], cwd=root, env=dict(os.environ))
            client = clients.enter_context(portal.wrap_async_context_manager(Client(server)))
            portal.call(client.list_tools)
            portal.call(client.list_prompts)
            call = partial(client.call_tool, "skills_for_paths", {"paths": ["packages/api/src/handler.ts"]})
            return lambda: portal.call(call).content[0].text

        race_the_trees(race, "MCP touch over stdio", touch_in)


@pytest.mark.parametrize("setup", SETUPS)
def test_first_request_against_deepagents(race, benchmark, tree, root, setup):
    """deepagents cannot find nested skills, so it is handed every container, off the clock. It lists a name once."""
    backend = FilesystemBackend(root)
    folders = {skill.path.parent.parent for skill in ns.discover(root).skills}
    containers = sorted(f"/{folder.relative_to(root).as_posix()}" for folder in folders)

    def first_request(**skills):
        requests = []
        agent = create_deep_agent(ChatModel(answer=lambda sent: requests.append(sent) or []), backend=backend, **skills)
        return lambda: agent.invoke({"messages": "Hello."}) and requests.pop().system

    ours = first_request(middleware=[NestedSkillsMiddleware(backend, **SETUPS[setup])])
    theirs = first_request(skills=containers)
    our_prompt, their_prompt = ours(), theirs()
    our_size = f"{our_prompt.count('<skill>'):,} skills in {len(our_prompt.encode()):,} B"
    their_size = f"{their_prompt.count('-> Read `'):,} in {len(their_prompt.encode()):,} B"
    benchmark.extra_info["system prompt"] = {"ours": our_size, "theirs": their_size}
    race(
        f"deepagents first request, {getattr(tree, 'name', tree)}, {setup} ({our_size}; theirs {their_size})",
        ours,
        # Beside the quick baseline, the slow ungated runs would be repeated a hundred times.
        {THEIRS: theirs} | ({} if setup == "ungated" else {"no skills at all": first_request()}),
    ).at_least(1, THEIRS)

    if tree in trees.SHAPES:
        nested = next(skill for skill in ns.discover(root).skills_in("packages/api") if skill.model_invocable)
        assert f"**{nested.name}**" in their_prompt
        assert ("/packages/api/" in our_prompt) == (setup != "gated")
