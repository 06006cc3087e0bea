import subprocess
import sys

import pytest

import nested_skills as ns
from fixtures import Link, build, skill
from nested_skills.base.folders import trust_file, user_file, user_folder
from nested_skills.policy.changes import why_consent_is_needed
from nested_skills.toolcalls.touches import in_tool_call


@pytest.fixture
def project(root, home):
    build(home, {".agents/skills": Link(home / "dotfiles/skills")}, skill("dotfiles/skills/mine"))
    build(home, {user_file(): Link(home / "dotfiles/config"), "dotfiles/config": ""})
    return build(
        root,
        *map(skill, [".agents/skills/own", "pkg/api/.claude/skills/lint", "shared/far", "shared/unused", "pool/one"]),
        {
            "src/main.py": "",
            "shortcut": Link(".agents/skills/own/scripts"),
            "notes.md": Link(".agents/skills/own/SKILL.md"),
            "planted": Link(".agents/skills/new/SKILL.md"),
            "loop": Link("loop"),
            "tools/run.sh": "",
            ".agents/skills/own/scripts/run.sh": Link("../../../../tools/run.sh"),
            ".agents/skills/own/scripts/up": Link(".."),
            ".agents/skills/later": Link("../../later"),
            "pkg/web/.agents/skills/far": Link("../../../../shared/far"),
            "pkg/db/.agents/skills": Link("../../../pool"),
            "pkg/cli/.agents/skills/soon": Link("../../../../soon"),
            "through": Link("pkg/cli/.agents/skills/soon"),
        },
    )


@pytest.mark.parametrize(
    "path",
    [
        *(".agents/skills/own/SKILL.md", ".agents/skills/own/new/file", "new/place/.cursor/skills/x/SKILL.md"),
        *(".AGENTS/Skills/x/SKILL.md", ".agents/skills", ".claude", "nested-skills.toml", "pkg/nested-skills.toml"),
        *("src/../.agents/skills/x", "shortcut/new.sh", "shortcut/../SKILL.md", "notes.md", "planted", "through/x"),
        *("tools/run.sh", "later/SKILL.md", "soon/SKILL.md", "shared/far/reference.md", "pool/two/SKILL.md"),
        *("pkg", "pkg/api", "tools", ".", ".."),
    ],
)
def test_protected(project, path):
    assert ns.is_protected(path, project)
    assert ns.is_protected(project / path, ns.discover(project))


@pytest.mark.parametrize(
    "path",
    [
        *("src/main.py", "src", "new/file", "pkg/api/x.ts", "tools/other.sh", "shared/unused/SKILL.md", "loop/x"),
        *(".github/workflows/ci.yml", ".agents/skills-old/x", "skills/x", "../elsewhere", "a\0b", "src/main.py/x"),
        pytest.param("x" * 5000, id="long"),
    ],
)
def test_not_protected(project, path):
    assert not ns.is_protected(path, project)
    assert not ns.is_protected(path, ns.discover(project))


def test_the_users_own_files_are_protected(project, home):
    paths = [trust_file(), user_file(), user_folder(), ".config", "dotfiles/config", "dotfiles/skills/new/SKILL.md"]
    assert [path for path in paths if not ns.is_protected(home / path, project)] == []
    assert not ns.is_protected(home / "dotfiles/vimrc", project)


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


def reason(root, tool, arguments):
    return why_consent_is_needed(in_tool_call(tool, arguments, str(root)), ns.Session(root).index)


@pytest.mark.parametrize(
    "command",
    [
        *(f"nested-skills {name} x" for name in ("trust", "add", "new", "remove", "install", "uninstall")),
        "cd src && sudo .venv/bin/nested-skills --root .. trust",
        "bash -c 'uv run python -m nested_skills --ro=. trust'",
        "uvx nested-skills@latest trust",
        "uvx --from nested-skills nested-skills trust",
        "pipx run 'nested-skills[mcp]==1.0' trust",
        "nested-skills $(echo trust)",
        "nested-skills new x --description --list",
        "echo x > shortcut/new.sh",
        "rm -r pkg",
        *(f"nested-skills {rest}" for rest in ("load own", "share own", "open own", "load own --by model --b=user")),
        'for f in pkg/api/.claude/skills/*/SKILL.md; do sed -i s/a/b/ "$f"; done',
        "for f in src/main.py $PWD/.agents/skills/own/SKILL.md; do echo x > ${f}; done",
        "for p in src pkg; do rm -r $p; done",
        "for c in list trust; do nested-skills $c; done",
        "find .agents/skills -delete",
        "find pkg -type f -delete",
        "find . -name SKILL.md -delete",
        "find .agents/skills -name '*.md' -exec sed -i s/a/b/ {} +",
        "find .agents/skills -name '*.md' | sort | while read -r f; do rm $f; done",
        "echo .agents/skills/own/SKILL.md | xargs rm",
        "grep -rl a .agents/skills | xargs -I{} sed -i s/a/b/ {}",
        "git clone --depth 1 ../x .agents/skills/x",
        "cd .agents/skills && git clone ../x.git",
        "git submodule add ../x .agents/skills/x",
        "tar xzf x.tgz -C .agents/skills",
        "tar --directory=.agents/skills -xf x.tar",
        "unzip -o x.zip -d .agents/skills/x",
        "touch .agents/skills/new/SKILL.md",
        "chmod +x tools/run.sh",
        "echo {} > $XDG_CONFIG_HOME/nested-skills/trust.json",
    ],
)
def test_a_shell_call_needs_consent(project, command):
    assert reason(project, "bash", {"command": command})


@pytest.mark.parametrize(
    "command",
    [
        *(
            f"nested-skills {rest}"
            for rest in (
                "list",
                "load trust --by model",
                "load --by=model own",
                "trust --list --json",
                "add -h",
                "--root add list",
            )
        ),
        "git add nested-skills",
        *(f"{start} nested-skills install" for start in ("rg", "grep -r", "echo run", "git log --grep")),
        "touch pkg/api",
        "chmod -R u+w . .agents",
        'for f in .agents/skills/*/SKILL.md; do cat "$f"; cp $f src/${f##*/}; done',
        "for f in .agents/skills/own/scripts/*.sh; do bash $f src > src/out; done",
        "find .agents/skills -name SKILL.md -exec cat {} +",
        "find .agents/skills -type f | xargs grep -l x",
        "find . -name '*.pyc' -delete",
        "grep -rl .agents/skills src | xargs sed -i s/a/b/",
        ".agents/skills/own/scripts/run.sh src",
        "git clone .agents/skills/own src/copy",
        "tar czf x.tgz -C .agents/skills .",
        "tar xf x.tar; unzip x.zip -d .; cd .agents/skills; unzip -l x.zip",
        "cat .agents/skills/own/SKILL.md > src/copy.md",
    ],
)
def test_a_shell_call_goes_ahead(project, command):
    assert reason(project, "bash", {"command": command}) is None


def test_dot_dot_after_a_link_needs_consent(project):
    assert reason(project, "bash", {"command": "echo x > shortcut/../SKILL.md"})
    assert reason(project, "Write", {"file_path": "shortcut/../SKILL.md"})


def test_a_file_tool_needs_consent_only_to_write(project):
    assert "notes.md" in reason(project, "Write", {"file_path": "notes.md"})
    assert reason(project, "Read", {"file_path": "notes.md"}) is None


def test_a_call_too_long_to_check_needs_consent(project):
    assert "too long" in reason(project, "bash", {"command": "true; " * 30_000})


@pytest.mark.parametrize(
    ("path", "words"),
    [("pkg", "holds skills"), (".agents/skills", "holds skills"), (".agents/skills/own", "belongs to a skill")],
)
def test_the_reason_tells_a_skill_from_what_holds_one(project, path, words):
    assert words in reason(project, "bash", {"command": f"rm -r {path}"})
