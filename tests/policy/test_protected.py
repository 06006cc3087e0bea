import subprocess
import sys

import pytest

import nested_skills as ns
from fixtures import build, skill
from nested_skills.base.folders import trust_file, user_file, user_folder


@pytest.mark.parametrize(
    "path",
    [
        *(".agents/skills/own/SKILL.md", ".agents/skills/own/new/file", "new/place/.cursor/skills/x/SKILL.md"),
        *(".AGENTS/Skills/x/SKILL.md", ".agents/skills", ".claude", "nested-skills.toml", "pkg/nested-skills.toml"),
        *("src/../.agents/skills/x", "shortcut/new.sh", "notes.md", "planted", "through/x"),
        *("tools/run.sh", "later/SKILL.md", "soon/SKILL.md", "shared/far/reference.md", "pool/two/SKILL.md"),
        *("pkg", "pkg/api", "tools", ".", ".."),
    ],
)
def test_protected(linked, path):
    assert ns.is_protected(path, linked)
    assert ns.is_protected(linked / path, ns.discover(linked))


@pytest.mark.parametrize(
    "path",
    [
        *("src/main.py", "src", "new/file", "pkg/api/x.ts", "tools/other.sh", "shared/unused/SKILL.md", "loop/x"),
        *(".github/workflows/ci.yml", ".agents/skills-old/x", "skills/x", "../elsewhere", "a\0b", "src/main.py/x"),
        pytest.param("x" * 5000, id="long"),
    ],
)
def test_not_protected(linked, path):
    assert not ns.is_protected(path, linked)
    assert not ns.is_protected(path, ns.discover(linked))


def test_a_files_main_stream_on_windows_is_that_file(root):
    assert ns.is_protected("nested-skills.toml::$DATA", root)


def test_the_users_own_files_are_protected(linked, home):
    paths = [trust_file(), user_file(), user_folder(), ".config", "dotfiles/config", "dotfiles/skills/new/SKILL.md"]
    assert [path for path in paths if not ns.is_protected(home / path, linked)] == []
    assert not ns.is_protected(home / "dotfiles/vimrc", linked)


def test_configured_containers_add_to_the_usual_ones(root):
    index = ns.discover(root, containers=["prompts"])
    assert ns.is_protected("a/prompts/x/SKILL.md", index)
    assert ns.is_protected("a/.claude/skills/x/SKILL.md", index)


def test_a_root_that_holds_only_nested_skills(root):
    assert not ns.is_protected(".", root)
    assert ns.is_protected(".", build(root, skill("a/.agents/skills/x")))


def test_an_ordinary_write_costs_no_walk_and_no_slow_import(project):
    script = """if True:
        import sys
        before = set(sys.modules)
        import nested_skills as ns, nested_skills.policy.changes, nested_skills.policy.access
        def note(frame, event, function):
            assert event != "c_call" or function.__name__ not in ("refresh", "discover"), function
        sys.setprofile(note)
        print(ns.is_protected("src/main.py"), ns.is_trusted("."))
        print({"typing", "pathlib", "dataclasses", "logging"} & (set(sys.modules) - before))
    """
    build(project, {"SKILL.md": ""})
    assert subprocess.check_output([sys.executable, "-c", script], cwd=project, text=True) == "False False\nset()\n"
