"""What the user turned off in a host stays off."""

import json

import pytest

import nested_skills as ns
from fixtures import build, skill
from hook_events import Conversation
from nested_skills.hosts.switches import HostSwitch
from nested_skills.policy.access import Access

OLD = "api/.agents/skills/old/SKILL.md"
OFF = {
    "claude user": ("~/.claude/settings.json", '{"skillOverrides": {"old": "off"}}'),
    "claude project": (".claude/settings.json", '\ufeff{"skillOverrides": {"api:old": "off"}}'),
    "claude local": (".claude/settings.local.json", '{"skillOverrides": {"old": "off", "lint": "on"}}'),
    "codex name": ("~/.codex/config.toml", '[[skills.config]]\nname = "old"\nenabled = false'),
    "codex path": (".codex/config.toml", f'[[skills.config]]\npath = "../{OLD}"\nenabled = false'),
    "copilot user": ("~/.copilot/settings.json", '{"disabledSkills": ["old"]}'),
    "copilot project": (".github/copilot/settings.json", '{"disabledSkills": ["old"]}'),
    "gemini user": ("~/.gemini/settings.json", '// Mine.\n{"a": "//", "skills": {"disabled": ["OLD"]}}'),
    "gemini project": (".gemini/settings.json", '{"skills": {"disabled": [3, "old"]}}'),
}


@pytest.fixture
def project(root):
    ns.trust(root)
    return build(root, skill("api/.agents/skills/old"), skill("api/.agents/skills/lint"), {"api/a.py": ""})


def put(project, home, file, text):
    return build(home if file.startswith("~") else project, {file.removeprefix("~/"): text})


@pytest.mark.parametrize("case", OFF)
def test_a_skill_that_is_off_is_not_announced_invoked_or_read(project, home, case):
    file, text = OFF[case]
    put(project, home, file, text)
    agent = Conversation(case.split()[0], project)
    assert agent.touch("api/a.py").names == ["lint"]
    assert "old" not in agent.prompt("@api:old").context
    refusal = agent.before(agent.read(OLD))
    assert refusal.decision == "deny"
    assert "turned off by" in refusal.reason
    assert file.rpartition("/")[2] in refusal.reason


def test_a_manual_skill_waits_for_the_user(project):
    build(project, {".claude/settings.json": '{"skillOverrides": {"old": "user-invocable-only"}}'})
    agent = Conversation("claude", project)
    assert agent.touch("api/a.py").names == ["lint"]
    assert "skillOverrides" in agent.before(agent.read(OLD)).reason
    assert "<skill_content" in agent.prompt("@api:old").context
    assert agent.before(agent.read(OLD)).decision is None


def test_the_stronger_setting_turns_a_skill_on_again(project, home):
    put(project, home, *OFF["claude user"])
    build(project, {".claude/settings.local.json": '{"skillOverrides": {"old": "on"}}'})
    file, off = OFF["codex name"]
    put(project, home, file, f"{off}\n[[skills.config]]\npath = '{project / OLD}'\nenabled = true")
    assert [HostSwitch(None, str(project))(each) for each in ns.discover(project)] == [None, None]


@pytest.mark.parametrize(
    "text",
    ["{", "[]", '{"skillOverrides": {"old": []}}', '{"skillOverrides": 3}', pytest.param("[" * 100_000, id="deep")],
)
def test_a_damaged_file_says_nothing(project, text):
    build(project, {".claude/settings.json": text})
    assert Conversation("claude", project).touch("api/a.py").names == ["lint", "old"]


def test_one_host_or_the_strictest_of_all(project, home):
    build(project, {".claude/settings.json": '{"skillOverrides": {"old": "name-only"}}'})
    put(project, home, *OFF["gemini user"])
    lint, old = ns.discover(project)
    states = {host: HostSwitch(host, str(project))(old) for host in ("claude", "codex", "opencode", None)}
    assert [state and state[0] for state in states.values()] == ["name-only", None, None, "off"]
    session = ns.Session(project, host_switch=HostSwitch("claude", str(project)))
    assert list(map(Access(session.settings).describes, (lint, old))) == [True, False]
    assert "<skill_content" in session.load("api:old")


def test_a_restored_session_refuses_until_it_has_the_switch_again(project):
    state = json.loads(json.dumps(ns.Session(project, host_switch=lambda _: None).state()))
    with pytest.raises(ns.SkillPermissionError, match="host_switch"):
        ns.Session.restore(state).load("api:old")
    assert "<skill_content" in ns.Session.restore(state, host_switch=lambda _: None).load("api:old")


@pytest.mark.parametrize(
    ("host", "file", "text"),
    [
        ("gemini", ".gemini/settings.json", '{"skills": {"enabled": false}}'),
        ("codex", ".codex/config.toml", "[skills]\ninclude_instructions = false"),
    ],
)
def test_we_list_the_roots_skills_once_the_host_does_not(project, host, file, text):
    build(project, skill(".agents/skills/style"))
    assert Conversation(host, project).start().names == []
    build(project, {file: text})
    assert Conversation(host, project, "two").start().names == ["style"]
