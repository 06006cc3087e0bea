import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

import nested_skills as ns
from fixtures import build, ids, repository, run, skill
from nested_skills import _core
from nested_skills.settings.options import for_core
from stored_index import (
    MANY_DIRECTORIES,
    MANY_SKILLS,
    cache_files,
    contents,
    edit_in_disguise,
    needs_stamps,
    reads_below,
    settle,
    unprivileged,
)

pytestmark = needs_stamps

LINT = "api/.agents/skills/lint"
DAY = 24 * 60 * 60
MANUAL_ONLY = "policy:\n  allow_implicit_invocation: false\n"


@pytest.fixture(autouse=True)
def cache_home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def project(root):
    build(root, MANY_DIRECTORIES, skill(LINT, "One."), skill("web/.agents/skills/ui"), skill("docs/sample"))
    build(root, {"web/.gitignore": "gen\n"}, skill("web/gen/.agents/skills/hidden"))
    settle()
    return root


def stored(root, **options):
    """The index by way of the cache, which must be a fresh walk's."""
    index = ns.discover(root, cache=True, **options)
    assert contents(index) == contents(ns.discover(root, **options))
    return index


def touched(root, *paths):
    """What a hook does in its new process."""
    return _core.unwalked(root, for_core({"cache": True})).refresh(*paths)


def in_python(code, *arguments):
    command = [sys.executable, "-c", f"import sys, nested_skills as ns\n{code}", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_an_unchanged_tree_is_neither_listed_nor_read_nor_stored_again(project):
    stored(project)
    (file,) = cache_files()
    written = file.stat()
    with reads_below(project) as reads:
        index = ns.discover(project, cache=True)
    assert reads == {"."}
    assert ids(index.skills) == ["api:lint", "web:ui"]
    assert index._outside() == [str(project / "docs/sample/SKILL.md")]
    assert file.stat().st_ctime_ns == written.st_ctime_ns


def test_only_the_way_to_a_change_is_read_again(project):
    build(project, skill("api/.agents/skills/other"))
    settle()
    stored(project)
    edit_in_disguise(project / LINT / "SKILL.md", "One", "Two")
    with reads_below(project) as reads:
        index = ns.discover(project, cache=True)
    assert reads == {".", "api", "api/.agents/skills", f"{LINT}/SKILL.md"}
    assert index.skills[0].description == "Two."


def test_a_policy_file_counts_when_it_appears_changes_and_goes(project):
    policy = project / LINT / "agents/openai.yaml"
    changes = [
        (lambda: policy.parent.mkdir(), True),
        (lambda: policy.write_text(MANUAL_ONLY), False),
        (lambda: edit_in_disguise(policy, "false", "true "), True),
        (lambda: edit_in_disguise(policy, "true ", "false"), False),
        (lambda: policy.unlink(), True),
    ]
    index = stored(project)
    for change, is_invocable in changes:
        change()
        settle()
        index = index.refresh("api")
        assert stored(project).skills[0].model_invocable == index.skills[0].model_invocable == is_invocable


def test_the_environment_counts_for_a_repository_inside_the_tree(project, tmp_path, monkeypatch):
    build(project, repository("api"), skill("api/v2/.agents/skills/new"))
    build(tmp_path, {"settings/git/ignore": "v2\n"})
    settle()
    assert "api/v2:new" in ids(stored(project).skills)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    assert "api/v2:new" not in ids(stored(project).skills)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf8_are_stored(project):
    build(project, skill(os.fsdecode(b"caf\xe9") + "/.agents/skills/menu"))
    settle()
    stored(project)
    with reads_below(project) as reads:
        assert len(ns.discover(project, cache=True).skills) == 3
    assert reads == {"."}


@pytest.mark.parametrize("paths", [(), ("api/a.py",)])
def test_a_refresh_reads_no_unchanged_skill_even_without_a_cache(project, paths):
    index = ns.discover(project)
    with reads_below(project) as reads:
        assert index.refresh(*paths) is index
    assert not [path for path in reads if path.endswith("SKILL.md")]
    assert not cache_files()


@pytest.mark.parametrize("paths", [(), ("api/a.py",)])
def test_a_skill_that_was_only_touched_or_pickled_is_read_once(project, paths):
    for index in (ns.discover(project), pickle.loads(pickle.dumps(ns.discover(project)))):
        (project / LINT / "SKILL.md").touch()
        settle()
        for is_first in (True, False):
            with reads_below(project) as reads:
                assert index.refresh(*paths) is index
            assert (f"{LINT}/SKILL.md" in reads) == is_first


def test_a_touch_stores_a_large_scope_and_no_small_one(project):
    touched(project, "api")
    assert not cache_files()
    build(project, MANY_SKILLS)
    settle()
    touched(project, "api")
    assert [file.suffix for file in cache_files()] == [".scope"]
    edit_in_disguise(project / ".codex/skills/s7/SKILL.md", "Does", "Undo")
    with reads_below(project / ".codex") as reads:
        index = touched(project, ".")
    assert reads == {"skills", "skills/s7/SKILL.md"}
    assert index.skills_in(".") == ns.discover(project).skills_in(".")


def test_many_small_scopes_that_are_touched_at_once_are_stored_together(project):
    scopes = [f"wide/{number}" for number in range(70)]
    build(project, *(skill(f"{scope}/.agents/skills/own", "One.") for scope in scopes))
    settle()
    touched(project, *scopes)
    edit_in_disguise(project / "wide/7/.agents/skills/own/SKILL.md", "One", "Two")
    shutil.rmtree(project / "wide/8")
    with reads_below(project / "wide") as reads:
        index = touched(project, *scopes)
    assert reads == {"7/.agents/skills", "7/.agents/skills/own/SKILL.md"}
    assert index.skills == ns.discover(project).skills[2:]


def test_a_small_tree_is_not_stored(root):
    build(root, skill(LINT))
    settle()
    stored(root)
    assert not cache_files()


def test_the_command_stores_unless_it_is_told_not_to(project):
    run("list", "--no-cache", cwd=project)
    build(project, {"nested-skills.toml": "cache = false\n"})
    run("list", cwd=project)
    assert not cache_files()
    (project / "nested-skills.toml").unlink()
    run("list", cwd=project)
    assert cache_files("*.index")


def test_the_cache_is_private(project, cache_home):
    (cache_home / "nested-skills").mkdir(parents=True, mode=0o755)
    stored(project)
    assert [path.stat().st_mode & 0o777 for path in (cache_home / "nested-skills", *cache_files())] == [0o700, 0o600]


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"",
        lambda whole: whole[: len(whole) // 2],
        lambda whole: whole[:-1],
        lambda whole: whole.replace(b"One.", b"Bad."),
        lambda whole: b"SQLite format 3\0" * 500,
    ],
)
def test_a_damaged_file_is_rebuilt(project, damage):
    stored(project)
    (file,) = cache_files()
    damaged = damage(file.read_bytes())
    file.write_bytes(damaged)
    stored(project)
    assert file.read_bytes() != damaged


@pytest.mark.parametrize("make", [lambda path: os.mkfifo(path), os.mkdir, lambda path: path.symlink_to("elsewhere")])
def test_something_else_in_the_place_of_the_file_does_no_harm(project, make):
    stored(project)
    (file,) = cache_files()
    file.unlink()
    make(file)
    stored(project)
    assert cache_files() == [file]


def test_a_file_that_a_project_brings_along_is_not_read(project, monkeypatch):
    """Not even a true copy is, with the right name, owner and mode, in a cache folder that lies in the project."""
    stored(project)
    (file,) = cache_files()
    (project / ".cache/nested-skills").mkdir(parents=True, mode=0o700)
    shutil.copy2(file, project / ".cache/nested-skills")
    monkeypatch.setenv("XDG_CACHE_HOME", str(project / ".cache"))
    with reads_below(project) as reads:
        ns.discover(project, cache=True)
    assert f"{LINT}/SKILL.md" in reads


def test_a_file_that_others_may_write_is_not_read(project):
    stored(project)
    cache_files()[0].chmod(0o666)
    with reads_below(project) as reads:
        ns.discover(project, cache=True)
    assert f"{LINT}/SKILL.md" in reads


def test_a_relative_cache_folder_is_not_used(project, monkeypatch, home):
    monkeypatch.chdir(project)
    monkeypatch.setenv("XDG_CACHE_HOME", "mine")
    stored(project)
    assert not (project / "mine").exists()
    assert list(home.rglob("*.index"))


def test_a_cache_folder_that_is_a_link_is_left_alone(project, cache_home, tmp_path):
    (tmp_path / "documents").mkdir()
    cache_home.mkdir()
    (cache_home / "nested-skills").symlink_to(tmp_path / "documents")
    stored(project)
    assert not cache_files()


def test_a_read_only_cache_folder_is_no_error(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:
        base = Path(folder).resolve()
        base.chmod(0o777)
        monkeypatch.setenv("XDG_CACHE_HOME", str(base))
        project = build(base / "repo", MANY_DIRECTORIES, skill(LINT, "One."))
        settle()
        with unprivileged():
            stored(project)
        (base / "nested-skills").chmod(0o500)
        edit_in_disguise(project / LINT / "SKILL.md", "One", "Two")
        with unprivileged():
            assert stored(project).skills[0].description == "Two."
        assert b"One." in cache_files()[0].read_bytes()


# A limit on the size of files fails a write halfway, as a full disk does, or kills the writer there.
WITH_LITTLE_ROOM = """
import resource, signal
discover = ns.discover
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[2]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
print(discover(sys.argv[1], cache=True).skills[0].description)
"""


def test_a_full_disk_is_no_error_and_leaves_no_draft(project):
    assert in_python(WITH_LITTLE_ROOM, project, "SIG_IGN").communicate()[0] == "One.\n"
    assert not cache_files()


def test_a_kill_in_the_middle_of_a_write_leaves_a_draft_that_is_later_removed(project):
    stored(project)
    edit_in_disguise(project / LINT / "SKILL.md", "One", "Two")
    writer = in_python(WITH_LITTLE_ROOM, project, "SIG_DFL")
    writer.communicate()
    assert writer.returncode == -signal.SIGXFSZ
    (draft,) = cache_files("*.draft")
    os.utime(draft, (time.time() - 3600,) * 2)
    assert stored(project).skills[0].description == "Two."
    assert not draft.exists()


def test_processes_that_change_and_store_one_tree_at_once_each_see_their_own_changes(project):
    code = """
import pathlib, time
root, scope = sys.argv[1:]
folder = pathlib.Path(root, scope, ".agents/skills/own")
folder.mkdir(parents=True)
for number in range(10, 35):
    (folder / "SKILL.md").write_text(f"---\\ndescription: {number}\\n---\\n")
    time.sleep(number % 2 * 0.03)
    index = ns.discover(root, cache=True)
    assert [skill.description for skill in index.skills_in(scope)] == [str(number)]
    assert index.skills_in("api")
"""
    writers = [in_python(code, project, f"wide/{number}") for number in range(4)]
    assert [writer.communicate()[0] for writer in writers] == [""] * 4
    assert len(stored(project).skills) == 6
    assert len(cache_files()) == 1


def test_old_files_are_removed_and_those_in_use_are_not(project, cache_home):
    stored(project)
    (used,) = cache_files()
    stored(project, max_depth=5)
    (cache_home / "nested-skills/notes.txt").touch()
    (unused,) = set(cache_files("*.index")) - {used}
    for file in cache_files():
        os.utime(file, (time.time() - 31 * DAY,) * 2)
    stored(project)
    stored(project, max_depth=6)
    assert [file.exists() for file in (used, unused, cache_home / "nested-skills/notes.txt")] == [True, False, True]


@pytest.mark.parametrize(("count", "size", "kept"), [(300, 1, 255), (8, 100 << 20, 5)])
def test_the_cache_is_bounded_and_keeps_what_was_used_last(project, cache_home, count, size, kept):
    (cache_home / "nested-skills").mkdir(parents=True)
    files = [cache_home / f"nested-skills/{number:016x}.scope" for number in range(count)]
    for number, file in enumerate(files):
        file.touch()
        os.truncate(file, size)
        os.utime(file, (time.time() - 60 * number,) * 2)
    stored(project)
    assert cache_files("*.scope") == files[:kept]
