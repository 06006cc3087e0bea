import json
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nested_skills as ns
from fixtures import build, git, run, run_on_terminal, skill
from nested_skills._core import count_tokens
from nested_skills.costs.counting import O200kCounter


@pytest.fixture
def repo(root):
    return build(
        root,
        skill(".agents/skills/style"),
        skill("a/.agents/skills/one", "开具发票，并核对税率。"),  # noqa: RUF001
        skill("a/b/.agents/skills/two", "Runs `x < y && z` checks. " * 20),
        skill("c/.agents/skills/one"),
        skill("c/.agents/skills/manual", extra="disable-model-invocation: true\n"),
    )


def catalog(root, *touches, **options):
    session = ns.Session(root, stable_prompt=False, **options)
    session.touch(*touches)
    return session.catalog()


@pytest.mark.parametrize("counter", [None, len])
def test_the_figures_count_the_text_that_sessions_send(repo, counter):
    report, count = ns.cost(ns.discover(repo), counter=counter), counter or count_tokens
    assert report.tokenizer == ("len" if counter else "o200k_base")
    assert (report.ungated, report.at_start) == (count(catalog(repo, gate=False)), count(catalog(repo)))
    expected = {scope: count(catalog(repo, scope)) for scope in ("a", "a/b", "c")}
    assert {scope.scope: scope.tokens for scope in report.scopes} == expected
    assert (report.median, report.worst.scope, report.worst.skills) == (sorted(expected.values())[1], "a/b", 3)
    assert report.scope_table == count(ns.Session(repo).scope_table())
    assert (report.skills[0].id, len(report.skills)) == ("a/b:two", 4)


@given(
    st.lists(st.sampled_from([">\n<", "\n-", "-", ".", ">", "\n", "<", "/", " ", "a", "'s", "1", "发", "\r"])).map(
        "".join
    )
)
def test_counting_in_pieces_is_exact(text):
    assert O200kCounter()(text) == count_tokens(text)


# The counts are those of the JavaScript package gpt-tokenizer, with its o200k_base encoding.
@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("How to write and apply migrations in this service.", 10),
        ("当用户需要开具增值税发票或核对税率时使用此技能。", 20),
        ("def total(rows):\n    return sum(r['n'] ** 2 for r in rows if r)  # 12345678\n", 28),
        ("<skill><name>naïve-🚀</name></skill>\n<|endoftext|>", 23),
    ],
)
def test_counts_equal_another_implementations(text, tokens):
    assert count_tokens(text) == tokens


def test_the_budget_cuts_scopes_and_not_the_ungated_figure(repo):
    index = ns.discover(repo)
    report = ns.cost(index, budget=100)
    assert report.ungated == ns.cost(index).ungated
    assert all(len(catalog(repo, scope.scope, budget=100).encode()) <= 100 for scope in report.scopes)
    assert report.worst.tokens < ns.cost(index).worst.tokens


def test_with_no_root_skills_the_start_is_free(root):
    report = ns.cost(ns.discover(build(root, *(skill(f"p{n % 9}/.agents/skills/s{n}") for n in range(130)))))
    assert (report.at_start, len(report.skills)) == (0, 130)


def test_the_cache_bill_by_hand(root):
    index = ns.discover(build(root, skill("a/.agents/skills/x")))

    def counter(text):
        return {"<avai": 100, "- x: ": 90, "<nest": 30, "More ": 10}[text[:5]]

    bills = ns.cost(index, counter=counter, turns=2, turn_tokens=1000, read_price=0.1, write_price=2).caching
    assert bills.ungated == 1100 * 2 + (1100 * 0.1 + 1000 * 2)
    assert bills.gated == 1010 * 2 + (10 * 0.1 + (100 + 2000 + 30) * 2)
    assert bills.stable_prompt == 1010 * 2 + (1010 * 0.1 + 1030 * 2)


def test_commits_are_replayed_as_conversations(repo):
    git(repo, "init", "-q")
    for files in ({}, {"a/\né.ts": ""}, {"README": ""}, {"a/x": "", "c/y": ""}):
        git(build(repo, files), "add", ".")
        git(repo, "commit", "-qm", "Change")
    steps = []
    history = ns.cost(ns.discover(repo), commits=3, progress=lambda *step: steps.append(step)).history
    assert (history.commits, history.never_revealed, steps) == (3, ["a/b:two"], [(1, 3), (2, 3), (3, 3)])
    assert (history.median, history.p95) == (count_tokens(catalog(repo, "a")), count_tokens(catalog(repo, "a", "c")))
    below = ns.cost(ns.discover(repo / "a"), commits=99).history
    assert (below.commits, below.never_revealed) == (3, [])


def test_replay_says_when_there_is_no_history(repo):
    result = run("cost", "--commits", 5, cwd=repo)
    assert (result.returncode, "not in a git repository" in result.stderr) == (1, True)
    git(repo, "init", "-q")
    assert "no commits to replay" in run("cost", "--commits", 5, cwd=repo).stderr


def test_json_has_everything_and_limits_fail_ci(repo):
    report = json.loads(run("cost", "--json", cwd=repo).stdout)
    assert report == ns.cost(ns.discover(repo)).to_json()
    for flag, figure in (("--max-start", report["at_start"]), ("--max-scope", report["worst"]["tokens"])):
        assert run("cost", flag, figure, cwd=repo).returncode == 0
        over = run("cost", flag, figure - 1, cwd=repo)
        assert (over.returncode, flag in over.stderr) == (1, True)


def test_an_empty_project_has_a_report(root):
    assert "0 skills" in run("cost", cwd=root).stdout


@pytest.mark.parametrize("lines", [24, 30, 50])
def test_the_picture_fits_one_screen_at_1000_scopes(root, lines):
    build(root, *(skill(f"packages/group-{n % 7}/发票-package-{n}/.agents/skills/x") for n in range(1000)))
    screen = re.sub(r"\x1b\[[\d;]*m", "", run_on_terminal("cost", cwd=root, columns=80, lines=lines)).splitlines()
    assert len(screen) < lines
    assert max(map(len, screen)) <= 80
    assert all(words in "\n".join(screen) for words in ("█", "more scopes", "stable_prompt", "Other vendors"))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_nothing_else_loads_the_tokenizer(repo):
    code = (
        "import sys, nested_skills as ns\n"
        "def pages(): return int(open('/proc/self/statm').read().split()[1])\n"
        "session = ns.Session(ns.discover(sys.argv[1]))\n"
        "session.touch('a'); session.catalog(); session.scope_table(); session.load('two'); ns.cost\n"
        "before = pages(); ns.cost(session.index); print(pages() - before)"
    )
    grown = subprocess.run([sys.executable, "-c", code, repo], capture_output=True, text=True, check=True).stdout
    assert int(grown) * 4096 > 10 << 20, "the vocabulary was in memory before cost() asked for it"


def test_a_stable_prompt_does_not_hide_what_a_scope_costs(repo):
    index = ns.discover(repo)
    assert ns.cost(index, stable_prompt=True, live=True) == ns.cost(index)
