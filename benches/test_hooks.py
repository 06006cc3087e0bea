"""One hook call, as a whole process, against starting Python."""

import json
import os
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

import nested_skills as ns
import trees
from nested_skills.hosts.hooks import hook_host
from nested_skills.install import commands
from race import SUBJECT, label

BARE = "python -c pass"
COMMANDS = {
    "command": [str(Path(sys.executable).with_name("nested-skills")), "hook", "codex"],
    "installed": ["/bin/sh", "-c", commands.personal(hook_host("codex"))],
}
# The event, its shell command, whether each call is a new conversation's first, and whether it gets a reply.
CASES = {
    "first touch": ("PostToolUse", "ls {}", True, True),
    "later touch": ("PostToolUse", "ls {}", False, False),
    "guard": ("PreToolUse", "echo x > {}/new.txt", False, False),
}
PROMPTS = {"a sentence": "fix the flaky billing migration", "a pasted megabyte": "error: no such table\n" * 50_000}


def start(*command, text=""):
    return subprocess.run(command, input=text.encode(), env=os.environ, capture_output=True, check=True)


def python(code="pass"):
    return lambda: start(sys.executable, "-c", code)


class Agent:
    def __init__(self, root, how="installed"):
        ns.trust(root)
        self.root, self.command, self.calls = root, COMMANDS[how], count()

    def send(self, name, line="", conversation="one", **fields):
        event = {"hook_event_name": name, "session_id": conversation, "cwd": str(self.root), "source": "startup"}
        event |= {"tool_name": "Bash", "tool_input": {"command": line}, "tool_use_id": str(next(self.calls))}
        result = start(*self.command, text=json.dumps(event | fields))
        assert result.stderr == b""
        return result.stdout


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    for name in ("STATE", "CONFIG"):
        monkeypatch.setenv(f"XDG_{name}_HOME", str(tmp_path / name))


def checking(root):
    """Python's start and the stored index's check, which a hook that needs the whole tree cannot go below."""
    return python(f"import nested_skills as ns; ns.discover({str(root)!r}, cache=True)")


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("how", COMMANDS)
def test_tool_call(race, tree, root, how, case):
    name, line, is_first, has_reply = CASES[case]
    agent, conversations = Agent(root, how), count()
    skills = ns.discover(root).skills
    scope = max((skill.scope for skill in skills), key=lambda scope: scope.count("/") - (scope == "."), default=".")

    def hook():
        return agent.send(name, line.format(scope), str(next(conversations) * is_first))

    # A large scope takes several touches to announce.
    while not is_first and hook():
        pass
    outcome = race(f"hook {how}, {case}, {label(tree)}", hook, {BARE: python()}).at_most(3, BARE)
    assert has_reply == (b"additionalContext" in outcome.results[SUBJECT])


def test_start(race, tree, root):
    agent, conversations = Agent(root), count()
    baselines = {BARE: python(), "the check": checking(root)}
    outcome = race(
        f"hook, start, {label(tree)}", lambda: agent.send("SessionStart", "", str(next(conversations))), baselines
    )
    assert b"additionalContext" in outcome.results[SUBJECT]


@pytest.mark.parametrize("line", ["cat src/a.ts", "echo x > src/a.ts", "npm test"])
@pytest.mark.parametrize("name", ["PreToolUse", "PostToolUse"])
def test_tool_call_with_5000_root_skills(race, name, line):
    agent = Agent(trees.tree("one-scope") / "packages/api")
    agent.command = [*COMMANDS["command"], "--root", str(agent.root)]
    assert b"more skills" in agent.send("SessionStart")
    outcome = race(f"hook, {name} of `{line}`, 5,000 root skills", lambda: agent.send(name, line), {BARE: python()})
    assert outcome.at_most(5, BARE).results[SUBJECT] == b""


def test_prompt_after_1000_scopes(race, tmp_path):
    root = trees.tree("large")
    agent = Agent(root)
    (tmp_path / "CONFIG/nested-skills/config.toml").write_text("suggest = false")
    agent.send("SessionStart")
    scopes = sorted({skill.scope for skill in ns.discover(root).skills})
    for at in range(0, len(scopes), 3):  # more at once would be a survey
        agent.send("PostToolUse", f"ls {' '.join(scopes[at : at + 3])}")
    kilobytes = sum(file.stat().st_size for file in (tmp_path / "STATE").glob("*/hooks/*/*.json")) // 1000
    title = f"hook, prompt after 1,000 scopes ({kilobytes} kB of state)"
    outcome = race(title, lambda: agent.send("UserPromptSubmit", prompt="go on"), {BARE: python()})
    assert outcome.at_most(5, BARE).results[SUBJECT] == b""


@pytest.mark.parametrize("prompt", PROMPTS)
def test_prompt_with_suggestions(race, tree, root, prompt):
    agent = Agent(root)
    agent.send("SessionStart")
    ns.discover(root, cache=True, global_skills=True).search("billing")  # builds the search index
    baselines = {BARE: python(), "the check": lambda: len(ns.discover(root, cache=True))}
    outcome = race(
        f"hook, {prompt}, {label(tree)}", lambda: agent.send("UserPromptSubmit", prompt=PROMPTS[prompt]), baselines
    )
    if outcome.samples:
        outcome.within(4 * outcome.median(BARE), "the check")
