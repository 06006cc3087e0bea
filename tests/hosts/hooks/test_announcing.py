"""What `nested-skills hook` announces, and what it remembers."""

import json
import os
import subprocess
import sys
from binascii import crc32
from concurrent.futures import ThreadPoolExecutor

import pytest

import nested_skills as ns
from fixtures import Link, build, git, native, repository, run, skill
from hook_events import HOSTS, Conversation, Reply, tool
from nested_skills.base.shells import quoted

every_host = pytest.mark.parametrize("host", HOSTS)
STATE = ".local/state/nested-skills/hooks"


@pytest.fixture(autouse=True)
def project(root, monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    git(root, "init", "--quiet")
    build(
        root,
        skill(".github/skills/style"),
        skill("api/.agents/skills/migrate", "Writes migrations."),
        skill("web/.agents/skills/widgets"),
        {"api/a.ts": "", "web/a.ts": "", "top.md": ""},
    )
    ns.trust(root)


def started(host, root, **fields):
    conversation = Conversation(host, root, **fields)
    conversation.start()
    return conversation


def crowd(root, scope, count=60):
    build(root, *(skill(f"{scope}/.github/skills/s{number}", "Ünï " * 70 + "x") for number in range(count)))
    return {f"s{number}" for number in range(count)}


@every_host
def test_a_skill_is_hidden_then_announced_once_with_its_path(root, host):
    talk = Conversation(host, root)
    assert talk.start().names == ["style"]
    assert talk.before(talk.read("api/a.ts")).json == {}
    news = talk.touch("api/a.ts")
    assert native(f"Each is in {root}/api/.agents/skills/NAME/SKILL.md\n- migrate: Writes migrations.") in news.context
    assert news.message == "1 skill loaded · api: migrate"
    assert talk.touch("api/a.ts").json == {}
    assert Conversation(host, root, "another").touch("api/a.ts").names == ["migrate", "style"]


@pytest.mark.parametrize(
    ("host", "at_root", "in_api"),
    [
        ("codex", "claude gemini style", "claude gemini style"),
        ("gemini", "claude codex grouped style", "agents claude codex gemini grouped linked style"),
        (
            "claude",
            "agents codex everywhere gemini grouped style",
            "agents codex everywhere gemini grouped migrate style",
        ),
    ],
)
def test_the_start_announces_only_what_the_host_does_not_list(root, home, host, at_root, in_api):
    build(root, *(skill(f".{name}/skills/{name}") for name in ("agents", "claude", "codex", "gemini")))
    build(root, skill(".agents/skills/group/grouped"), skill(".agents/skills/linked"))
    build(root, {".claude/skills/linked": Link("../../.agents/skills/linked")})
    build(home, skill(".agents/skills/everywhere"))
    assert sorted(Conversation(host, root).start().names) == at_root.split()
    assert sorted(Conversation(host, root / "api", "two").start().names) == in_api.split()


def test_pinned_scopes_are_announced_at_the_start(root):
    build(root, {"nested-skills.toml": 'pinned = ["web"]'})
    assert Conversation("codex", root).start().names == ["style", "widgets"]


def test_claude_is_told_of_its_own_nested_container_only_where_it_would_not_tell_itself(root):
    build(root, skill("api/.claude/skills/own"))
    talk = started("claude", root)
    assert talk.touch("api/a.ts").names == ["migrate"]
    assert talk.after(talk.shell("cat api/a.ts")).names == []
    talk = started("claude", root, identity="two")
    assert talk.send("PostToolUseFailure", **talk.shell("grep none api/a.ts")).names == ["migrate", "own"]


def test_a_working_directory_is_not_taken_for_the_start(root):
    build(root, skill("api/clone/.agents/skills/inner"), repository("api/clone"))
    ns.trust(root / "api/clone")
    codex = started("codex", root)
    assert codex.after(codex.shell("ls"), cwd=root / "api/clone").names == ["inner", "migrate"]
    claude = started("claude", root)
    assert claude.after(claude.shell("cd web && cat a.ts"), cwd=root / "web").names == ["widgets"]


def test_a_linked_worktree_has_its_own_skills(root):
    git(root, "add", ".")
    git(root, "commit", "--quiet", "-m", "all")
    git(root, "worktree", "add", "--quiet", worktree := root / ".claude/worktrees/one")
    news = started("claude", root).touch(worktree / "api/a.ts", cwd=worktree)
    assert native(f"{worktree}/api/.agents/skills/NAME/SKILL.md") in news.context


@every_host
def test_a_path_in_a_prompt_is_a_touch(root, host):
    assert started(host, root).prompt("look at @api/a.ts, please").names == ["migrate"]


@pytest.mark.parametrize("host", ["codex", "claude"])
def test_compaction_starts_again_and_resume_does_not(root, host):
    talk = started(host, root)
    talk.touch("api/a.ts")
    assert talk.start("resume").json == talk.touch("api/a.ts").json == {}
    with ThreadPoolExecutor() as pool:
        replies = sorted(reply.names for reply in pool.map(talk.start, ["compact"] * 2))
    assert replies == [[], ["style", "migrate"]], "a second installed hook gets the same event"
    assert talk.touch("api/a.ts").names == ["migrate"]
    assert talk.start("compact").names == ["style", "migrate"]


def test_gemini_is_told_again_what_a_resume_drops(root):
    talk = started("gemini", root)
    talk.touch("api/a.ts")
    talk.prompt("@web/a.ts")
    assert talk.start("resume").names == ["style", "widgets"]
    assert talk.touch("api/a.ts").names == []


def test_gemini_starts_again_after_a_manual_compression_only(root):
    talk = started("gemini", root)
    talk.touch("api/a.ts")
    assert talk.send("PreCompress", trigger="auto").json == talk.touch("api/a.ts").json == {}
    assert talk.send("PreCompress", trigger="manual").json == {}
    assert talk.prompt("go on").names == ["style", "migrate"]
    assert talk.touch("api/a.ts").names == ["migrate"]


@pytest.mark.parametrize("host", ["codex", "claude"])
def test_a_subagent_has_its_own_state(root, host):
    talk = started(host, root)
    talk.touch("api/a.ts")
    assert talk.send("SubagentStart", agent_id="sub").names == ["style"]
    assert talk.after(talk.shell("cat api/a.ts web/a.ts"), agent_id="sub").names == ["migrate", "widgets"]
    assert talk.after(talk.shell("cat api/a.ts web/a.ts")).names == ["widgets"]


def test_a_gemini_subagent_is_known_by_the_call_around_it(root):
    talk, invoke = started("gemini", root), tool("invoke_agent", prompt="x")
    for _ in range(2):
        talk.before(invoke)
        assert talk.touch("api/a.ts").names == ["migrate", "style"]
        assert talk.after(invoke).json == {}
    talk.before(invoke)
    talk.prompt("never mind")
    assert talk.touch("api/a.ts").names == ["migrate"]


@every_host
def test_the_rest_of_a_scope_comes_with_its_next_touches(root, host):
    expected, talk = crowd(root, "api") | {"migrate"}, started(host, root)
    replies = [talk.touch("api/a.ts")]
    assert talk.touch("top.md").json == {}
    replies += [talk.touch("api/a.ts") for _ in range(5)]
    assert 5_000 < max(len(reply.context.encode()) for reply in replies) <= 10_000
    assert sorted(name for reply in replies for name in reply.names) == sorted(expected)


@every_host
def test_a_crowded_root_gets_one_message_with_every_name(root, host):
    expected, talk = crowd(root, ".") | {"style"}, Conversation(host, root)
    opening = talk.start()
    assert (set(opening.names), len(opening.context.encode()) <= 10_000) == (expected, True)
    assert talk.touch("top.md").json == talk.prompt("go on").json == {}


@pytest.mark.parametrize("response", [{"error": {"type": "file_not_found"}}, {"llmContent": "x" * 70_000}])
def test_gemini_is_told_later_when_a_result_would_lose_the_context(root, response):
    talk = started("gemini", root)
    assert talk.touch("api/a.ts", tool_response=response).json == {}
    assert talk.touch("top.md").names == ["migrate"]


def test_gemini_is_told_how_to_read_a_skill_that_git_ignores(root):
    build(root, {"api/.gitignore": ".agents/\n"})
    talk = started("gemini", root)
    assert "shell" in talk.touch("api/a.ts").context
    assert "shell" not in talk.touch("web/a.ts").context


def test_parallel_hooks_announce_each_skill_once(root):
    talk = Conversation("codex", root)
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(talk.touch, ["api/a.ts", "web/a.ts"] * 8))
    assert sorted(name for reply in replies for name in reply.names) == ["migrate", "style", "widgets"]


def test_an_untrusted_project_is_silent_and_the_user_is_told_once(tmp_path, home):
    root = build(tmp_path / "other", skill("api/.agents/skills/secret"), {"api/a.ts": "", "nested-skills.toml": "bad"})
    build(home, skill(".agents/skills/everywhere"))
    talk = Conversation("claude", root)
    assert talk.start().names == ["everywhere"]
    assert talk.touch("api/a.ts").json == {
        "systemMessage": "Skills are off in an untrusted folder. To turn them on: "
        f"nested-skills trust {quoted(str(root))}"
    }
    assert talk.touch("api/a.ts").json == talk.prompt("@secret").json == {}
    ns.trust(root)
    (root / "nested-skills.toml").unlink()
    assert talk.touch("api/a.ts").names == ["secret"]


def test_a_wrong_configuration_announces_nothing_and_is_reported_once(root):
    build(root, {"nested-skills.toml": "budgit = 1"})
    talk = Conversation("codex", root)
    reply = talk.start()
    assert (reply.context, "budgit is not an option" in reply.message) == ("", True)
    assert talk.touch("api/a.ts").json == {}


def test_state_is_private_versioned_and_stays_in_its_folder(root, home):
    talk = started("codex", root, identity="../../x\0")
    talk.touch("api/a.ts", agent_id="/" * 5000)
    (folder,) = (home / STATE).iterdir()
    assert os.name == "nt" or {
        path.stat().st_mode & 0o077 for path in [home / STATE, folder, *folder.glob("*.json")]
    } == {0}
    assert [json.loads(path.read_text())["version"] for path in folder.glob("*.json")] == [2, 2, 2]


@pytest.mark.parametrize("damage", ["", "[]", '{"version": 1}', None])
def test_damaged_or_newer_state_is_forgotten(root, home, damage):
    talk = started("codex", root)
    for path in (home / STATE).glob("*/*.json"):
        path.write_text(path.read_text().replace('"version": 2', '"version": 3') if damage is None else damage)
    assert talk.touch("api/a.ts").names == ["migrate", "style"]


def test_old_state_expires_and_is_removed(root, home):
    old, resumed = started("codex", root, identity="old"), started("codex", root, identity="resumed")
    for path in (home / STATE).rglob("*"):
        os.utime(path, (0, 0))
    assert resumed.touch("top.md").names == ["style"]
    started("codex", root, identity="new")
    assert sorted(path.name for path in (home / STATE).iterdir()) == ["codex-new", "codex-resumed"]
    assert old.touch("top.md").names == ["style"]


def test_a_state_folder_that_cannot_be_made_is_reported_and_the_guard_holds(root, home):
    build(home, {".local": "a file"})
    result = run("hook", "codex", input='{"hook_event_name": "SessionStart"}', cwd=root)
    assert (result.returncode, ".local" in json.loads(result.stdout)["systemMessage"]) == (0, True)
    talk = Conversation("codex", root)
    assert talk.before(talk.write(".agents/skills/x/SKILL.md")).decision == "deny"


@pytest.mark.parametrize(
    ("words", "text"),
    [
        *[
            (words, "{}")
            for words in (["hook"], ["hook", "vim"], ["hook", "codex", "-x"], ["--root", ".", "hook", "x"])
        ],
        *[(["hook", "claude"], text) for text in ("", "{", "[]", "[" * 100_000)],
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_wrong_call_says_so_and_exits_0(root, words, text):
    result = run(*words, input=text, cwd=root)
    assert (result.returncode, result.stdout) == (0, "")
    assert result.stderr.startswith("nested-skills hook: ")


@every_host
def test_fields_of_the_wrong_type_are_harmless(root, host):
    talk = started(host, root)
    odd = {"tool_name": 1, "tool_input": [None], "agent_id": {}, "tool_response": 2, "transcript_path": "\0"}
    assert talk.before(odd).json == talk.after(odd).json == talk.prompt(None).json == talk.send("Stop").json == {}


def test_a_chosen_root_is_obeyed(root):
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(root / "api")})
    assert Reply(run("hook", "claude", "--root", root / "api", input=event)).names == ["migrate"]


@every_host
def test_a_tool_call_walks_no_tree_and_no_hook_imports_anything_slow(root, tmp_path, host, monkeypatch):
    monkeypatch.setenv("NESTED_SKILLS_LOG", str(log := tmp_path / "log"))
    talk, gemini = Conversation(host, root), host == "gemini"
    for event in [
        {"hook_event_name": "SessionStart"},
        {"hook_event_name": "BeforeAgent" if gemini else "UserPromptSubmit", "prompt": "/none @api/a.ts"},
        {"hook_event_name": "BeforeTool" if gemini else "PreToolUse", **talk.shell("cat web/.agents/*/*/* > x")},
        {"hook_event_name": "AfterTool" if gemini else "PostToolUse", **talk.shell("cat api/a.ts")},
    ]:
        program = f"import sys; from nested_skills.cli import main; main(['hook', {host!r}]); print(*sys.modules)"
        result = subprocess.run(
            [sys.executable, "-c", program], input=json.dumps(talk.fields | event), capture_output=True, text=True
        )
        assert result.stderr == ""
        slow = {"argparse", "dataclasses", "filelock", "logging", "pathlib", "tempfile", "typing"}
        assert not slow & set(result.stdout.splitlines()[-1].split())
        assert (
            event["hook_event_name"] in ("SessionStart", "BeforeAgent", "UserPromptSubmit")
            or "walked" not in log.read_text()
        )
        log.write_text("")


def test_a_guessed_start_is_not_remembered(root, home):
    build(root, repository("clone"))
    for number, elsewhere in enumerate([home, root / "clone"]):
        talk = Conversation("codex", root, str(number))
        talk.after(talk.shell("ls"), cwd=elsewhere)
        assert "migrate" in talk.touch("api/a.ts").names


def test_state_of_version_1_opens(root, home):
    checksums = {"style": crc32(b"Does a thing."), "api:migrate": crc32(b"Writes migrations.")}
    conversation = {
        "names": {"style": "style", "migrate": "api:migrate"},
        "revealed": [["style", "style"], ["api:migrate", "migrate"]],
        "touched": ["api"],
        "told": checksums,
        "frozen": None,
        "scope_table": None,
    }
    session = {"version": 1, "root": str(root), "discovery": {}, "options": {}, "conversation": conversation}
    agent = {"version": 1, "session": session, "owed": [], "lasting": {}, "transcript_read": -1, "last_event": []}
    shared = {"version": 1, "directory": str(root), "invoked": [], "allows_changes": True, "scopes": [".", "api"]}
    shared |= {"notices": [], "subagents_started": 0, "subagents_running": 0}
    files = {"conversation.json": shared, f"agent-{crc32(ascii(str(root)).encode()):08x}-.json": agent}
    build(home / STATE / "codex-one", {name: json.dumps(data) for name, data in files.items()})
    talk = Conversation("codex", root)
    assert (talk.touch("api/a.ts").names, talk.touch("web/a.ts").names) == ([], ["widgets"])
    assert talk.before(talk.write("api/.agents/skills/migrate/SKILL.md")).decision is None


def test_only_a_failed_call_for_a_skill_that_may_be_loaded_is_pointed_to_its_file(root):
    build(root, skill("api/.agents/skills/deploy", extra="disable-model-invocation: true\n"))
    talk = started("claude", root)

    def batch(name, response):
        call = {"tool_name": "Skill", "tool_input": {"skill": name}, "tool_response": response}
        return talk.send("PostToolBatch", tool_calls=[7, {"tool_name": "Skill"}, call]).context

    assert batch("migrate", "Unknown skill: migrate").endswith(str(root / "api/.agents/skills/migrate/SKILL.md"))
    assert not batch("migrate", "Launching skill: migrate")
    assert not batch("deploy", "Unknown skill: deploy")


@pytest.mark.parametrize(("count", "is_told"), [(3, False), (101, True)])
def test_a_host_that_may_cut_its_own_list_is_given_only_the_way_to_search(tmp_path, count, is_told):
    root = tmp_path / "flat"
    build(root, repository(), *(skill(f".agents/skills/s{number}") for number in range(count)))
    ns.trust(root)
    context = Conversation("codex", root).start().context
    assert (context.startswith("To find a skill by topic"), "\n" in context) == (is_told, False)
