"""The same conversations through every host. One is spared a conversation only for what `abilities.py` declares."""

import logging
import re
import shutil
from pathlib import Path

import pytest

import nested_skills as ns
from fixtures import Link, build, git, names_in, skill
from nested_skills.hosts.abilities import ABILITIES, HOSTS
from players import PLAYERS

MANUAL = "disable-model-invocation: true\n"
RULES = '[permissions]\nsecret = "deny"\ncareful = "ask"\n'


def about(folder, **options):
    name = folder.rpartition("/")[2]
    return skill(folder, f"ABOUT-{name}.", body=f"BODY-{name}\n", **options)


def file(name):
    return f"api/.github/skills/{name}/SKILL.md"


def described(text):
    return sorted(re.findall(r"ABOUT-([\w-]+)", text))


def hosts_with(*abilities):
    able = [name for name, host in HOSTS.items() if all(map(host.can, abilities))]
    return pytest.mark.parametrize("player", able, indirect=True)


def asks(player, ability):
    """A host that cannot ask refuses."""
    return "ask" if HOSTS[player.host].can(ability) else "deny"


@pytest.fixture
def player(request, root):
    git(root, "init", "--quiet")
    build(
        root,
        about(".cursor/skills/style"),
        *(about(f"api/.github/skills/{name}") for name in ("db", "secret", "careful")),
        about("api/.github/skills/deploy", extra=MANUAL),
        about("web/.github/skills/widgets"),
        {"api/a.ts": "", "web/a.ts": "", "top.md": "", "docs/ref.md": "", "nested-skills.toml": RULES},
    )
    ns.trust(root)
    return PLAYERS[request.param](request.param, root)


def test_every_host_is_played_and_the_manual_says_what_each_can_do():
    assert PLAYERS.keys() == HOSTS.keys()
    page = (Path(__file__).parents[2] / "docs/agents.md").read_text(encoding="utf-8")
    rows = [["host", *ABILITIES.values()]]
    rows += [[host.title, *("yes" if host.can(each) else "no" for each in ABILITIES)] for host in HOSTS.values()]
    assert [line for row in rows if (line := f"| {' | '.join(row)} |") not in page] == []
    assert all(set(host.cannot) <= ABILITIES.keys() for host in HOSTS.values())


@hosts_with()
def test_a_skill_is_hidden_then_announced_then_loaded(player):
    assert described(player.start()) == ["style"]
    assert described(player.read("top.md").text) == []
    assert described(player.read("api/a.ts").text) == ["careful", "db"]
    assert "BODY-db" in player.load("db", file("db")).text


@hosts_with("memory")
def test_a_scope_is_announced_once_even_after_a_restart(player):
    player.start()
    assert described(player.write("web/new.ts").text) == ["widgets"]
    assert described(player.read("web/a.ts").text) == []
    player.restart()
    assert described(player.read("web/a.ts").text) == []


@hosts_with("memory")
def test_a_new_conversation_and_a_compaction_each_announce_again(player):
    for _ in range(2):
        assert described(player.start()) == ["style"]
        assert described(player.read("web/a.ts").text) == ["widgets"]
    assert "style" in described(player.compact())
    assert names_in(player.read("web/a.ts").text) == ["widgets"]


@hosts_with("guard")
def test_a_shell_command_is_a_touch(player):
    player.start()
    assert described(player.shell("cd web && cat a.ts").text) == ["widgets"]


@hosts_with()
def test_permissions_decide_a_load(player):
    player.start()
    outcomes = {name: player.load(name, file(name)) for name in ("secret", "deploy", "careful")}
    assert [each.action for each in outcomes.values()] == ["deny", "deny", asks(player, "ask to load")]
    assert "BODY" not in str(outcomes)


@hosts_with("guard")
def test_reading_a_skills_file_obeys_the_same_rules(player):
    player.start()
    actions = [player.read(file(name)).action for name in ("db", "secret", "deploy", "careful")]
    assert actions == ["allow", "deny", "deny", asks(player, "ask to change")]
    assert player.shell(f"head {file('secret')}").action == "deny"


@hosts_with("guard")
def test_a_change_to_a_skill_or_to_trust_needs_consent(player):
    player.start()
    outcomes = [player.write(file("db")), player.write("nested-skills.toml"), player.shell("nested-skills trust web")]
    assert {each.action for each in outcomes} == {asks(player, "ask to change")}
    assert player.write("api/new.ts").action == "allow"


@hosts_with("guard")
def test_what_a_touched_scopes_skill_links_to_is_guarded(player):
    build(player.root, {"api/.github/skills/db/ref.md": Link("../../../../docs/ref.md")})
    player.start()
    player.read("api/a.ts")
    assert player.write("docs/ref.md").action == asks(player, "ask to change")
    player.restart()
    assert player.write("docs/ref.md").action == asks(player, "ask to change")


@hosts_with("guard")
def test_the_user_can_turn_the_guard_off(player, home):
    build(home, {".config/nested-skills/config.toml": "edit_guard = false"})
    player.start()
    assert (player.write(file("new")).action, player.read(file("secret")).action) == ("allow", "deny")


@hosts_with("guard", "invoke")
def test_the_phrase_allows_changes_for_one_turn(player):
    player.start()
    player.say("allow skill changes, and add one")
    assert player.write(file("new")).action == "allow"
    player.say("thanks")
    assert player.write(file("new")).action != "allow"


@hosts_with("invoke")
def test_the_user_invokes_a_skill_but_never_a_denied_one(player):
    player.start()
    added = player.say("use @api:deploy and @api:secret")
    assert ("BODY-deploy" in added, "secret" in added) == (True, False)
    assert player.read(file("deploy")).action == player.load("api:deploy", file("deploy")).action == "allow"


@hosts_with("invoke")
def test_a_path_in_a_message_is_a_touch(player):
    player.start()
    assert described(player.say("look at @web/a.ts")) == ["widgets"]


@hosts_with("catalog")
def test_a_new_conversation_sees_a_new_scope(player):
    build(player.root, {"nested-skills.toml": "gate = false"})
    player.start()
    build(player.root, about("fresh/.github/skills/novel"))
    assert "novel" in described(player.start())


@hosts_with("catalog")
def test_a_load_is_logged_once(player, caplog):
    player.start()
    with caplog.at_level(logging.INFO, "nested_skills"):
        player.load("db", file("db"))
        player.read("top.md")
    assert [message for message in caplog.messages if message.startswith("loaded")] == ["loaded api:db for the model"]


@pytest.mark.parametrize("player", ["opencode", "opencode2", "codex", "gemini", "claude", "serve"], indirect=True)
def test_an_untrusted_project_is_neither_shown_nor_walked(player, caplog):
    ns.revoke_trust(player.root)
    with caplog.at_level(logging.INFO, "nested_skills"):
        shown = [player.start(), player.say("ask @bob about @db"), player.read("api/a.ts").text]
    assert not re.search("ABOUT|BODY", str(shown))
    assert not [message for message in caplog.messages if "walked" in message or "widgets" in message]


def packages(root, count):
    build(root, *(about(f"p{n}/.github/skills/s{n}") | {f"p{n}/a.ts": ""} for n in range(count)))


@hosts_with()
def test_the_start_says_where_hidden_skills_are(player):
    assert re.search(r"(?m)^api: 2\nweb: 1$", player.start())


@hosts_with("guard")
def test_a_survey_gets_a_pointer_once_and_work_still_reveals(player):
    packages(player.root, 8)
    player.start()
    pointer = player.shell("wc -l p*/a.ts").text
    assert (described(pointer), "\np7: 1" in pointer) == ([], True)
    assert "p7: 1" not in player.shell("wc -l p*/a.ts").text
    assert described(player.shell("cat p0/a.ts p1/a.ts p2/a.ts").text) == ["s0", "s1", "s2"]
    written = player.shell("sed -i s/a/b/ p*/a.ts").text
    assert described(written) == ["s3", "s4", "s5", "s6", "s7"]
    assert "check the file that you just wrote" in written


@hosts_with("memory")
def test_a_compaction_keeps_the_thread(player):
    player.start()
    player.read("api/a.ts")
    player.load("db", file("db"))
    rebuilt = player.compact()
    assert described(rebuilt) == ["careful", "db", "style"]
    assert re.search(r"Loaded earlier.*: db\b", rebuilt)


@hosts_with("memory")
def test_a_skill_that_is_deleted_after_it_was_announced_is_reported_once(player):
    player.start()
    player.read("web/a.ts")
    shutil.rmtree(player.root / "web/.github")
    assert ["do not load: widgets" in player.read("web/a.ts").text for _ in range(2)] == [True, False]


@hosts_with("memory")
def test_a_message_with_no_path_brings_the_skill_that_fits_once(player):
    folder = "billing/.github/skills/billing-migrations"
    build(player.root, skill(folder, "How to repair database migrations for billing.", body="BODY-billing"))
    player.start()
    assert player.say("yes, go ahead") == ""
    assert names_in(player.say("fix the flaky billing migration")) == ["billing-migrations"]
    assert "BODY-billing" in player.load("billing-migrations", f"{folder}/SKILL.md").text
    assert player.say("the billing migration is still flaky") == ""


@hosts_with("invoke")
def test_a_name_that_one_skill_has_works_from_anywhere(player):
    player.start()
    assert "BODY-widgets" in player.say("use @widgets")


@hosts_with("guard")
def test_a_shell_command_wakes_a_skill_by_its_paths(player):
    build(player.root, about(".cursor/skills/sql", extra='paths: "*.sql"\n'), {"a.sql": ""})
    assert described(player.start()) == ["style"]
    assert described(player.shell("cat a.sql").text) == ["sql"]
