"""The tokens in the real agents' requests, with and without us. Each test prints rows of a Markdown table.

One scripted conversation is played on each tree: a survey of every scope, a read in one of them, and an unrelated call.
With `--tree`, those trees take the place of the generated ones.
"""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from functools import cache
from itertools import islice, pairwise
from pathlib import Path
from random import Random

import pytest
from agent_hosts import Claude, Codex, Copilot, Gemini, read, shell
from opencode_hosts import Opencode, Opencode2

import nested_skills as ns
import prose
import trees
from nested_skills._core import count_tokens

pytestmark = pytest.mark.timeout(0)

COMMAND = Path(sys.executable).with_name("nested-skills")
ROOT_HEAVY = 1_000  # skills at the root
PROBE = "probe.txt"
LISTED_NAME = re.compile(r"^\s*- (\S+?):?(?:\s|$)|<name>\s*([^<\s]+)\s*</name>", re.MULTILINE)

every_agent = pytest.mark.parametrize(
    "agent", [Opencode, Opencode2, Codex, Gemini, Claude, Copilot], ids=lambda agent: agent.name
)


def pytest_generate_tests(metafunc):
    paths = [path.resolve() for path in metafunc.config.getoption("tree")]
    sources = paths or ["small", "root-heavy"]
    metafunc.parametrize("project", sources, ids=[Path(each).name for each in sources], indirect=True, scope="module")


@pytest.fixture(scope="module")
def project(request):
    """A copy, since agents write in their project. Its path is short, since they list a path for each skill."""
    with tempfile.TemporaryDirectory(prefix="") as folder:
        root = Path(folder).resolve() / Path(request.param).name
        if request.param == "root-heavy":
            write_root_heavy(root)
        else:
            source = trees.tree(request.param) if request.param in trees.SHAPES else request.param
            shutil.copytree(source, root, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        subprocess.run(["git", "init", "--quiet", root], check=True)
        for scope in [".", *scopes_by_cost(root)]:
            (root / scope / PROBE).write_text("version 1\n")
        yield root


def write_root_heavy(root):
    for name, text in islice(prose.skills(Random(0)), ROOT_HEAVY):
        (root / ".agents/skills" / name).mkdir(parents=True)
        (root / ".agents/skills" / name / "SKILL.md").write_text(text)


@cache
def scopes_by_cost(root):
    return [scope.scope for scope in sorted(ns.cost(ns.discover(root)).scopes, key=lambda scope: scope.tokens)]


@cache
def requests_of(agent, root, *install):
    """The text of the four requests. `install` are that command's arguments; with none, the agent runs alone."""
    if reason := agent.why_unavailable():
        pytest.skip(reason)
    scopes = scopes_by_cost(root) or ["."]
    survey = shlex.join(["grep", "-c", "version", *(f"{scope}/{PROBE}" for scope in scopes)])
    with tempfile.TemporaryDirectory(prefix="") as home:
        host = agent(Path(home), root)
        for words in (["install", *install, "--global"], ["trust"]) if install else ():
            environment = {"HOME": home, "PATH": "/usr/bin:/bin"}
            subprocess.run([COMMAND, *words], cwd=root, env=environment, check=True, capture_output=True)
        run = host.run([shell(survey), read(f"{scopes[-1]}/{PROBE}"), shell("echo done")], timeout=300)
    assert len(run.requests) == 4, run.stderr
    assert "version 1" in run.requests[2].text
    return [request.text for request in run.requests]


def times_listed(text):
    return Counter(in_a_line or in_xml for in_a_line, in_xml in LISTED_NAME.findall(text))


@cache
def built_in(agent):
    """What the agent lists in an empty project. A skill of the tree may have the same name as one of these."""
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as root:
        subprocess.run(["git", "init", "--quiet", root], check=True)
        return times_listed(agent(Path(home), Path(root)).run(timeout=300).requests[0].text)


def compare(capsys, agent, label, root, alone, with_us):
    """Prints how many of the tree's skills each side has named by the end, its first request, and what we add later."""
    skills = ns.discover(root).skills
    theirs, ours = (times_listed(requests[-1]) - built_in(agent) for requests in (alone, with_us))
    named = [len({key for s in skills for key in (s.name, s.id) if listed[key]}) for listed in (theirs, ours)]
    added = [count_tokens(one) - count_tokens(other) for one, other in zip(with_us, alone, strict=True)]
    cells = [f"{figure:,}" for figure in (*named, count_tokens(alone[0]), count_tokens(with_us[0]))]
    cells += [f"{later - earlier:+,}" for earlier, later in pairwise(added)]
    with capsys.disabled():
        print(f"\n| {root.name} | {label} | {' | '.join(cells)} |")

    assert [skill.name for skill in skills if 0 < theirs[skill.name] < ours[skill.name]] == [], "we listed these again"
    # The ids of tool calls are random, so two runs differ by a few tokens.
    assert added[3] - added[2] < 50, "an unrelated call was used to feed in more"


@every_agent
def test_with_and_without_us(agent, project, capsys):
    alone = requests_of(agent, project)
    with_us = requests_of(agent, project, agent.name.removesuffix("2"))
    compare(capsys, agent, agent.name, project, alone, with_us)
    if scopes := scopes_by_cost(project):
        worked_with = [skill for skill in ns.discover(project).skills_in(scopes[-1]) if skill.model_invocable]
        listed = times_listed(with_us[2])
        # A hook has room for only part of a large scope, and sends the rest with the next touch.
        enough = all if agent in (Opencode, Opencode2) else any
        assert enough(listed[skill.name] or listed[skill.id] for skill in worked_with if not skill.paths)


def test_our_catalog_in_place_of_geminis(project, capsys):
    if len(ns.discover(project).skills_in(".")) < ROOT_HEAVY:
        pytest.skip("the tree is not root-heavy")
    alone, with_us = requests_of(Gemini, project), requests_of(Gemini, project, "gemini", "--own-catalog")
    compare(capsys, Gemini, "gemini --own-catalog", project, alone, with_us)
    assert count_tokens(alone[0]) >= 5 * count_tokens(with_us[0])
