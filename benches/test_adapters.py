"""The MCP server, the deepagents middleware and the Pydantic AI capability, each in its real host."""

import os
from contextlib import ExitStack
from functools import partial
from itertools import count

import pytest
from anyio.from_thread import start_blocking_portal
from deepagents import create_deep_agent
from deepagents.backends import FilesystemBackend
from fixtures import COMMAND, names_in
from mcp import Client, StdioServerParameters
from scripted_agents import ChatModel, Deep, Pydantic

import nested_skills as ns
import trees
from nested_skills.hosts.deepagents.middleware import NestedSkillsMiddleware
from race import SUBJECT

pytestmark = pytest.mark.timeout(0)

SMALL = "the small tree"
THEIRS = "deepagents' own"
ANNOUNCEMENT = '<nested-skills scope="packages/api">\n43 skills'


def race_the_trees(race, title, touch_in):
    large, small = (touch_in(trees.tree(name)) for name in ("large", "small"))
    outcome = race(f"{title}, large", large, {SMALL: small})
    assert all(ANNOUNCEMENT in text for text in outcome.results.values())
    return outcome


@pytest.mark.parametrize(("title", "kind"), [("deepagents", Deep), ("Pydantic AI", Pydantic)])
def test_touch_in_a_framework(race, title, kind):
    def touch_in(root):
        agent, conversations = kind(root, can_ask=False), count()
        file = next(path for path in sorted((root / "packages/api/src").rglob("*.ts")) if path.is_file())
        read = agent.read(file.relative_to(root).as_posix())
        return lambda: agent.run([read], conversation=str(next(conversations)))[-1].results[0]

    # A new conversation checks the whole tree once, for the scope table and a suggestion.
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

        race_the_trees(race, "MCP touch over stdio", touch_in).at_most(1.25, SMALL)


def test_first_request_against_deepagents(race, tree, root):
    """Both list every skill. deepagents cannot find nested ones, so it is handed each container, off the clock."""
    backend, skills = FilesystemBackend(root), ns.discover(root).skills
    containers = sorted({f"/{skill.path.parent.parent.relative_to(root).as_posix()}" for skill in skills})

    def first_request(**options):
        requests = []
        agent = create_deep_agent(
            ChatModel(answer=lambda sent: requests.append(sent) or []), backend=backend, **options
        )
        return lambda: agent.invoke({"messages": "Hello."}) and requests.pop().system

    ours = first_request(middleware=[NestedSkillsMiddleware(backend, gate=False, budget=10**9, suggest=False)])
    title = f"deepagents' first request with every skill, {getattr(tree, 'name', tree)}"
    outcome = race(title, ours, {THEIRS: first_request(skills=containers)}).at_least(2, THEIRS)
    if tree in trees.SHAPES:
        # It lists a name once, and we list each namesake too.
        listed = [skill for skill in skills if skill.model_invocable]
        assert len(names_in(outcome.results[SUBJECT])) >= len(listed)
        assert all(f"**{skill.name}**" in outcome.results[THEIRS] for skill in listed)
