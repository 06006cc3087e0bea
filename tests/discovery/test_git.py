"""What the core says of a repository, compared with what git says."""

import shutil

import pytest

import nested_skills as ns
from fixtures import Link, build, git, ids, only_on_unix, skill
from nested_skills import _core


def committed(folder):
    build(folder, {"a": ""})
    for command in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Start"]):
        git(folder, *command)
    return folder


@pytest.mark.parametrize(
    ("removed", "files"),
    [
        (None, {}),
        (".git", {".git/": ""}),
        (".git", {".git": ""}),
        (".git", {".git/hooks/pre-commit": ""}),
        (".git", {".git": "gitdir: empty", "empty/": ""}),
        (".git", {".git": "gitdir: ../.git\r\n"}),
        (".git", {".git": "gitdir:../.git"}),
        (".git", {".git": Link("../.git")}),
        (".git/objects", {}),
        (".git/objects", {".git/objects": Link("../../.git/objects")}),
        (".git/refs", {}),
        (".git/HEAD", {}),
        (".git/HEAD", {".git/HEAD": Link("refs/heads/unborn")}),
        (None, {".git/HEAD": ""}),
        (None, {".git/HEAD": "ref: main"}),
        (None, {".git/HEAD": "ref:refs/heads/main"}),
        (None, {".git/HEAD": "a" * 39}),
        (None, {".git/HEAD": "a" * 40}),
    ],
)
def test_a_repository_is_what_git_takes_for_one(root, removed, files):
    git(root, "init", "-q")
    git(root, "init", "-q", "api")
    api = root / "api"
    if removed:
        (api / removed).unlink() if (api / removed).is_file() else shutil.rmtree(api / removed)
    build(api, files)
    is_one = git(api, "rev-parse", "--show-toplevel", check=False).endswith("/api\n")
    assert (_core.is_worktree(api), _core.worktree_around(api)) == (is_one, str(api if is_one else root))


MINE = "[core]\nexcludesFile = ~/mine\n"


@pytest.mark.parametrize(
    ("user", "local", "environment", "applies"),
    [
        ('[includeIf "onbranch:main"]\npath = more', "", {}, True),
        ('[includeIf "onbranch:other/"]\npath = more', "", {}, False),
        ('[includeif "gitdir:repo/"]\npath = more', "", {}, True),
        ('[includeIf "gitdir/i:REPO/"]\npath = more', "", {}, True),
        ("[INCLUDE]\npath = more", "", {}, True),
        ('[includeIf "hasconfig:remote.*.url:ssh://a/**"]\npath = more', '[remote "o"]\nurl = ssh://a/b/c', {}, True),
        ('[includeIf "hasconfig:remote.*.url:ssh://a/**"]\npath = more', '[remote "o"]\nurl = ssh://z/b', {}, False),
        ("", "[extensions]\nworktreeConfig = true", {}, True),
        ("", "[extensions]\nworktreeConfig = false", {}, False),
        ("", "[core]\nexcludesFile = none", {"core.excludesFile": "~/mine"}, True),
        ("", "", {"include.path": "~/more"}, True),
        pytest.param(MINE, "", {"core.excludesFile": ""}, False, marks=only_on_unix("empty variables")),
    ],
)
def test_the_excludes_file_comes_from_wherever_git_finds_it(root, home, monkeypatch, user, local, environment, applies):
    git(root, "init", "-qb", "main")
    build(home, {"mine": "b", "more": MINE, ".gitconfig": user})
    config = (root / ".git/config").read_text() + local
    build(root, skill("b/.agents/skills/x"), {".git/config": config, ".git/config.worktree": MINE})
    for key, value in environment.items():
        for name, text in {"COUNT": "1", "KEY_0": key, "VALUE_0": value}.items():
            monkeypatch.setenv(f"GIT_CONFIG_{name}", text)
    assert git(root, "check-ignore", "b", check=False) == ("b\n" if applies else "")
    assert ids(ns.discover(root).skills) == ([] if applies else ["b:x"])


def test_a_linked_worktree_has_its_own_configuration(root, home, tmp_path):
    git(committed(build(root, skill("b/.agents/skills/x"))), "worktree", "add", "-q", tmp_path / "linked")
    git(root, "config", "extensions.worktreeConfig", "true")
    git(tmp_path / "linked", "config", "--worktree", "core.excludesFile", build(home, {"mine": "b"}) / "mine")
    assert [len(ns.discover(folder)) for folder in (root, tmp_path / "linked")] == [1, 0]


def test_a_submodule_is_one_that_its_superproject_has_set_up(root, tmp_path):
    library = committed(tmp_path / "library")
    submodule = ["-c", "protocol.file.allow=always", "submodule", "-q"]
    git(committed(root), *submodule, "add", "--name", "other/name", library, "deps/lib")
    git(root, *submodule, "add", library, "dropped")
    for name in ("adopted", "clone", "embedded"):
        git(root, "clone", "-q", library, name)
    git(root, *submodule, "add", library, "adopted")
    git(root, "add", "embedded")
    git(root, "commit", "-qm", "More")
    git(root, *submodule, "deinit", "dropped")
    git(root, "clone", "-q", library, "dropped")
    build(root, {"claims/.git": "gitdir: ../.git/modules/other/name"})
    names = [".", "deps", "deps/lib", "adopted", "clone", "embedded", "dropped", "claims"]
    assert {name: found for name in names if (found := _core.superproject(root / name))} == dict.fromkeys(
        ["deps/lib", "adopted"], str(root)
    )
