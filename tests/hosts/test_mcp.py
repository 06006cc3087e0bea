"""`nested-skills mcp` as a process, with the SDK's own client, in both generations of the protocol."""

import asyncio
import base64
import os
import re
import shutil
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types

import nested_skills as ns
from fixtures import COMMAND, Link, build, git, names_in, run, skill
from nested_skills.base.shells import quoted

pytestmark = pytest.mark.anyio

API, WEB = "packages/api/src/handler.ts", "packages/web/src/app.tsx"
MIGRATIONS = "packages/api/.claude/skills/db-migrations"
MIGRATION_FILES = "skill://files/packages%2Fapi%3Adb-migrations/"
USER_CONFIG = ".config/nested-skills/config.toml"
both_protocols = pytest.mark.parametrize("mode", ["legacy", "auto"])


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def root(root):
    shutil.copytree(Path(__file__).parents[2] / "examples/monorepo", root, dirs_exist_ok=True)
    git(root, "init", "--quiet")
    ns.trust(root)
    return root


@pytest.fixture
def serve(root, tmp_path):
    @asynccontextmanager
    async def connect(*arguments, cwd=root, **options):
        server = StdioServerParameters(command=COMMAND, args=["mcp", *arguments], cwd=cwd, env=dict(os.environ))
        with (tmp_path / "stderr").open("w") as log:
            async with Client(stdio_client(server, log), cache=None, **options) as client:
                yield client
        assert "Traceback" not in (tmp_path / "stderr").read_text()

    return connect


async def call(client, tool, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    (content,) = result.content
    assert result.is_error == fails, content.text
    return content.text


async def touch(client, *paths, **arguments):
    return await call(client, "skills_for_paths", paths=list(paths), **arguments)


async def load(client, name, fails=False):
    return await call(client, "load_skill", fails, name=name)


async def descriptions(client):
    return {tool.name: tool.description for tool in (await client.list_tools()).tools}


async def prompts(client):
    return sorted(prompt.name for prompt in (await client.list_prompts()).prompts)


def announced(text):
    return re.findall(r"(?m)^- (\S+): ", text)


@both_protocols
async def test_hidden_announced_loaded_and_announced_to_the_next_conversation(serve, root, mode):
    async with serve(mode=mode) as client:
        tools = await descriptions(client)
        assert announced(tools["load_skill"]) == ["house-style"]
        assert tools["skills_for_paths"].endswith("packages/api: 2\npackages/web: 2")
        assert "skills_for_paths" in client.instructions
        assert "db-migrations" not in await load(client, "db-migration", fails=True)

        first = await touch(client, WEB)
        assert announced(first) == ["components", "lint"]
        assert announced(await touch(client, str(root / API))) == ["db-migrations", "packages/api:lint"]
        assert "lint -w web" in await load(client, "lint")
        assert "lint -w api" in await load(client, "packages/api:lint")
        assert "only the user" in await load(client, "deploy", fails=True)

        assert await asyncio.gather(touch(client, WEB), touch(client, f"repo/{WEB}")) == [first, first]
        assert await descriptions(client) == tools
        assert await touch(client) in tools["load_skill"]


async def test_paths_and_arguments_of_every_kind(serve, root, home):
    async with serve("--root", str(root), cwd=home) as client:
        await descriptions(client)
        assert announced(await touch(client, "packages/web/not/yet.ts", "", "a\0b")) == ["components", "lint"]
        assert await touch(client, "README.md") == "No more skills cover these paths."
        assert f"is outside the root of this server, {root}" in await touch(client, str(home))
        assert "No more skills" in await touch(client, API, page=10**9)
        assert "paths" in await call(client, "skills_for_paths", fails=True, paths=7)
        assert "No skill is named" in await load(client, "a\0:b", fails=True)


@pytest.mark.parametrize("paths", [["big"], []], ids=["a scope", "the start"])
async def test_a_long_answer_comes_in_pages(serve, root, paths):
    names = [f"{'long' * 10}-{n:03}" for n in range(30)]
    skills = (skill(f"{'/'.join([*paths, '.agents'])}/skills/{name}") for name in names)
    build(root, *skills, {"nested-skills.toml": "budget=700"})
    async with serve() as client:
        await descriptions(client)
        pages = [await touch(client, *paths)]
        while f"page={len(pages) + 1}" in pages[-1]:
            pages.append(await touch(client, *paths, page=len(pages) + 1))
        assert len(pages) > 2
        assert [name for name in announced("\n".join(pages)) if name != "house-style"] == names
        assert await touch(client, *paths) == pages[0]


@both_protocols
async def test_the_instructions_hold_the_catalog_whole_and_a_client_that_shows_them_gets_it_once(serve, root, mode):
    names = [f"root-{n:03}" for n in range(120)]
    build(root, *(skill(f".agents/skills/{name}", "word " * 40) for name in names))
    async with serve(mode=mode, client_info=types.Implementation(name="claude-code", version="1")) as client:
        assert len(client.instructions) <= 4096
        assert len(client.instructions.splitlines()[0]) <= 250
        assert names_in(client.instructions) == ["house-style", *names]
        assert "root-" not in "".join((await descriptions(client)).values())


async def test_a_search_finds_only_what_the_model_may_load(serve):
    async with serve() as client:
        assert announced(await call(client, "search_skills", query="database migrations"))[0] == "db-migrations"
        assert "deploy" not in await call(client, "search_skills", query="deploy")


async def test_prompts_are_for_the_user(serve, root, home):
    build(home, {USER_CONFIG: '[permissions]\ncomponents = "deny"\ndb-migrations = "ask"'})
    async with serve() as client:
        names = ["create-skill", "db-migrations", "deploy", "house-style", "packages/api:lint", "packages/web:lint"]
        assert await prompts(client) == names
        await touch(client, WEB)
        assert await prompts(client) == names

        (message,) = (await client.get_prompt("deploy", {"request": "To staging."})).messages
        assert message.content.text.startswith('<skill_content name="deploy">')
        assert message.content.text.endswith("</skill_content>\n\nTo staging.")
        for name in ("components", "packages/web:components"):
            with pytest.raises(MCPError, match="No prompt is named"):
                await client.get_prompt(name)


async def test_resources_stay_in_their_folder(serve, root, home):
    build(home, {USER_CONFIG: '[permissions]\ncomponents = "deny"\nlint = "ask"', "private.txt": "private"})
    others = ["packages/web/.agents/skills/components", "packages/web/.agents/skills/lint"]
    build(
        root,
        {f"{folder}/notes.md": "private" for folder in [*others, "packages/api/.claude/skills/deploy"]},
        {".agents/skills/house-style/my notes.md": "\ufeffé\r\n", ".agents/skills/house-style/out": Link(str(home))},
        {f"{MIGRATIONS}/logo.png": b"\x89PNG\xff", f"{MIGRATIONS}/huge": b"x" * 5_000_000},
        {f"{MIGRATIONS}/out.txt": Link(str(home / "private.txt")), f"{MIGRATIONS}/sibling": Link("../deploy")},
        skill(f"{MIGRATIONS}/inner"),
    )
    async with serve() as client:
        await touch(client, API)
        (resource,) = (await client.list_resources()).resources
        assert (await client.read_resource(resource.uri)).contents[0].text == "é\n"
        assert (await load(client, "db-migrations")).endswith(MIGRATION_FILES)
        (logo,) = (await client.read_resource(MIGRATION_FILES + "logo.png")).contents
        assert (base64.b64decode(logo.blob), logo.mime_type) == (b"\x89PNG\xff", "image/png")
        with pytest.raises(MCPError, match="larger than"):
            await client.read_resource(MIGRATION_FILES + "huge")

        paths = ["out.txt", "sibling/notes.md", "../deploy/notes.md", "%2E%2E%2Fdeploy/notes.md", "inner/SKILL.md"]
        uris = [MIGRATION_FILES + path for path in [*paths, str(home / "private.txt"), "%00", ""]]
        uris += [f"skill://files/{name}/notes.md" for name in ("deploy", "components", "packages%2Fweb%3Alint", "no")]
        for uri in [*uris, (root / API).as_uri()]:
            with pytest.raises(MCPError, match=r"^No skill that the model may load has that file\.$"):
                await client.read_resource(uri)


@both_protocols
async def test_ask_elicits_each_time(serve, home, mode):
    build(home, {USER_CONFIG: '[permissions]\ndb-migrations = "ask"'})
    answers, questions = ["accept", "decline", "cancel"], []

    async def user(context, request):
        questions.append(request.message)
        action = answers.pop(0)
        return types.ElicitResult(action=action, content={} if action == "accept" else None)

    async with serve(mode=mode, elicitation_callback=user) as client:
        assert (await load(client, "db-migrations")).endswith("</skill_content>")
        assert "did not agree" in await load(client, "db-migrations", fails=True)
        assert "did not agree" in await load(client, "db-migrations", fails=True)
        assert "<skill_content" in await load(client, "lint")
        assert ["packages/api:db-migrations" in question for question in questions] == [True] * 3
        with pytest.raises(MCPError):
            await client.read_resource(MIGRATION_FILES + "template.sql")


@both_protocols
async def test_ask_is_refused_where_the_client_cannot_ask(serve, home, mode):
    build(home, {USER_CONFIG: '[permissions]\n"*" = "ask"'})
    async with serve(mode=mode) as client:
        refusal = await call(client, "load_skill", True, name="lint", answer={"action": "accept", "data": {}})
        assert f'"allow" under [permissions] in {home / USER_CONFIG}' in refusal


async def test_trust_and_configuration_are_read_for_each_request(serve, root, home, tmp_path):
    (home / ".config/nested-skills/trust.json").unlink()
    build(home, skill(".agents/skills/mine"))
    build(root, {"nested-skills.toml": "not toml"})
    async with serve() as client:
        tools = str(await descriptions(client))
        assert "mine" in tools
        assert not re.search("house-style|packages", tools)
        assert await prompts(client) == ["create-skill", "mine"]
        assert f"nested-skills trust {quoted(str(root))}" in await touch(client, API)
        assert await touch(client, API) == "No more skills cover these paths."
        await load(client, "house-style", fails=True)
        for request in (client.get_prompt("deploy"), client.read_resource(MIGRATION_FILES + "template.sql")):
            with pytest.raises(MCPError):
                await request
        assert (tmp_path / "stderr").read_text().count("nested-skills trust") == 1

        ns.trust(root)
        assert "nested-skills.toml:1: " in await touch(client, API, fails=True)
        with pytest.raises(MCPError, match="is not valid TOML"):
            await client.list_prompts()

        (root / "nested-skills.toml").unlink()
        answer = await touch(client, API)
        assert announced(answer) == ["db-migrations", "lint", "house-style", "mine"]


def test_what_stops_it_from_starting(root, tmp_path):
    older_sdk = build(tmp_path / "older", {"mcp/__init__.py": ""})
    result = run("mcp", cwd=root, env={"PYTHONPATH": str(older_sdk)})
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "pip install 'nested-skills[mcp]'" in result.stderr

    assert run("mcp", "--root", root / "none").returncode == 2
    build(root, {"nested-skills.toml": "gate = 3"})
    assert "gate must be true or false" in run("mcp", cwd=root).stderr


async def test_paths_may_be_left_out_or_be_file_urls(serve, root):
    async with serve() as client:
        assert "- house-style: " in await call(client, "skills_for_paths")
        assert announced(await touch(client, (root / WEB).as_uri())) == ["components", "lint"]
