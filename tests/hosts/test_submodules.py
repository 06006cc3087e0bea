"""An agent that starts in a submodule has its superproject's skills."""

import json

import pytest

import nested_skills as ns
from fixtures import build, git, ids, names_in, run, skill
from players import PLAYERS

READING_NO_CONFIGURATION = ("driver", "deepagents", "pydantic-ai")


def committed(folder, *files):
    git(build(folder, *files, {"a.sql": ""}), "init", "-q")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Start")
    return folder


@pytest.fixture
def lib(root, home):
    source = committed(home / "lib", skill(".cursor/skills/own"), skill(".cursor/skills/both", "Ours."))
    committed(
        root,
        *(
            skill(f".cursor/skills/{name}", f"About {name}.", body=f"BODY-{name}")
            for name in ("style", "both", "secret")
        ),
        *(skill(f"libs/.agents/skills/{name}") for name in ("near", "private")),
        skill(".agents/skills/sql", extra='paths: "libs/lib/*.sql"\n'),
        skill("web/.agents/skills/far"),
        {"nested-skills.toml": '[permissions]\nsecret = "deny"\n"libs:private" = "deny"'},
    )
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", "-q", source, "libs/lib")
    return root / "libs/lib"


@pytest.mark.parametrize("host", [host for host in PLAYERS if host not in READING_NO_CONFIGURATION])
def test_every_host_has_them_under_their_rules(host, root, lib):
    ns.trust(root)
    player = PLAYERS[host](host, lib)
    assert set(names_in(player.start())) == {"both", "near", "own", "style"}
    assert "BODY-style" in player.load("style", str(root / ".cursor/skills/style/SKILL.md")).text
    if host != "mcp":
        assert player.read(str(root / ".cursor/skills/secret/SKILL.md")).action == "deny"
        assert player.write(str(root / ".cursor/skills/style/SKILL.md")).action != "allow"


def test_the_root_and_ids_stay(lib):
    listed = json.loads(run("list", "--json", cwd=lib).stdout)
    skills = {each["id"]: each for each in listed["skills"]}
    assert (listed["root"], listed["diagnostics"], skills["both"]["description"]) == (str(lib), [], "Ours.")
    assert (skills["style"]["container"], skills["private"]["permission"]) == ("../../.cursor/skills", "deny")
    assert "style" not in run("list", "--no-superproject", cwd=lib).stdout
    assert run("validate", cwd=lib).stderr.startswith("2 skills")
    assert ids(ns.discover(lib)) == ["both", "own"]


def test_their_globs_start_where_they_were_written(lib):
    session = ns.Session(lib, superproject=True)
    assert session.touch("deeper/a.sql") is None
    assert session.touch("a.sql").names == ["sql"]


def test_trust_in_the_submodule_alone_is_not_enough(lib):
    ns.trust(lib)
    assert [run("load", "--by", "model", name, cwd=lib).returncode for name in ("own", "style")] == [0, 1]


def test_a_clone_that_is_no_submodule_has_none(root, lib):
    assert ids(ns.discover(committed(root / "clone"), superproject=True)) == []


def test_remove_leaves_the_superprojects_skills_alone(root, lib):
    assert run("remove", "style", "--yes", cwd=lib).returncode == 1
    assert (root / ".cursor/skills/style/SKILL.md").exists()
