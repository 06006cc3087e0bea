"""`add` from this machine, and what holds for every source."""

import base64
import os
import shutil
import signal
import subprocess
import sys
import zipfile

import pytest

import nested_skills as ns
from added_skills import FILES, TEXT, add, contents
from fixtures import COMMAND, Link, build, native, only_on_unix, run, skill
from nested_skills import _core
from nested_skills.manage.bundle import MAX_BYTES, MAX_FILES
from nested_skills.manage.destination import Destination
from terminal import converse


@pytest.fixture
def source(tmp_path):
    folder = build(tmp_path / "download", FILES)
    (folder / "run.sh").chmod(0o4755)
    return folder


def link(data):
    return f"zed://skill?data={base64.urlsafe_b64encode(data).decode().rstrip('=')}"


def test_a_folder_is_copied_unchanged_as_it_was_shown(root, source):
    def confirm(preview):
        assert (preview.name, preview.description, preview.body) == ("tidy", "Tidies up.", "First, sweep.")
        assert [file.path for file in preview.files] == list(FILES)
        assert os.listdir(root) == []
        build(source, {"run.sh": "changed since"})
        return True

    file = ns.add_skill(build(source, {".git/config": ""}), root=root, confirm=confirm)
    assert (file, contents(file.parent)) == (root / ".agents/skills/tidy/SKILL.md", FILES)
    modes = [(file.parent / name).stat().st_mode & 0o4100 for name in FILES]
    assert modes == [0, 0, 0o100 if os.name != "nt" else 0]
    assert os.listdir(root / ".agents/skills") == ["tidy"]


@pytest.mark.parametrize("answer", [False, None, "no"])
def test_anything_but_true_declines(root, source, answer):
    assert ns.add_skill(source, root=root, confirm=lambda _: answer) is None
    assert os.listdir(root) == []


def test_a_file_or_a_link_gives_one_file(root, source):
    wrapped = f" {link(TEXT)[:40]}\n{link(TEXT)[40:]}&from=mail\n"
    for each in (source / "SKILL.md", link(TEXT), wrapped):
        assert contents(add(each, root, force=True).parent) == {"SKILL.md": TEXT}


@pytest.mark.parametrize("file", ["sweep.md", "sweep/SKILL.md"])
def test_a_nameless_skill_is_named_for_its_file(root, tmp_path, file):
    build(tmp_path, {file: "---\ndescription: Sweeps.\n---\n"})
    assert add(tmp_path / file, root).parent.name == "sweep"


def test_choosing_among_several(root, tmp_path):
    other = skill("old/two", "Differs.")
    pack = build(tmp_path / "pack", skill("skills/one"), skill(".claude/skills/one"), skill("skills/two"), other)
    assert add(pack, root, skill="one").parent.name == "one"
    with pytest.raises(ns.SkillNotFoundError, match="--skill: one, two"):
        add(pack, root)
    with pytest.raises(ns.SkillNotFoundError, match="it has one, two"):
        add(pack, root, skill="../download")
    with pytest.raises(ns.AmbiguousSkillError, match=r"\./old/two, \./skills/two"):
        add(pack, root, skill="two")
    assert "Differs." in add(pack, root, skill="./old/two").read_text()


def test_a_link_inside_the_folder_becomes_a_copy(root, source):
    folder = add(build(source, {"again.sh": Link(source / "run.sh"), "art": Link("assets")}), root).parent
    assert contents(folder) == FILES | {"again.sh": FILES["run.sh"], "art/logo.bin": FILES["assets/logo.bin"]}
    assert not any(path.is_symlink() for path in folder.rglob("*"))


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"a/key": Link("../../private/key")}, "leaves the skill's folder"),
        ({"keys": Link("../private")}, "leaves the skill's folder"),
        ({".git/config": "", "config": Link(".git/config")}, "leaves the skill's folder"),
        ({"a/up": Link("..")}, "loop of links"),
        ({"a/b": Link("../b"), "b/a": Link("../a")}, "loop of links"),
        ({"gone": Link("nothing")}, "leads nowhere"),
        ({"SKILL.md": "---\nname: ../../up\ndescription: x\n---\n"}, "may hold only"),
        ({"SKILL.md": "---\nname: tidy\n---\n"}, "no description"),
        ({"SKILL.md": "# Just Markdown"}, "no frontmatter"),
        ({"SKILL.md": TEXT.ljust(5 << 20)}, "4 MiB"),
        ({f"many/{number % 40}/{number}": "" for number in range(MAX_FILES)}, "2,000 files"),
    ],
)
def test_a_refused_folder_leaves_nothing(root, source, files, said):
    build(source.parent, {"private/key": "secret"})
    with pytest.raises(ns.InvalidSkillError, match=said):
        add(build(source, files), root)
    assert os.listdir(root) == []


@only_on_unix("pipes among its files")
def test_a_huge_file_and_a_pipe_are_refused_unread(root, source):
    os.truncate(source / "run.sh", MAX_BYTES * 100)
    with pytest.raises(ns.InvalidSkillError, match="32 MiB"):
        add(source, root)
    os.mkfifo(source / "pipe.md")
    with pytest.raises(ns.InvalidSkillError, match="not a regular file"):
        add(source / "pipe.md", root)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("zed://settings?data=AAAA", "holds no skill"),
        ("zed://skill?data=", "holds no skill"),
        ("zed://skill?data=é!", "not base64url"),
        (link(b"---\ndescription: x\n---\n"), "has no name"),
        pytest.param(link(TEXT.ljust(102_401)), "100 KiB", id="large"),
        *((text, "does not exist") for text in ("", "typo.md", "skills/typo", "ext::true", "-u:x", "ssh://-oOption")),
    ],
)
def test_a_wrong_source(root, given, said):
    with pytest.raises(ns.SkillError, match=said):
        add(given, root)


def test_only_force_replaces(root, source):
    old = build(root / ".agents/skills/tidy", {"SKILL.md": "old", "stale": ""})
    assert "--force" in run("add", source, "--yes", cwd=root).stderr
    assert contents(old) == {"SKILL.md": b"old", "stale": b""}
    assert "Replaces" in run("add", source, "--yes", "--force", cwd=root).stdout
    assert (contents(old), os.listdir(old.parent)) == (FILES, ["tidy"])


def test_force_replaces_a_link_and_not_its_target(root, source):
    build(root, skill("shared/tidy"), {".agents/skills/tidy": Link(root / "shared/tidy")})
    assert not add(source, root, force=True).parent.is_symlink()
    assert list(contents(root / "shared")) == ["tidy/SKILL.md"]


@pytest.mark.parametrize("folder", [".opencode/skills/tidy", ".claude/skills/tidy", ".agents/skills/group/tidy"])
def test_force_replaces_a_namesake_where_it_is(root, source, folder):
    build(root, skill(folder, "Old."))
    assert native(f"{folder}; pass --force") in run("add", source, "--yes", cwd=root).stderr
    assert native(f"Replaced {folder}/SKILL.md") in run("add", source, "--yes", "--force", cwd=root).stdout
    assert contents(root) == {f"{folder}/{path}": data for path, data in FILES.items()}


def test_the_preview_names_all_that_is_lost(root, source):
    build(root / ".agents/skills/tidy", FILES | {"run.sh": "mine", ".env": "", "notes/a.md": "", "up": Link("..")})
    shown = run("add", source, "--force", cwd=root).stdout.partition("Loses")[2].partition("Warning")[0]
    lost = [".env (deleted)", "notes/a.md (deleted)", "run.sh (overwritten)", "up (deleted)"]
    assert [line.strip() for line in shown.splitlines()] == lost


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize("given", [".agents/skills/tidy/SKILL.md", ".agents/skills/tidy", ".agents", "alias/SKILL.md"])
def test_a_skill_is_never_replaced_by_a_part_of_itself(root, given, force):
    folder = build(root / ".agents/skills/tidy", FILES)
    with pytest.raises(ns.InvalidSkillError, match="which it would replace"):
        add(build(root, {"alias": Link(folder)}) / given, root, force=force)
    assert contents(folder) == FILES


def test_a_lone_file_must_be_the_skill_that_was_asked_for(root, source):
    for each in (source / "SKILL.md", link(TEXT)):
        with pytest.raises(ns.SkillNotFoundError, match="no skill named 'other'; it has tidy"):
            add(each, root, skill="other")
        assert add(each, root, skill="tidy", force=True).exists()


def test_a_local_add_imports_nothing_for_other_sources(root, source):
    call = [sys.executable, "-X", "importtime", "-m", "nested_skills", "add", source, "--yes"]
    timings = subprocess.run(call, cwd=root, capture_output=True, check=True).stderr
    assert not {b"pathlib", b"urllib.parse", b"nested_skills.manage.existing"} & set(timings.split())


def test_force_never_replaces_a_group(root, source):
    with pytest.raises(ns.SkillExistsError, match="group of other skills"):
        add(source, build(root, skill(".agents/skills/tidy/inner")), force=True)


def test_a_skill_that_appears_during_the_question_is_kept(root, source):
    with pytest.raises(ns.SkillExistsError, match="meantime"):
        ns.add_skill(source, root=root, force=True, confirm=lambda _: bool(build(root, skill(".agents/skills/tidy"))))
    assert list(contents(root)) == [".agents/skills/tidy/SKILL.md"]


def test_a_file_that_the_preview_did_not_name_is_never_lost(root, source):
    folder = build(root / ".agents/skills/tidy", FILES)
    with pytest.raises(ns.SkillExistsError, match="meantime"):
        ns.add_skill(source, root=root, force=True, confirm=lambda _: bool(build(folder, {"new": "work"})))
    assert contents(folder) == FILES | {"new": b"work"}


def test_a_skill_that_appears_while_the_preview_is_made_is_kept(root, source, monkeypatch):
    monkeypatch.setattr(Destination, "why_not_found", lambda _: build(root, skill(".agents/skills/tidy")) and None)
    with pytest.raises(ns.SkillExistsError, match="meantime"):
        add(source, root)
    assert list(contents(root)) == [".agents/skills/tidy/SKILL.md"]


def test_of_parallel_adds_one_wins(root, source):
    adds = [subprocess.Popen([COMMAND, "add", source, "-y"], cwd=root, stdout=subprocess.DEVNULL) for _ in range(5)]
    assert sorted(each.wait() for each in adds) == [0, 1, 1, 1, 1]
    assert os.listdir(root / ".agents/skills") == ["tidy"]


@pytest.mark.parametrize("linked", [".agents", ".agents/skills"])
def test_force_deletes_nothing_through_a_linked_container(root, source, tmp_path, linked):
    shared = build(tmp_path / "shared", skill(".agents/skills/tidy"))
    before = contents(shared)
    with pytest.raises(ns.SkillError, match="reached through the link"):
        add(source, build(root, {linked: Link(shared / linked)}), force=True)
    assert contents(shared) == before


KILLED_AT_A_RENAME = """
import os, sys
import nested_skills as ns
from nested_skills import _core

def then_die(function):
    return lambda *paths: (function(*paths), os._exit(9))

os.rename = then_die(os.rename)
_core.exchange = then_die(_core.exchange) if sys.argv[2] == "True" else lambda *_: False
ns.add_skill(sys.argv[1], force=True, confirm=lambda _: True)
"""


@pytest.mark.parametrize("can_swap", [pytest.param(True, marks=only_on_unix("swap of two folders")), False])
def test_a_kill_strands_no_skill(root, source, can_swap):
    build(root, skill(".agents/skills/tidy", "Old."))
    assert subprocess.call([sys.executable, "-c", KILLED_AT_A_RENAME, source, str(can_swap)], cwd=root) == 9
    assert len(ns.discover(root)) == can_swap
    with pytest.raises(ns.SkillExistsError):
        add(source, root)
    assert [found.description for found in ns.discover(root)] == ["Tidies up." if can_swap else "Old."]
    assert os.listdir(root / ".agents/skills") == ["tidy"]


@pytest.mark.parametrize("existing", [{}, skill(".agents/skills/tidy", "Old.")])
def test_an_interruption_at_the_last_moment_changes_nothing(root, source, monkeypatch, existing):
    before = sorted(build(root, existing).rglob("*")), contents(root)
    rename = os.rename

    def interrupted(old, new):
        if old.endswith(native("node_modules/tidy")):
            assert ns.discover(root).skills == ()
            raise KeyboardInterrupt
        rename(old, new)

    monkeypatch.setattr(os, "rename", interrupted)
    monkeypatch.setattr(_core, "exchange", lambda *_: False)
    with pytest.raises(KeyboardInterrupt):
        add(source, root, force=True)
    assert (sorted(root.rglob("*")), contents(root)) == before


def test_private_files_are_left_out_and_named(root, source):
    kept = {".env.example": b"", ".gitignore": b"*.log"}
    private = {".env": "", "a/debug.log": "", "node_modules/m": "", ".venv": Link("/nowhere"), "key": Link(".env")}
    shown = run("add", build(source, kept, private), "--yes", cwd=root).stdout
    named = shown.partition("Leaves out")[2].partition("Folder")[0].split()
    assert named == [".env", ".venv", "a/debug.log", "key", "node_modules"]
    assert contents(root / ".agents/skills/tidy") == FILES | kept


def test_every_skill_that_is_asked_for_is_added_or_none(root, tmp_path):
    pack = build(tmp_path / "pack", skill("a"), skill("b"), skill("c"))
    assert run("add", pack, "--skill", "a", "--skill", "typo", "-y", cwd=root).returncode == 1
    assert os.listdir(root) == []
    assert run("add", pack, "--skill", "a", "--skill", "b", "--skill", "./a", "-y", cwd=root).returncode == 0
    assert sorted(os.listdir(root / ".agents/skills")) == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "folder", "expected"),
    [("Two Words", "two", "two"), ("team:Pay_Bills", "My Skill", "team-pay-bills"), ("日本語", "日本語", "日本語")],
)
def test_a_name_that_discovery_loads_is_added_with_a_warning(root, tmp_path, name, folder, expected):
    source = build(tmp_path / folder, {"SKILL.md": f"---\nname: {name}\ndescription: x\n---\n"})
    assert f"its folder is called {expected}" in run("add", source, "-y", cwd=root).stdout
    assert [(found.name, found.folder.name) for found in ns.discover(root)] == [(name, expected)]


def test_a_pointer_in_place_of_a_file_is_pointed_out(root, source):
    build(source, {"model.bin": "version https://git-lfs.github.com/spec/v1\n"})
    assert "model.bin is only a Git LFS pointer" in run("add", source, cwd=root).stdout


def zipped(file, files):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return file


@pytest.mark.parametrize("top", ["", "tidy/", "pack\\tidy\\"])
def test_a_zip_file(root, tmp_path, top):
    files = {top + path: data for path, data in FILES.items()} | {"__MACOSX/._SKILL.md": "", f"{top}.env": ""}
    assert contents(add(zipped(tmp_path / "tidy.skill", files), root).parent) == FILES


def test_an_archive_that_cannot_be_used_says_why(root, source, tmp_path):
    refused = {
        zipped(tmp_path / "a.zip", FILES | {"../up": ""}): "could leave",
        zipped(tmp_path / "b.zip", FILES | {"big": bytes(MAX_BYTES)}): "32 MiB",
        zipped(tmp_path / "c.zip", FILES | {"run.sh/inner": ""}): "twice",
        build(tmp_path, {"cut.zip": (tmp_path / "a.zip").read_bytes()[:60]}) / "cut.zip": "zip file cannot be read",
        shutil.make_archive(tmp_path / "d", "gztar", source): "unpack it",
        shutil.make_archive(tmp_path / "e", "tar", source): "unpack it",
    }
    for file, said in refused.items():
        with pytest.raises(ns.InvalidSkillError, match=said):
            add(file, root)


def test_off_a_terminal_it_shows_the_skill_and_needs_yes(root, source):
    result = run("add", source, cwd=root, input="y\n")
    assert (result.returncode, "--yes" in result.stderr, os.listdir(root)) == (1, True, [])
    assert all(text in result.stdout for text in ("tidy", "Tidies up.", "First, sweep.", "10 bytes"))
    assert ("10 bytes, executable" in result.stdout) == (os.name != "nt")


@pytest.mark.parametrize(
    ("answer", "status"),
    [("y\n", 0), ("\n", 1), ("\x04", 1), (lambda process: process.send_signal(signal.SIGINT), 130)],
)
def test_on_a_terminal_it_asks(root, source, answer, status):
    assert converse("add", source, cwd=root, answers=[("Add tidy? [y/N]", answer)])[0] == status
    assert os.listdir(root) == ([] if status else [".agents"])


@only_on_unix("control characters in file names")
def test_hidden_text_is_spelled_out(root, source):
    text = '---\nname: tidy\ndescription: "a\\e[2Jb"\nhooks: x\n---\n\x1b]0;t\x07 \u202e \U000e0041 [red]x\n'
    build(source, {"SKILL.md": text, "odd\x1b[1A\nname": ""})
    shown = converse("add", source, cwd=root, answers=[("[y/N]", "n\n")])[1]
    for spelled in (r"a\x1b[2Jb", r"\x1b]0;t\x07 \u202e \U000e0041 [red]x", r"odd\x1b[1A\nname", "hooks: x"):
        assert spelled in shown
    assert not any(raw in shown for raw in ("\x1b[2J", "\x1b]", "\x1b[1A", "\u202e"))
