"""The manual's examples run, in order, in a git copy of the example monorepo."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import nested_skills as ns
from fixtures import Link, build, git, skill
from host_shells import require, run_in_bash
from nested_skills import _core
from nested_skills.cli import COMMANDS
from nested_skills.settings import options

CHECKOUT = Path(__file__).parent.parent
PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def read(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(read(page))], ids=lambda page: page.name)
def test_examples(page, root, monkeypatch):
    shutil.copytree(CHECKOUT / "examples/monorepo", root, dirs_exist_ok=True)
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        git(root, *command)
    monkeypatch.chdir(root)
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    namespace = {"__name__": "__main__"}
    for language, text in BLOCK.findall(read(page)):
        if language == "python":
            for extra in re.findall(r"(?m)^(?:from|import) \S*?\b(deepagents|pydantic_ai|agents|strands)\b", text):
                pytest.importorskip(extra)
            exec(compile(text, str(page), "exec", dont_inherit=True), namespace)
            continue
        for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
            if re.match("nested-skills (install|doctor)", command):
                require()
            result = run_in_bash(command)
            assert result.returncode == 0, f"{command}\n{result.stderr}"
            pattern = ".*".join(map(re.escape, expected.strip().split("..."))).replace("/", r"(?:/|\\+)")
            assert re.fullmatch(pattern, result.stdout.strip(), re.DOTALL), f"{command}\n{result.stdout}"


def test_the_recipe_for_a_commit_finds_linked_skills_as_a_checkout_does(root):
    links = {
        ".claude/skills": Link("../.agents/skills"),
        "web/.agents/skills/shared": Link("../../../library/shared"),
        "api/.agents/skills/alias": Link("../../../web/.agents/skills/shared"),
        "api/.agents/skills/broken": Link("../nowhere"),
    }
    build(root, skill(".agents/skills/style"), skill("library/shared"), links)
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        git(root, *command)
    (recipe,) = (text for _, text in BLOCK.findall(read(CHECKOUT / "docs/sources.md")) if "def index_at" in text)
    exec(recipe.partition("\nassert ")[0], namespace := {"ns": ns})
    ids = [each.id for each in namespace["index_at"](root, "HEAD")]
    assert ids == [each.id for each in ns.discover(root)] == ["style", "api:shared", "web:shared"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", read(page), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(target), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}, file


def test_the_readme_has_a_row_for_every_page():
    rows = re.findall(r"^\| \[.*?\]\((docs/.*?)\)", read(CHECKOUT / "README.md"), re.MULTILINE)
    assert sorted(CHECKOUT / row for row in rows) == sorted((CHECKOUT / "docs").glob("*.md"))


def test_the_manual_has_every_public_name():
    manual = "".join(map(read, (CHECKOUT / "docs").glob("*.md")))
    assert [name for name in ns.__all__ if not re.search(rf"[`.]{name}\b", manual)] == []


def test_the_manual_has_every_command_option_and_code():
    reference, skills = read(CHECKOUT / "docs/reference.md"), read(CHECKOUT / "docs/skills.md")
    names = [*COMMANDS, *options.Settings.definitions, *dir(ns.Session)]
    public = [name for name in names if not name.startswith("_")]
    assert [name for name in public if not re.search(rf"[`.]{name}\b", reference)] == []
    assert [code for code in _core.DIAGNOSTIC_CODES if f"`{code}`" not in skills] == []


def test_the_demo_shows_gating():
    demo = subprocess.run([sys.executable, CHECKOUT / "examples/demo.py"], capture_output=True, text=True, check=True)
    assert "The model starts with: house-style\n" in demo.stdout
    assert "- packages/web:lint: " in demo.stdout
