import json
import os
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nested_skills as ns
from fixtures import build, git, link, run, run_on_terminal, skill
from nested_skills import compat
from nested_skills._core import count_tokens, count_tokens_of_each
from nested_skills.costs.opened import HostFacts, Opened
from nested_skills.settings.options import Settings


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


def as_specified(root):
    return compat.to_prompt([skill.folder for skill in ns.discover(root) if skill.model_invocable])


def report_of(root, *flags):
    return json.loads(run("cost", "--json", *flags, cwd=root).stdout)


@pytest.mark.parametrize("counter", [None, len])
def test_the_figures_count_the_text_that_sessions_send(repo, counter):
    report, count = ns.cost(ns.discover(repo), counter=counter), counter or count_tokens
    assert report.tokenizer == ("len" if counter else "o200k_base")
    assert (report.ungated, report.at_start) == (count(as_specified(repo)), count(catalog(repo)))
    expected = {scope: count(catalog(repo, scope)) for scope in ("a", "a/b", "c")}
    assert {scope.scope: scope.tokens for scope in report.scopes} == expected
    assert (report.median, report.worst.scope, report.worst.skills) == (sorted(expected.values())[1], "a/b", 3)
    assert report.scope_table == count(ns.Session(repo).scope_table())
    assert (report.skills[0].id, len(report.skills)) == ("a/b:two", 4)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"pinned": ["a"]},
        {"gate": False},
        {"mode": "off"},
        {"on_conflict": "skip"},
        {"permissions": {"one": "deny"}},
    ],
    ids=str,
)
def test_a_scopes_figure_is_the_growing_catalog(repo, options):
    manual = "disable-model-invocation: true\n"
    build(
        repo,
        skill("a/b/d/.agents/skills/one", "Shadows its ancestor's."),
        skill("a/b/e/.agents/skills/two", extra=manual),
        skill("c/.agents/skills/style", "Has the name of the root's."),
        skill("c/.agents/skills/sql", extra="paths: '*.sql'\n"),
    )
    scopes = ns.cost(ns.discover(repo), **options).scopes
    assert len(scopes) == 5
    for scope in scopes:
        text = catalog(repo, scope.scope, **options)
        assert (scope.tokens, scope.uncut, scope.skills) == (count_tokens(text),) * 2 + (text.count("\n- "),)


def test_the_baseline_follows_links_as_the_reference_does(root):
    build(root, skill("kept/in/a/much/deeper/folder/x"), {".agents/skills/README": ""})
    link(root / ".agents/skills/x", str(root / "kept/in/a/much/deeper/folder/x"))
    assert ns.cost(ns.discover(root)).ungated == count_tokens(as_specified(root))


PIECES = [*"-.>\n<>/ aZ1_'\r\t\xa0\u0301\u2028\x1c发É", "'s", "'ll", "'R", "  ", "the", "123", ">\n<", "\n- "]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.text()


@given(st.lists(TEXTS, min_size=10))
def test_counting_by_words_is_exact(texts):
    assert count_tokens_of_each(texts) == list(map(count_tokens, texts))


@given(TEXTS, st.sampled_from("-<"), TEXTS)
def test_the_counts_of_lines_add_up(first, mark, second):
    assert count_tokens(f"{first}\n{mark}{second}") == count_tokens(f"{first}\n") + count_tokens(mark + second)


def test_many_texts_keep_their_order():
    texts = ["word " * (number % 17) for number in range(9000)]
    assert count_tokens_of_each(texts) == list(map(count_tokens, texts))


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


def test_past_the_budget_a_scope_is_what_is_really_announced(root):
    build(
        root, *(skill(f"{at}.agents/skills/{at[:1]}topic-{n}", "Word. " * 9) for at in ("", "a/") for n in range(400))
    )
    report, whole = ns.cost(ns.discover(root), budget=900), ns.cost(ns.discover(root), budget=10**6)
    session = ns.Session(root, budget=900)
    news = session.touch("a")
    lines = "".join(re.findall(r"(?m)^- .*\n", news.text))
    assert report.worst.tokens == count_tokens(session.catalog()) + count_tokens(lines)
    assert report.worst.omitted == [skill.id for skill in news.omitted] != []
    assert report.budget.at_start == [skill.id for skill in session.omitted()] != []
    assert report.budget.name_only == list(session.listed())
    assert report.budget.ungated == [skill.id for skill in ns.Session(root, budget=900, gate=False).omitted()]
    assert (report.at_start_uncut, report.worst.uncut) == (whole.at_start, whole.worst.tokens)
    assert report.ungated == whole.ungated


def test_with_every_skill_listed_the_start_is_the_whole_catalog(repo):
    report = ns.cost(ns.discover(repo), mode="all", budget=100)
    assert report.at_start == count_tokens(ns.Session(repo, mode="all").catalog()) == report.worst.tokens
    assert report.budget.ungated == []


def test_measuring_makes_no_copy_of_the_index_with_every_body_in_it(repo):
    index = ns.discover(repo)
    assert Opened(index, Settings({}), HostFacts("")).session.index is index


def test_a_limit_is_not_met_by_cutting(repo):
    report = report_of(repo, "--budget", 50)
    for flag, figure in (("--max-start", report["at_start"]), ("--max-scope", report["worst"]["tokens"])):
        over = run("cost", "--budget", 50, flag, figure, cwd=repo)
        assert (over.returncode, "before it is cut to" in over.stderr, "cut from" in over.stdout) == (1, True, True)


def test_a_skill_with_paths_is_gated_until_a_commit_matches(root):
    build(root, *(skill(f".agents/skills/{kind}", extra=f"paths: '**/*.{kind}'\n") for kind in ("sql", "css")))
    git(root, "init", "-q")
    git(build(root, {"db/a.sql": ""}), "add", ".")
    git(root, "commit", "-qm", "Change")
    report = ns.cost(ns.discover(root), commits=1)
    assert (report.at_start, report.scope_table > 0) == (0, True)
    assert {skill.id: skill.paths for skill in report.skills} == {"sql": ("**/*.sql",), "css": ("**/*.css",)}
    assert (report.history.median, report.history.never_revealed) == (count_tokens(catalog(root, "db/a.sql")), ["css"])
    assert "2 gated by paths" in run("cost", cwd=root).stdout


@pytest.mark.parametrize(
    ("host", "after", "own"),
    [("codex", "PostToolUse", ["style"]), ("gemini", "AfterTool", ["style"]), ("claude", "PostToolUse", [])],
)
def test_a_hook_hosts_figures_are_the_hooks_own_replies(repo, host, after, own):
    build(repo, *(skill(f".cursor/skills/topic-{number}", "Word. " * 20) for number in range(200)))
    git(repo, "init", "-q")
    run("trust", cwd=repo)

    def reply(event, **fields):
        message = json.dumps({"hook_event_name": event, "session_id": "s", "cwd": str(repo)} | fields)
        output = json.loads(run("hook", host, cwd=repo, input=message).stdout)
        return count_tokens(output["hookSpecificOutput"]["additionalContext"])

    report = report_of(repo, "--host", host)
    assert report["at_start"] == reply("SessionStart", source="startup") < report["at_start_uncut"]
    news = reply(after, tool_name="Bash", tool_input={"command": "ls a/b"}, tool_response={})
    assert (report["worst"]["scope"], report["worst"]["tokens"]) == ("a/b", report["at_start"] + news)
    listed = count_tokens(compat.to_prompt([repo / ".agents/skills/style"])) if own else 0
    assert report["host"] == {"name": host, "skills": own, "tokens": listed}
    assert report["caching"]["gated"] == report["caching"]["stable_prompt"]


def test_our_catalog_replaces_opencodes_own(repo):
    assert report_of(repo, "--host", "opencode") == report_of(repo) | {
        "host": {"name": "opencode", "skills": [], "tokens": 0}
    }


def test_with_no_root_skills_the_start_is_free(root):
    report = ns.cost(ns.discover(build(root, *(skill(f"p{n % 9}/.agents/skills/s{n}") for n in range(130)))))
    assert (report.at_start, len(report.skills)) == (0, 130)


def test_the_cache_bill_by_hand(root):
    index = ns.discover(build(root, skill("a/.agents/skills/x")))

    def counter(text):
        return 300 if "<skill>" in text else {"<avai": 100, "- x: ": 90, "<nest": 30, "More ": 10}[text[:5]]

    prices = {"read_price": 0.1, "write_price": 2}
    bills = ns.cost(index, counter=counter, turns=2, turn_tokens=1000, host_tokens=500, **prices).caching
    assert bills.ungated == 1800 * 2 + (1800 * 0.1 + 1000 * 2)
    assert bills.gated == 1510 * 2 + (1510 + 100 + 30 + 1000) * 2
    assert bills.stable_prompt == 1510 * 2 + (1510 * 0.1 + 1030 * 2)


def test_commits_are_replayed_as_conversations(repo):
    git(repo, "init", "-q")
    odd_name = "a/é.ts" if os.name == "nt" else "a/\né.ts"
    for files in ({}, {odd_name: ""}, {"README": ""}, {"a/x": "", "c/y": ""}):
        git(build(repo, files), "add", ".")
        git(repo, "commit", "-qm", "Change")
    steps = []
    history = ns.cost(ns.discover(repo), commits=3, progress=lambda *step: steps.append(step)).history
    assert (history.commits, history.never_revealed, steps) == (3, ["a/b:two"], [(1, 3), (2, 3), (3, 3)])
    assert (history.median, history.p95) == (count_tokens(catalog(repo, "a")), count_tokens(catalog(repo, "a", "c")))
    below = ns.cost(ns.discover(repo / "a"), commits=99).history
    assert (below.commits, below.never_revealed) == (3, [])


def test_the_oldest_commit_of_a_shallow_clone_is_not_replayed(repo, tmp_path_factory):
    git(repo, "init", "-q")
    for files in ({}, {"README": ""}, {"c/y": ""}):
        git(build(repo, files), "add", ".")
        git(repo, "commit", "-qm", "Change")
    clones = {depth: tmp_path_factory.mktemp("clone") for depth in (1, 2)}
    for depth, clone in clones.items():
        git(repo, "clone", "-q", f"--depth={depth}", repo.as_uri(), str(clone))
    history = ns.cost(ns.discover(clones[2]), commits=9).history
    assert (history.commits, history.never_revealed) == (1, ["a:one", "a/b:two"])
    assert "git fetch --deepen 9" in run("cost", "--commits", 9, cwd=clones[1]).stderr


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
    assert ns.cost(index, stable_prompt=False, live=True) == ns.cost(index)
