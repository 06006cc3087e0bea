import json

import pytest

import nested_skills as ns
from fixtures import Link, build, git, ids, names_in, run, skill
from stored_index import MANY_DIRECTORIES, MANY_SKILLS, contents, settle

PLUGINS = ["plugins/*/skills"]


def test_inside_is_the_roots_and_outside_is_global(root, home):
    build(root, skill("plugins/a/skills/one"), skill("plugins/build/skills/db/two"), skill("plugins/.old/skills/no"))
    build(root, skill("lib/three"), skill("../beside/four"), skill(".agents/skills/five"))
    build(home, skill("library/six"), skill(".agents/skills/no"))
    folders = [*PLUGINS, root / "lib", "../beside", "~/library", "./.agents/skills"]
    index = ns.discover(root, skill_dirs=folders)
    assert ids(index) == ["~:four", "~:six", "five", "one", "three", "two"]
    assert index.skills[3].container == "plugins/a/skills"
    assert (index.diagnostics, index._outside()) == ((), [str(root / "plugins/.old/skills/no/SKILL.md")])
    assert list(ns.Session(root, skill_dirs=folders).listed().values()) == list(ns.Session(index).listed().values())
    assert list(ns.Session(index, trusted=False).listed()) == ["four", "six"]


def test_a_container_wins_a_name_and_then_the_earlier_folder(root):
    build(root, *(skill(f"{folder}/x", folder) for folder in (".claude/skills", "a", "b")))
    build(root, skill("a/y", "a"), skill("b/y", "b"))
    index = ns.discover(root, skill_dirs=["b", "a"])
    assert [each.description for each in index] == [".claude/skills", "b"]
    assert [fault.code for fault in index.diagnostics] == ["duplicate-name"] * 3


def test_nothing_in_such_a_folder_is_a_scope(root):
    build(root, skill("skills/a"), skill("skills/a/examples/.agents/skills/sample"))
    assert ids(ns.discover(root, skill_dirs=["skills"])) == ["a"]
    assert ns.find_skill_dirs(root, skill_dirs=["skills"]) == [root / "skills/a"]
    assert ns.Session(root, skill_dirs=["skills"]).touch("skills/a/examples/file") is None


@pytest.mark.parametrize("wrong", ["skils", "skills/pdf", "skills/pdf/SKILL.md"])
def test_a_wrong_path_is_never_silent(root, wrong):
    build(root, skill("skills/pdf"), skill(".agents/skills/lint"))
    for command in (["list"], ["cost"], ["search", "pdf"], ["catalog"], ["load", "lint"], ["which", "a.py"]):
        stderr = run(*command, "--skill-dir", wrong, cwd=root).stderr
        assert stderr.count("skill_dirs names") + stderr.count("in skill_dirs") == 1, command
    files = {"skills/pdf/SKILL.md": (root / "skills/pdf/SKILL.md").read_bytes()}
    sources = [ns.discover(root, skill_dirs=[wrong]), ns.Index.from_files(files, "/testbed", skill_dirs=[wrong])]
    for source, options in [(root, {"skill_dirs": [wrong]}), *((index, {}) for index in sources)]:
        with pytest.warns(UserWarning, match="no skills are read from .*skill_dirs"):
            ns.Session(source, **options)


def test_a_folder_that_is_not_there_is_reported(root, home):
    build(root, skill("plugins/a/skills/one"), {"plugins/b/README.md": "", "empty/": ""})
    folders = [*PLUGINS, "empty", "skils", "plugins/*/skils", "~/gone"]
    index = ns.discover(root, skill_dirs=folders)
    missing = [home / "gone", root / "plugins/*/skils", root / "skils"]
    assert [(fault.code, fault.path) for fault in index.diagnostics] == [("missing-folder", path) for path in missing]
    assert "[missing-folder]" in run("list", "--skill-dir", "skils", cwd=root).stderr
    with pytest.warns(UserWarning, match="no skills are read from .*skils"):
        ns.Session(root, skill_dirs=["skils"])
    build(root, skill("skils/two"), skill("plugins/b/skils/three"))
    build(home, skill("gone/four"))
    assert (len(index.refresh(".")), index.refresh(".").diagnostics, index.refresh().diagnostics) == (4, (), ())


def test_naming_a_skills_own_folder_says_what_to_name(root):
    [fault] = ns.discover(build(root, skill("skills/pdf")), skill_dirs=["skills/*"]).diagnostics
    assert "name the one above" in fault.message


@pytest.mark.parametrize("wrong", ["", "plugins/**/skills"])
def test_a_wrong_pattern(root, wrong):
    with pytest.raises(ValueError, match="skill_dirs must be folders such as"):
        ns.discover(root, skill_dirs=[wrong])


def test_the_stored_index_and_search_follow_the_folders(root, home):
    options = {"skill_dirs": [*PLUGINS, "~/lib/*"]}
    build(root, MANY_DIRECTORIES, MANY_SKILLS)
    steps = [
        (root, skill("plugins/a/skills/one", body="walrus")),
        (root, skill("plugins/b/skills/two", body="narwhal")),
        (root, skill("plugins/b/skills/two", body="manatee")),
        (home, skill("lib/x/three", body="dugong")),
        (home, skill("lib/y/four", body="beluga")),
    ]
    for place, files in steps:
        settle()
        before = ns.discover(root, cache=True, **options)
        before.search("anything")
        build(place, files)
        settle()
        [(path, text)] = files.items()
        for index in (ns.discover(root, cache=True, **options), before.refresh(), before.refresh(".")):
            assert contents(index) == contents(ns.discover(root, **options))
            assert [match.skill.path for match in index.search(text.split()[-1])] == [place / path]


def test_the_commands_work_on_a_marketplace(root, home):
    build(root, skill("plugins/a/skills/pdf", "Fill in forms."), skill("plugins/b/skills/office/sheets"))
    assert "--skill-dir 'plugins/*/skills', or add skill_dirs = [\"plugins/*/skills\"]" in run("list", cwd=root).stderr
    build(home, skill(".claude/skills/mine"))
    flags = ["--json", "--skill-dir", PLUGINS[0], "--skill-dir", "~/.claude/skills"]
    listed, found, cost = (run(*command, *flags, cwd=root) for command in (["list"], ["search", "forms"], ["cost"]))
    assert [each["id"] for each in json.loads(listed.stdout)["skills"]] == ["~:mine", "pdf", "sheets"]
    assert [each["id"] for each in json.loads(found.stdout)["matches"]] == ["pdf"]
    assert cost.stdout != run("cost", "--json", cwd=root).stdout
    assert listed.stderr == cost.stderr == ""
    build(root, {"nested-skills.toml": f"skill_dirs = {json.dumps(PLUGINS)}"})
    build(home, {".config/nested-skills/config.toml": 'skill_dirs = ["~/.claude/skills"]'})
    assert run("list", "--json", cwd=root).stdout == listed.stdout
    assert "2 skills: 0 errors" in run("validate", cwd=root).stderr


@pytest.mark.parametrize("folder", ["..", "a/../../b", "/etc", "~/x", "C:/x", "..\\x"])
def test_a_project_may_not_name_a_folder_outside(root, folder):
    build(root, {"nested-skills.toml": f"skill_dirs = ['{folder}']"})
    with pytest.raises(ns.ConfigError, match="skill_dirs must list folders inside the project"):
        ns.read_config(root)


def test_a_link_out_of_the_project_still_needs_trust(root):
    git(root, "init", "-q")
    build(root, skill("../other/away"), skill("own/here"), {"skills": Link("../other")})
    build(root, {"nested-skills.toml": 'skill_dirs = ["skills", "own"]'})
    ns.trust(root)
    assert run("load", "--by", "model", "here", cwd=root).returncode == 0
    assert run("load", "--by", "model", "away", cwd=root).returncode == 1


@pytest.mark.parametrize(
    ("command", "action"),
    [
        ("echo x > plugins/a/skills/one/SKILL.md", "ask"),
        ("mkdir -p plugins/new/skills/two", "ask"),
        ("rm -r plugins", "ask"),
        ("echo x > docs/linked.md", "ask"),
        ("rm -r ~/library", "ask"),
        ("echo x > ~/library/mine/notes.md", "ask"),
        ("cat plugins/a/skills/secret/SKILL.md", "deny"),
        ("cat plugins/b/skills/secret/SKILL.md", "deny"),
        ("python plugins/a/skills/one/run.py", "allow"),
        ("echo x > plugins/a/README.md", "allow"),
        ("rm -r src", "allow"),
    ],
)
def test_the_guard(root, home, command, action):
    build(root, *(skill(f"plugins/{name}") for name in ("a/skills/one", "a/skills/secret", "b/skills/secret")))
    build(root, {"plugins/a/skills/one/run.py": "", "src/skills/a.py": "", "docs/linked.md": ""})
    build(root, {"plugins/a/skills/one/linked.md": Link("../../../../docs/linked.md")})
    build(home, skill("library/mine"))
    session = ns.Session(root, skill_dirs=[*PLUGINS, "~/library"], permissions={"secret": "deny"}, has_catalog=False)
    assert ns.Driver(session).before_tool("bash", {"command": command}).action == action


def test_the_root_itself_as_the_folder(root):
    build(root, skill("one"), {"src/a.py": ""})
    driver = ns.Driver(ns.Session(root, skill_dirs=["."]))
    assert names_in(driver.instructions()) == ["one"]
    paths = ["one/notes.md", "two/SKILL.md", "src/a.py", "README.md"]
    assert [driver.before_tool("write", {"path": path}).action for path in paths] == ["ask", "ask", "allow", "allow"]
