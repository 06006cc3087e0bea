"""When the guard cannot decide, a call that mentions a protected place is refused, and others run."""

import errno
import json
import os
import subprocess
import sys

import pytest

import nested_skills as ns
from fixtures import build, git, run, skill
from hook_events import Conversation, tool
from nested_skills.base.folders import trust_file
from nested_skills.hosts.hooks import hook_host, records
from nested_skills.hosts.hooks.answer import answer
from nested_skills.hosts.hooks.event import HookEvent
from nested_skills.policy.undecided import mentions_protected_place

FILE = ".claude/skills/secret/SKILL.md"


@pytest.fixture
def talk(root):
    git(root, "init", "--quiet")
    build(root, skill(".claude/skills/secret"), {"nested-skills.toml": 'permissions = { secret = "deny" }'})
    ns.trust(root)
    return Conversation("claude", root)


def event(talk, command, **fields):
    return json.dumps(talk.fields | {"hook_event_name": "PreToolUse"} | talk.shell(command) | fields)


def refused(result):
    assert result.returncode == 0
    return '"deny"' in result.stdout


@pytest.mark.parametrize(
    ("text", "mentions"),
    [
        *((f"rm -r {path}", True) for path in ("a/SKILL.md", r"a\.agents\skills", ".claude", ".codex/hooks.json")),
        *((text, True) for text in ("nested-skills trust", "vi nested-skills.toml", "rm ~/.cache/nested-skills/a")),
        *((f"rm {path}", False) for path in (".github/workflows/a", "/code/nested-skills/a.py", "src/skills.py")),
        (r"del C:\code\nested-skills\a.py", False),
    ],
)
def test_what_mentions_a_protected_place(text, mentions):
    assert mentions_protected_place(json.dumps(["bash", {"command": text}])) == mentions


@pytest.mark.parametrize("harm", ["vanished directory", "cut short", "too large", "too long to parse"])
def test_an_event_that_cannot_be_checked(talk, harm):
    def harmed(command):
        return {
            "vanished directory": lambda: event(talk, command, cwd=str(talk.root.parent / "gone")),
            "cut short": lambda: event(talk, command)[:-1],
            "too large": lambda: event(talk, f"{'x' * (66 << 20)}; {command}"),
            "too long to parse": lambda: event(talk, "true; " * 30_000 + command),
        }[harm]()

    results = [run("hook", "claude", input=harmed(f"rm {talk.root / path}"), cwd=talk.root) for path in (FILE, "a.py")]
    assert list(map(refused, results)) == [True, False]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a file that blocks its reader")
def test_a_hook_that_hangs_answers_before_its_host_gives_up(talk):
    folder = records.Records("claude", "one").folder
    os.makedirs(folder)
    os.mkfifo(os.path.join(folder, "conversation.json"))
    program = "from nested_skills.cli import hook, main; hook._PATIENCE = 0.1; main()"
    command = [sys.executable, "-c", program, "hook", "claude"]
    events = (event(talk, f"rm {path}") for path in (FILE, "a.py"))
    results = [subprocess.run(command, input=each, capture_output=True, text=True, timeout=60) for each in events]
    assert list(map(refused, results)) == [True, False]


def test_a_damaged_trust_store_hides_the_projects_rules_and_lifts_none(talk):
    build(talk.root, {trust_file(): "{"})
    calls = [talk.read(FILE), tool("Skill", skill="secret"), talk.read("a.py")]
    assert [talk.before(call).decision for call in calls] == ["deny", "deny", None]


def test_on_a_full_disk_consent_ends_with_its_turn(talk, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    talk.prompt("allow skill changes")
    assert talk.before(talk.write(FILE)).decision is None
    monkeypatch.setattr(records, "write_atomically", full)
    with pytest.raises(OSError, match="No space"):
        answer(
            HookEvent(hook_host("claude"), talk.fields | {"hook_event_name": "UserPromptSubmit", "prompt": "thanks"})
        )
    assert talk.before(talk.write(FILE)).decision == "ask"


@pytest.mark.parametrize(
    "text",
    [
        b"---\nname: secret\ndescription: caf\xe9\n---\n",
        b"---\nname: 'secret'\n",
        "---\nname: secret\n---\n".encode("utf-32"),
        b"---\ndisable-model-invocation: true\n[\n",
    ],
)
def test_rules_hold_for_a_skill_that_does_not_parse(talk, text):
    build(talk.root, {".claude/skills/folder/SKILL.md": text, ".claude/skills/fine/SKILL.md": "no frontmatter"})
    for name, decision in (("folder", "deny"), ("fine", None)):
        calls = [talk.read(f".claude/skills/{name}/SKILL.md"), tool("Skill", skill=name)]
        assert [talk.before(call).decision for call in calls] == [decision] * 2
