"""`new`, `share`, `open` and `remove`."""

import base64
import os
import pickle
import shlex
import subprocess
import sys

import pytest
import skills_ref
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

import nested_skills as ns
from fixtures import Link, build, ids, native, repository, run, skill
from terminal import converse

awkward = st.sampled_from([*" \t\r\n\0\x1b\x85\u2028\ufeff\"'\\#:-[]{}&*!|>%@`é😀a", "---", "\n---\n", ": ", "null"])


@given(description=(st.text() | st.lists(awkward).map("".join)).filter(str.strip))
@example(description="é" * 1024)
@example(description="Off")
@example(description="It's read/write, e2e-safe. Use it.")
@example(description="x\ndisable-model-invocation: true")
def test_any_description_makes_a_valid_skill(tmp_path_factory, description):
    root = tmp_path_factory.mktemp("new")
    file = ns.new_skill("tidy", description, root=root)
    (found,) = ns.discover(root).skills
    assert (found.description, found.model_invocable, ns.validate(root)) == (description.strip(), True, [])
    assert yaml.safe_load(file.read_bytes().split(b"---")[1])["description"] == description.strip()


@pytest.mark.parametrize("name", ["tidy", "007", "no", "null", "1e3", "2024-01-01"])
def test_the_reference_validator_agrees(root, name):
    file = ns.new_skill(name, 'Fix #12: use "a" --- not `b`.', root=root)
    assert skills_ref.validate(file.parent) == []
    assert skills_ref.read_properties(file.parent).description == 'Fix #12: use "a" --- not `b`.'
    assert yaml.safe_load(file.read_text().split("---")[1])["name"] == name


def test_where_a_new_skill_goes(root):
    build(root, repository(), {"api/src/": ""})
    for flags in ([], ["--scope", ".."], ["--global", "--manual"]):
        result = run("new", "tidy", "--description", "Tidies.", *flags, cwd=root / "api/src")
        assert (result.returncode, result.stderr, os.path.isfile(result.stdout.strip())) == (0, "", True)
    found = ns.discover(root, global_skills=True).skills
    assert {each.id: each.model_invocable for each in found} == {"~:tidy": False, "tidy": True, "api:tidy": True}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["../up", "-d", "x"], "may hold only"),
        (["\udcff", "-d", "x"], "may hold only"),
        (["a" * 65, "-d", "x"], "1 to 64"),
        (["tidy", "-d", " "], "is empty"),
        (["tidy", "-d", "x" * 1025], "shorten it to 1024"),
        (["tidy", "-d", "\udcff"], "not UTF-8"),
        (["tidy", "-d", "x", "--scope", "typo"], "not a directory"),
        (["tidy", "-d", "x", "--scope", ".."], "outside the root"),
        (["tidy"], "needs --description"),
        ([], "needs NAME"),
    ],
)
def test_a_wrong_new_writes_nothing(root, arguments, said):
    result = run("new", *arguments, cwd=root)
    assert (result.returncode, said in result.stderr, os.listdir(root)) == (2, True, [])


@pytest.mark.parametrize("container", [".agents/skills", ".claude/skills"])
def test_new_never_replaces_or_hides_a_skill(root, container):
    build(root, skill(f"{container}/tidy", "Old."))
    with pytest.raises(FileExistsError, match="already exists"):
        ns.new_skill("tidy", "New.", root=root)
    assert [each.description for each in ns.discover(root).skills] == ["Old."]


@pytest.mark.parametrize(
    ("settings", "said"),
    [("", "git-ignored"), ("max_depth = 0", "max_depth"), ('containers = ["skills"]', "configured containers")],
)
def test_new_says_when_discovery_would_miss_it(root, settings, said):
    build(root, {".gitignore": "made/\n", "made/": "", "nested-skills.toml": settings})
    result = run("new", "tidy", "-d", "x", "--scope", "made", cwd=root)
    assert result.stdout == native("made/.agents/skills/tidy/SKILL.md\n")
    assert "agents will not find it" in result.stderr
    assert said in result.stderr


@pytest.mark.parametrize(("typed", "scope"), [("src", "api/src"), ("web", "web")])
def test_a_scope_starts_here_and_else_at_the_root(root, typed, scope):
    build(root, repository(), {"api/src/": "", "src/": "", "web/": ""})
    run("new", "tidy", "-d", "x", "--scope", typed, cwd=root / "api")
    assert ids(ns.discover(root).skills) == [f"{scope}:tidy"]


def test_new_asks_until_it_has_what_it_needs(root):
    answers = [("Name:", "Bad Name\n"), ("Name:", "tidy\n"), ("Description", "\n"), ("Description", "Räumt: auf\n")]
    status, shown = converse("new", cwd=root, answers=answers)
    assert (status, "may hold only" in shown) == (0, True)
    assert ns.discover(root).skills[0].description == "Räumt: auf"


def test_new_stops_at_the_end_of_input(root):
    assert converse("new", "tidy", cwd=root, answers=[("Description", "\x04")])[0] == 2
    assert os.listdir(root) == []


def test_share_prints_only_the_link(root):
    data = "\ufeff---\r\nname: tidy\r\ndescription: ???>>>ÿÿ\r\n---\r\n~~~~".encode()
    build(root, {".agents/skills/tidy/SKILL.md": data})
    link = "zed://skill?data=" + base64.b64encode(data).decode().translate(str.maketrans("+/", "-_", "="))
    assert run("share", "tidy", cwd=root).stderr == ""
    result = run("share", "tidy", cwd=build(root, {".agents/skills/tidy/scripts/run.sh": ""}))
    assert result.stdout == f"{link}\n"
    assert native("1 bundled file behind (scripts/run.sh)") in result.stderr


def test_share_refuses_what_zed_would(root):
    text = skill("tidy")["tidy/SKILL.md"]
    file = ".agents/skills/tidy/SKILL.md"
    link = ns.share_link("tidy", root=build(root, {file: text.ljust(102_400)}))
    assert run("add", "-", "--global", "--yes", input=link, cwd=root).returncode == 0
    for data, said in [(text.ljust(102_401), "100 KiB"), (text.encode("utf-16"), "not UTF-8")]:
        with pytest.raises(ns.InvalidSkillError, match=said):
            ns.share_link(".:tidy", root=build(root, {file: data}))


@pytest.mark.parametrize("command", [["share"], ["open"], ["remove", "--yes"]])
def test_an_ambiguous_name_lists_the_ids_and_does_nothing(root, home, command):
    build(home, skill(".agents/skills/lint"))
    build(root, skill(".agents/skills/lint"), skill("api/.claude/skills/lint"))
    result = run(*command, "lint", cwd=root, env={"VISUAL": "echo"})
    assert (result.returncode, result.stdout) == (1, "")
    assert "~:lint, .:lint, api:lint" in result.stderr
    assert len(ns.discover(root, global_skills=True).skills) == 3
    for each in ("~:lint", ".:lint", "api:lint"):
        assert run(*command, each, cwd=root, env={"VISUAL": "echo"}).returncode == 0


def test_the_ambiguity_survives_pickling():
    assert pickle.loads(pickle.dumps(ns.AmbiguousSkillError("x", ["a:x", "b:x"]))).ids == ["a:x", "b:x"]


def test_an_unknown_name_gets_a_hint(root):
    build(root, skill(".agents/skills/lint"), {".agents/skills/broken/SKILL.md": "no frontmatter"})
    assert "Did you mean lint?" in run("open", "lnt", cwd=root).stderr
    assert native("broken/SKILL.md:1: has no frontmatter") in run("share", "broken", cwd=root).stderr


def python_command(code):
    """A line for the system's own shell."""
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)([sys.executable, "-c", code])


def test_open_gives_the_editor_the_path_as_text(root):
    (file,) = files = skill("it's $(touch ran) & more/.agents/skills/tidy")
    editor = python_command("import sys; print(sys.argv[1:] == ['--wait', sys.argv[2]], sys.argv[2])")
    result = run("open", "tidy", cwd=build(root, files), env={"VISUAL": f"{editor} --wait", "EDITOR": "false"})
    assert (result.stdout, (root / "ran").exists()) == (f"True {root / file}\n", False)


@pytest.mark.parametrize(
    ("editor", "said"),
    [
        pytest.param("", "no editor is set", marks=pytest.mark.skipif(os.name == "nt", reason="Windows has Notepad")),
        (python_command("exit(1)"), "status 1"),
    ],
)
def test_open_without_a_working_editor(root, editor, said):
    result = run("open", "tidy", cwd=build(root, skill(".agents/skills/tidy")), env={"VISUAL": "", "EDITOR": editor})
    assert (result.returncode, said in result.stderr) == (1, True)


def test_remove_asks_first(root):
    build(root, skill(".agents/skills/tidy"), skill(".agents/skills/kept"), {".agents/skills/tidy/a/b": ""})
    result = run("remove", "tidy", cwd=root, input="y\n")
    assert (result.returncode, "--yes" in result.stderr) == (1, True)
    for answer in ("n\n", "\n", "\x04"):
        assert converse("remove", "tidy", cwd=root, answers=[("(2 files)? [y/N]", answer)])[0] == 1
    assert ids(ns.discover(root).skills) == ["kept", "tidy"]
    assert converse("remove", "tidy", cwd=root, answers=[("[y/N]", "yes\n")])[0] == 0
    assert os.listdir(root / ".agents/skills") == ["kept"]


@pytest.mark.parametrize("part", ["", "/SKILL.md"])
def test_remove_takes_the_link_and_never_the_target(root, part):
    build(root, skill("shared/tidy"), {f".agents/skills/tidy{part}": Link(f"{root}/shared/tidy{part}")})
    assert ns.remove_skill("tidy", root=root).id == "tidy"
    assert (os.listdir(root / ".agents/skills"), os.listdir(root / "shared/tidy")) == ([], ["SKILL.md"])


@pytest.mark.parametrize("link", [".agents/skills", ".agents/skills/group"])
def test_remove_does_not_reach_through_a_linked_folder(root, link):
    build(root, skill("shared/tidy"), {link: Link(root / "shared")})
    with pytest.raises(ns.SkillError, match="through the link"):
        ns.remove_skill("tidy", root=root)
    assert (root / "shared/tidy/SKILL.md").exists()


def test_remove_where_one_container_is_a_link_to_another(root):
    build(root, skill(".claude/skills/tidy"), {".agents/skills": Link("../.claude/skills")})
    ns.remove_skill("tidy", root=root)
    assert os.listdir(root / ".claude/skills") == []


def test_remove_says_what_takes_the_skills_place(root):
    build(root, skill(".agents/skills/dup"), skill(".claude/skills/dup", "Differs."))
    assert (
        native("dup now means another skill, .claude/skills/dup/SKILL.md")
        in run("remove", "dup", "-y", cwd=root).stderr
    )
    assert run("remove", "dup", "-y", cwd=root).stderr == ""


@pytest.mark.parametrize("link", [".claude/skills/real", "api/.claude/skills/real"])
def test_remove_names_the_links_that_it_breaks(root, link):
    links = {link: Link(root / ".agents/skills/real"), ".agents/skills/older": Link("nothing")}
    result = run("remove", ".:real", "-y", cwd=build(root, skill(".agents/skills/real"), links))
    assert result.stderr == native(f"nested-skills: the link {link} now leads nowhere; remove it too\n")
    assert run("remove", "real", "-y", cwd=root).returncode == 0
    assert not (root / link).is_symlink()


@pytest.mark.parametrize(
    ("part", "content", "opens"),
    [("/SKILL.md", "text", True), ("", Link("nothing"), False), ("/SKILL.md", Link("nothing"), False)],
)
@pytest.mark.parametrize("container", ["~/.agents/skills", ".agents/skills", "api/.claude/skills/group"])
def test_a_broken_skill_goes_by_its_folder(root, home, container, part, content, opens):
    top, container = home if container[0] == "~" else root, container.removeprefix("~/")
    build(top, {f"{container}/bad{part}": content})
    result = run("open", "bad", cwd=root, env={"VISUAL": python_command("import sys; print(sys.argv[1])")})
    assert result.stdout == (f"{top / container / 'bad/SKILL.md'}\n" if opens else "")
    assert ("use `remove`" in result.stderr) != opens
    assert ns.remove_skill("bad", root=root).name == "bad"
    assert os.listdir(top / container) == []


def test_broken_namesakes_can_each_be_named(root):
    build(root, {f"{each}/skills/bad/SKILL.md": "text" for each in (".agents", ".claude", "api/.agents")})
    assert ns.remove_skill("api:bad", root=root).scope == "api"
    with pytest.raises(ns.AmbiguousSkillError) as caught:
        ns.remove_skill("bad", root=root)
    assert [ns.remove_skill(each, root=root).id for each in caught.value.ids] == [".:bad", ".:bad"]


@pytest.mark.parametrize("name", ["group", "skills"])
def test_a_group_or_a_container_is_no_broken_skill(root, name):
    build(root, skill(".agents/skills/group/tidy"), {".claude/skills/SKILL.md": "text", ".codex/skills": Link("gone")})
    with pytest.raises(ns.SkillNotFoundError):
        ns.remove_skill(name, root=root)


def test_the_built_in_skill_cannot_be_removed(root):
    with pytest.raises(ns.SkillError, match="in no container"):
        ns.remove_skill(ns.Session(root).find("create-skill", by="user"), confirm=lambda _: False)


@pytest.mark.parametrize(
    "command",
    [
        ["share", ".:tidy"],
        ["remove", ".:tidy", "-y"],
        ["trust", "--revoke"],
        ["new", "sort", "-d", "Sorts imports, then exports."],
        ["add", "-h"],
    ],
)
def test_a_command_imports_only_what_it_uses(root, command):
    call = [sys.executable, "-X", "importtime", "-m", "nested_skills", *command]
    timings = subprocess.run(
        call, cwd=build(root, skill(".agents/skills/tidy")), capture_output=True, check=True
    ).stderr
    assert not {b"yaml", b"urllib.request", b"subprocess", b"rich", b"tempfile"} & set(timings.split())


@pytest.mark.parametrize(
    ("files", "named"),
    [(skill("more/inner"), native("the skill more/inner")), (repository(), "the git history in .git")],
)
def test_remove_names_other_skills_and_history_and_needs_force(root, files, named):
    folder = build(build(root, skill(".agents/skills/tidy")) / ".agents/skills/tidy", files)
    refused = run("remove", "tidy", "--yes", cwd=root)
    assert (refused.returncode, named in refused.stderr, folder.exists()) == (1, True, True)
    assert named in run("remove", "tidy", "--yes", "--force", cwd=root).stdout
    assert not folder.exists()
