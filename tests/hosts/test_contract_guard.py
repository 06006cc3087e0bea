"""The guard's conversations, through every host that has one."""

import logging

import pytest

import nested_skills as ns
from fixtures import build, git, skill
from nested_skills.hosts.abilities import HOSTS
from players import PLAYERS

STYLE = ".cursor/skills/style/SKILL.md"


@pytest.fixture(params=[name for name, host in HOSTS.items() if host.can("guard")])
def player(request, root):
    git(root, "init", "--quiet")
    build(root, skill(".cursor/skills/style"), skill("api/.cursor/skills/db"), skill(".cursor/skills/secret"))
    build(root, {"api/a.ts": "", "nested-skills.toml": 'permissions = { secret = "deny" }\n'})
    ns.trust(root)
    player = PLAYERS[request.param](request.param, root)
    player.start()
    return player


@pytest.fixture
def told(player, monkeypatch):
    """Runs a command during which some files change, and gives what the user is told of that."""
    changing, before = [], ns.Driver.before

    def before_and_change(driver, call):
        verdict = before(driver, call)
        while changing:
            file = player.root / changing.pop()
            file.parent.mkdir(exist_ok=True)
            with file.open("a") as stream:
                stream.write("# More\n")
        return verdict

    def run(command, *files):
        changing.extend(files)
        assert player.shell(command).action == "allow"
        return "\n".join(notice for notice in player.notices() if "without your consent" in notice).replace("\\", "/")

    monkeypatch.setattr(ns.Driver, "before", before_and_change)
    return run


def test_a_command_is_judged_by_what_it_names(player):
    assert player.shell("git restore .; rm -rf .github").action == "allow"
    assert player.shell(f"some-formatter --write {STYLE}").action != "allow"


def test_the_user_is_told_of_a_change_that_had_no_consent_and_was_not_gits(player, told):
    player.read("api/a.ts")
    files = [STYLE, "api/.cursor/skills/new/SKILL.md", "nested-skills.toml"]
    notice = told("uname", *files)
    assert [file for file in files if file not in notice] == []
    assert told("uname") == told("git status", STYLE) == told("uname", "api/a.ts") == ""
    if HOSTS[player.host].can("invoke"):
        player.say("allow skill changes")
        assert told("uname", STYLE) == ""


def test_each_refusal_is_logged_once(player, caplog):
    file = ".cursor/skills/secret/SKILL.md"
    with caplog.at_level(logging.INFO, "nested_skills"):
        assert player.read(file).action == player.load("secret", file).action == "deny"
    assert sum(message.startswith("refused secret") for message in caplog.messages) == 2
