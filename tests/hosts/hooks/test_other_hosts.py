"""Copilot's dialect, hosts that run Claude Code's hooks, and hooks that are installed twice."""

import json
import os
import subprocess
import sys

import pytest

import nested_skills as ns
from fixtures import COMMAND, build, run, skill
from hook_events import Conversation, Reply, tool
from host_shells import start_with
from nested_skills.hosts.hooks import hook_host

LINT = "api/.claude/skills/lint/SKILL.md"


@pytest.fixture(autouse=True)
def project(root):
    ns.trust(build(root, skill("api/.claude/skills/lint"), {"api/a.py": ""}))


def after_a_read(root, **fields):
    event = {"hook_event_name": "PostToolUse", "session_id": "s", "cwd": str(root)}
    return json.dumps(event | tool("Read", path="api/a.py") | fields)


def test_copilot_is_recognised_in_claudes_hook_but_claude_in_its_shell_is_not(root):
    options = {"cwd": root, "env": {"COPILOT_CLI": "1"}}
    # Claude Code announces this container itself.
    assert run("hook", "claude", input=after_a_read(root, transcript_path="t"), **options).stdout == ""
    printed = run("hook", "claude", input=after_a_read(root, timestamp="now"), **options).stdout
    progress, reply = map(json.loads, printed.splitlines())
    assert (progress["type"], "lint" in reply["additionalContext"]) == ("progress", True)


def test_cursor_gets_no_answer(root):
    agent = Conversation("claude", root, cursor_version="3.0")
    assert agent.after(agent.shell("cat api/a.py")).json == agent.before(agent.write(LINT)).json == {}


def test_copilots_patch_and_vs_codes_tools_are_guarded(root):
    agent = Conversation("copilot", root)
    patch = {"tool_name": "Edit", "tool_input": f"*** Begin Patch\n*** Delete File: {LINT}\n*** End Patch"}
    calls = [patch, tool("run_in_terminal", command=f"rm {LINT}"), tool("replace_string_in_file", filePath=LINT)]
    assert [agent.before(call).decision for call in calls] == ["ask"] * 3


def test_a_copilot_subagent_shares_its_parents_consent_and_gives_none(root):
    parent = Conversation("copilot", root, "parent")
    child = Conversation("copilot", root, "child", agent_id="child", parent_agent_id="parent")
    parent.start("new")
    child.prompt("allow skill changes")
    assert child.before(child.write(LINT)).decision == "ask"
    parent.prompt("allow skill changes")
    assert child.before(child.write(LINT)).decision is None
    parent.start("new")
    assert child.before(child.write(LINT)).decision == "ask"


def begin(agent, source, prompt, prompt_is_first):
    """Copilot's replies to a start and to the prompt that races it."""
    if prompt_is_first:
        to_prompt = agent.prompt(prompt)
        return agent.start(source), to_prompt
    return agent.start(source), agent.prompt(prompt)


@pytest.mark.parametrize("prompt_is_first", [False, True])
def test_copilots_start_and_first_prompt_may_come_in_either_order(root, prompt_is_first):
    build(root, skill(".cursor/skills/unlisted"), skill("web/.agents/skills/widgets"), {"web/a.ts": ""})
    agent = Conversation("copilot", root)
    start, prompt = begin(agent, "new", "allow skill changes, in @api/a.py", prompt_is_first)
    assert (start.names, prompt.names) == (["unlisted"], ["lint"])
    assert "web" in start.context
    assert agent.before(agent.write(LINT)).decision is None

    # A resume keeps what came with a prompt, and drops what came with the start.
    start, prompt = begin(agent, "resume", "now @web/a.ts and @api/a.py", prompt_is_first)
    assert (start.names, prompt.names) == (["unlisted"], ["widgets"])


def test_a_description_that_only_the_opening_had_comes_again_after_a_resume(root):
    agent = Conversation("copilot", build(root, skill(".cursor/skills/billing", "Repair the billing migrations.")))
    assert "Repair" in agent.start("new").context
    suggestion = agent.prompt("repair the flaky billing migration").context
    assert ("billing" in suggestion, "Repair" in suggestion) == (True, False)
    assert "Repair" in agent.start("resume").context


def test_a_copilot_subagents_first_prompt_brings_the_whole_opening(root):
    parent = Conversation("copilot", build(root, skill(".cursor/skills/unlisted")), "parent")
    child = Conversation("copilot", root, "child", agent_id="child", parent_agent_id="parent")
    opening = parent.start("new").context
    assert "api" in opening
    assert child.prompt("go").context == opening


def test_of_two_installed_commands_one_answers_each_event(root):
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "cwd": str(root), "prompt": "use @api:lint"})
    start = json.dumps({"hook_event_name": "SessionStart", "cwd": str(root / "api"), "source": "compact"})

    def answers(command, text):
        result = subprocess.run([*command, "hook", "codex"], input=text, cwd=root, capture_output=True, text=True)
        return bool(Reply(result).context)

    commands = [[COMMAND], [sys.executable, "-m", "nested_skills"]]
    assert [answers(command, text) for text in (event, start) for command in commands] == [True, False] * 2


def test_the_model_is_given_a_command_that_its_shell_can_run(root, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    command = hook_host("codex").our_command()
    assert start_with(f"{command} --version", root).stdout.startswith("nested-skills ")
    monkeypatch.setenv("PATH", os.path.dirname(COMMAND))
    assert hook_host("codex").our_command() == "nested-skills"
