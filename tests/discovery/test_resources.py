"""Which of the files in a skill's folder it bundles."""

import pytest

import nested_skills as ns
from fixtures import Link, build, git, skill
from nested_skills import _core

FOLDER = ".agents/skills/x"


def bundled(root):
    (found,) = ns.discover(root).skills
    return [file.relative_to(found.folder).as_posix() for file in found.resources()]


def test_private_files_dotfiles_and_other_skills_are_not_bundled(root):
    private = [".env", ".env.local", "node_modules", "py", "a/.env", "a/__pycache__"]
    files = [".env", ".env.local", "node_modules/m", "py/pyvenv.cfg", "a/.env", "a/__pycache__/c"]
    files += [".env.example", ".config/a", "inner/SKILL.md", "inner/notes", "a/b/deep", "a/near", "dist/app.js", "z"]
    links = {"secret": Link(".env"), "theirs": Link("inner/notes"), "same": Link("z")}
    build(build(root, skill(FOLDER)) / FOLDER, dict.fromkeys(files, ""), links)
    assert bundled(root) == ["same", "z", "a/near", "dist/app.js", "a/b/deep"]
    assert _core.private_entries(root / FOLDER) == private


@pytest.mark.parametrize(
    ("outer", "own", "expected"),
    [
        ("", "", ["a.log", "key", "out/b"]),
        ("*.log\nout/", "", ["key"]),
        ("*.log", "!a.log\n/key", ["a.log", "out/b"]),
        (".agents/\n*.log", "", ["a.log", "key", "out/b"]),
        ("*.md\n*.log", "key", ["a.log", "out/b"]),
        ("", "*", ["a.log", "key", "out/b"]),
    ],
)
def test_what_git_ignores_is_left_out_unless_it_ignores_the_skill_too(root, outer, own, expected):
    git(root, "init", "-q")
    build(root, skill(FOLDER), {".gitignore": outer})
    build(root / FOLDER, {"a.log": "", "key": "", "out/b": "", ".gitignore": own})
    assert bundled(root) == expected


def test_a_linked_skill_is_under_the_rules_of_its_real_place(root):
    build(root, skill("lib/x"), {FOLDER: Link("../../lib/x"), "lib/.gitignore": "key", "lib/x/key": "", "lib/x/a": ""})
    assert bundled(root) == ["a"]


@pytest.mark.parametrize("patterns", ["*.log\nout/", ".agents/"])
@pytest.mark.parametrize("version", ["2", "4"])
def test_git_ignores_no_file_that_it_tracks(root, patterns, version):
    git(root, "init", "-q")
    build(root, skill(FOLDER), {".gitignore": patterns})
    build(root / FOLDER, dict.fromkeys(["a.log", "b.log", "out/a", "out/b"], ""))
    git(root / FOLDER, "add", "-f", "SKILL.md", "a.log", "out/a")
    git(root, "update-index", "--index-version", version)
    assert bundled(root) == ["a.log", "out/a"]
