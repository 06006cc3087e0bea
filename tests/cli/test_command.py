import json
import subprocess
import sys

import pytest

import nested_skills as ns
from fixtures import COMMAND, Link, build, git, native, run, run_on_terminal, skill
from nested_skills.cli import COMMANDS


@pytest.fixture
def repo(root):
    git(root, "init", "-q")
    return build(
        root,
        skill(".agents/skills/lint"),
        skill("pkg/api/.claude/skills/lint", "Lints the API."),
        skill("pkg/api/v2/.claude/skills/deploy", extra="disable-model-invocation: true\n"),
        skill("pkg/web/.claude/skills/ui"),
    )


def listed(*arguments, cwd):
    return [found["id"] for found in json.loads(run("list", "--json", *arguments, cwd=cwd).stdout)["skills"]]


def test_list_is_a_tree_with_diagnostics_on_stderr(repo, home):
    build(home, skill(".agents/skills/lint"), skill(".agents/skills/mine"))
    result = run("list", cwd=build(repo, {"pkg/.agents/skills/bad/SKILL.md": "# Bad"}))
    assert result.stdout.splitlines() == [
        "~ (global)",
        "  lint  (overridden) Does a thing.",
        "  mine  Does a thing.",
        f". ({repo})",
        "│ lint  Does a thing.",
        "├── pkg/api",
        "│   │ lint  Lints the API.",
        "│   └── pkg/api/v2",
        "│         deploy  (manual only) Does a thing.",
        "└── pkg/web",
        "      ui  Does a thing.",
        "",
        "6 skills in 5 scopes",
    ]
    assert result.returncode == 0
    assert result.stderr.startswith(native("pkg/.agents/skills/bad/SKILL.md:1: error: has no frontmatter"))


def test_the_root_is_the_worktree_unless_given(repo):
    assert listed(cwd=repo / "pkg/web") == ["lint", "pkg/api:lint", "pkg/api/v2:deploy", "pkg/web:ui"]
    assert listed("--root", ".", cwd=repo / "pkg/web") == ["ui"]
    assert "1 skill in 1 scope" in run("--root", "pkg/web", "list", cwd=repo).stdout


def test_colour_only_on_a_terminal(repo):
    assert "\x1b[" in run_on_terminal("list", cwd=repo)
    assert "\x1b" not in run("list", cwd=repo).stdout


def test_catalog_and_load_print_what_a_session_gives(repo):
    session = ns.Session(repo)
    news = session.touch("pkg/api/f")
    assert run("catalog", "--touch", "pkg/api/f", cwd=repo).stdout == f"{session.catalog()}\n"
    assert run("catalog", "--touch", "api/f", cwd=repo / "pkg").stdout == f"{session.catalog()}\n"
    answer = json.loads(run("catalog", "--json", "--root", repo, "--touch", "pkg/api/f", cwd=repo.parent).stdout)
    assert (answer["catalog"], answer["announcements"][0]["text"]) == (session.catalog(), news.text)
    assert run("load", "ui", cwd=repo).stdout == f"{session.load('ui')}\n"
    assert json.loads(run("load", "--json", "deploy", cwd=repo).stdout)["id"] == "pkg/api/v2:deploy"


def test_the_user_hears_what_the_budget_cuts(repo):
    assert "3 skills did not fit" in run("catalog", "--no-gate", "--budget", "20", cwd=repo).stderr


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["load", "lnt"], 1, "Did you mean lint?"),
        (["load", "deploy", "--by", "model"], 1, "only the user"),
        (["list", "--root", "missing"], 2, "missing does not exist"),
        (["list", "--threads", "0"], 2, "threads must be"),
        (["catalog", "--pin", "/"], 2, "pinned must"),
        (["cost", "--turns", "0"], 2, "turns must"),
        (["cost", "--read-price", "nan"], 2, "read_price"),
        (["validate", "missing"], 1, "No such file"),
    ],
)
def test_a_failure_is_one_line(repo, arguments, status, words):
    ns.trust(repo)
    result = run(*arguments, cwd=repo)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (status, "", 1)
    assert words in result.stderr


@pytest.mark.parametrize("command", sorted(set(COMMANDS) - {"hook"}))
def test_every_command_has_help_and_refuses_an_unknown_flag(command):
    assert f"usage: nested-skills {command}" in run(command, "--help").stdout
    assert run(command, "--no-such-flag").returncode == 2


def test_a_closed_pipe_is_no_failure(repo):
    build(repo, *(skill(f".agents/skills/s{n}", "x" * 1000) for n in range(200)))
    with subprocess.Popen([COMMAND, "list"], cwd=repo, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_flags_win_over_the_project_and_that_over_the_user(repo, home, encoding):
    build(home, {".config/nested-skills/config.toml": "max_depth = 0\nignore = ['web']"})
    assert listed(cwd=repo) == ["lint"]
    build(repo, {"nested-skills.toml": "# café\r\nmax_depth = 2\r\n".encode(encoding)})
    assert listed(cwd=repo) == ["lint", "pkg/api:lint"]
    assert listed("--max-depth", "3", cwd=repo) == ["lint", "pkg/api:lint", "pkg/api/v2:deploy"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("max-depth = 2", ": max-depth is not an option. Did you mean max_depth?"),
        ('mode = "loud"', ": mode must be one of"),
        ('budget = "big"', ": budget must be a whole number"),
        ('containers = ["/x"]', ": containers must be paths below a scope"),
        ('pinned = ["../x"]', ": pinned must list paths below the root"),
        ("trusted = true", ": trusted is not an option"),
        ('[permissions]\nlint = "yes"', ": permissions.lint must be one of"),
        ("gate = true\nmode = inject", ":2: is not valid TOML"),
        ("\n# café".encode("cp1252"), ":2: is not UTF-8"),
    ],
)
def test_a_wrong_configuration_names_the_file_and_the_key(repo, text, words):
    result = run("list", cwd=build(repo, {"nested-skills.toml": text}))
    assert result.returncode == 2
    assert native(f"{repo}/nested-skills.toml{words}") in result.stderr


def test_which_shows_what_covers_a_file_and_what_lost(repo):
    assert run("which", "v2/new.ts", cwd=repo / "pkg/api").stdout.splitlines() == [
        "v2/new.ts",
        "  pkg/api/v2:deploy (manual only)",
        "  pkg/api:lint",
        "  lint (shadowed by pkg/api:lint)",
    ]


def test_which_shows_permissions(repo):
    build(repo, {"nested-skills.toml": '[permissions]\nui = "deny"\n".:lint" = "ask"\n'})
    assert run("which", "pkg/web", cwd=repo).stdout.splitlines() == ["pkg/web", "  pkg/web:ui (deny)", "  lint (ask)"]
    (answer,) = json.loads(run("which", "--json", "pkg/web", cwd=repo).stdout)["paths"]
    assert [each["permission"] for each in answer["skills"]] == ["deny", "ask"]
    assert "[permissions] deny pkg/web:ui" in run("which", "pkg/web/.claude/skills/ui", cwd=repo).stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_which_reads_a_list_as_windows_saves_it(repo, encoding):
    given = "pkg/api/é.ts\r\n".encode(encoding)
    printed = subprocess.run([COMMAND, "which", "-"], cwd=repo, input=given, capture_output=True, check=True).stdout
    assert (
        printed.split(b"\t")[1].strip()
        == run("which", "-", cwd=repo, input="pkg/api/a").stdout.split("\t")[1].strip().encode()
    )


def test_which_matches_globs_for_each_path_from_stdin(repo):
    build(repo, skill(".agents/skills/sql", extra="paths: '**/*.sql'\n"))
    assert run("which", "-", cwd=repo, input="db/a.sql\ndb/a.md").stdout == "db/a.sql\tlint sql\ndb/a.md\tlint\n"


@pytest.mark.parametrize("command", ["validate", "doctor"])
def test_a_key_that_matches_no_skill_is_pointed_out(repo, home, command):
    right = '"*" = "ask"\n"~:mine" = "deny"\n"pkg/*:ui" = "deny"\nlint = "allow"\n'
    build(repo, {"nested-skills.toml": f'[permissions]\n{right}deplyo = "deny"\n[paths]\n"sql-*" = "*.sql"\n'})
    build(home, {".config/nested-skills/config.toml": '[permissions]\nelsewhere = "deny"\n'})
    ns.trust(repo)
    result = run(command, cwd=repo)
    said = [line.removeprefix("nested-skills: ") for line in (result.stdout + result.stderr).splitlines()]
    assert result.returncode == 0
    assert [line for line in said if "matches no skill" in line] == [
        '"deplyo" under [permissions] in nested-skills.toml matches no skill here. Did you mean deploy?',
        '"sql-*" under [paths] in nested-skills.toml matches no skill here. Correct it, or remove it.',
    ]


def test_validate_does_not_bury_errors_under_warnings(repo):
    links = "".join(f"[a](gone-{number}.md)\n\n" for number in range(30))
    build(repo, skill("z/.agents/skills/links", body=links), {"a/.agents/skills/bad/SKILL.md": "no frontmatter"})
    piped = run("validate", cwd=repo).stdout.splitlines()
    assert (len(piped), "[no-frontmatter]" in piped[-1]) == (31, True)
    screen = run_on_terminal("validate", cwd=repo)
    assert (screen.count("[missing-file]"), screen.count("[no-frontmatter]")) == (2, 1)
    assert "28 more warnings not shown" in screen
    assert "30 missing-file (warning)" in screen
    assert run_on_terminal("validate", "z", cwd=repo).count("[missing-file]") == 30


@pytest.mark.parametrize("separator", ["\n", "\r\n", "\0"])
def test_which_reads_paths_from_stdin(repo, separator):
    build(repo, {"alias": Link("pkg/web"), "pkg/link.ts": Link("api/real.ts"), "pkg/api/real.ts": ""})
    expected = {
        "pkg/api/a.ts": "pkg/api:lint",
        "pkg/web": "pkg/web:ui lint",
        "alias/b.ts": "pkg/web:ui lint",
        "alias": "pkg/web:ui lint",
        "pkg/link.ts": "pkg/api:lint",
        "top.md": "lint",
        f"{repo}/pkg/api/": "pkg/api:lint",
        "../out": "",
    }
    result = run("which", "-", cwd=repo, input=separator.join(expected))
    assert dict(line.split("\t") for line in result.stdout.splitlines()) == expected


@pytest.mark.parametrize(
    ("folder", "files", "words"),
    [
        ("node_modules/d/.agents/skills/x", {}, 'node_modules is an ignore name; add "!node_modules"'),
        ("p/gen/.agents/skills/x", {"p/.gitignore": "a\n\ngen/"}, "p/gen is git-ignored by p/.gitignore:3"),
        ("gen/a/b/.agents/skills/x", {".git/info/exclude": "gen"}, "git-ignored by .git/info/exclude:1"),
        ("a/b/.agents/skills/x", {"nested-skills.toml": "max_depth = 1"}, "a/b is deeper than max_depth = 1"),
        (".claude/skills/lint", skill(".claude/skills/lint", "Other."), "is shadowed by .agents/skills/lint/SKILL.md"),
        (".agents/skills/old/x", {"nested-skills.toml": 'ignore = ["old"]'}, "the group old is named in `ignore`"),
        ("p/.agents/skills/x", {"p/.agents/skills/x/SKILL.md": "---\nname: x\n"}, "SKILL.md:1: the frontmatter never"),
        ("p/skills/x", {}, "p/skills is not a container"),
        (".agents/skills/lint/examples/x", {}, "part of the skill lint"),
        (".agents/skills/node_modules/x", {}, "never searched"),
        (".agents/skills/X", {"nested-skills.toml": "strict = true"}, "may hold only a-z"),
        ("../elsewhere/x", {}, "outside the root"),
    ],
)
def test_which_explains_an_absence(repo, folder, files, words):
    build(repo, skill(folder), files)
    for path in (folder, f"{folder}/SKILL.md"):
        result = run("which", path, cwd=repo)
        assert (result.returncode, result.stdout.splitlines()[0]) == (1, f"{path}: not found")
        assert native(words) in native(result.stdout)


@pytest.mark.parametrize(
    ("path", "content", "words"),
    [
        (".agents/skills/x.md", "", "move it to x/SKILL.md"),
        (".agents/skills/group/x.md", "", "loose file"),
        (".agents/skills/x", Link("gone"), "leads nowhere"),
        (".agents/skills/x/", "", "has no SKILL.md"),
    ],
)
def test_which_explains_what_is_no_skill(repo, path, content, words):
    assert words in run("which", path, cwd=build(repo, {path: content})).stdout


@pytest.mark.parametrize("path", [".agents/skills", ".agents/skills/db", ".agents/skills/lint/notes.md"])
def test_which_does_not_call_a_container_a_group_or_a_bundled_file_missing(repo, path):
    build(repo, skill(".agents/skills/db/migrate"), {".agents/skills/lint/notes.md": ""})
    result = run("which", path, cwd=repo)
    assert (result.returncode, result.stdout.splitlines()) == (0, [path, "  lint", "  migrate"])


def test_which_finds_a_skill_through_its_links(repo):
    build(repo, skill("lib/db"), {f"{scope}/.agents/skills/db": Link("../../../lib/db") for scope in "ab"})
    (answer,) = json.loads(run("which", "--json", "lib/db", cwd=repo).stdout)["paths"]
    assert (answer["found"], answer["found_as"]) == (True, ["a:db", "b:db"])


def test_a_session_imports_nothing_heavy(repo):
    code = (
        "import collections.abc, sys\nbefore = set(sys.modules)\nimport nested_skills as ns\n"
        "session = ns.Session(sys.argv[1]); session.touch('pkg/api'); session.catalog(); ns.discover(sys.argv[1])\n"
        "print(*set(sys.modules) - before)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code, repo], capture_output=True, text=True, check=True
    ).stdout.split()
    assert {name for name in loaded if not name.startswith("nested_skills")} <= {
        "__future__",
        "binascii",
        "errno",
        "posixpath",
    }


def test_every_public_name_exists():
    assert all(getattr(ns, name) is not None for name in ns.__all__)


def test_a_skill_that_failed_to_load_is_mentioned_where_it_is_missed(repo):
    build(repo, {"pkg/web/.claude/skills/bad/SKILL.md": "# Bad"})
    assert native("bad/SKILL.md:1: has no frontmatter") in run("load", "bad", cwd=repo).stderr
    assert native("bad/SKILL.md:1: has no frontmatter") in run("which", "pkg/web/f", cwd=repo).stdout
    assert "bad" not in run("which", "pkg/api/f", cwd=repo).stdout
    assert "pinned typo has no skills" in run("catalog", "--pin", "typo", cwd=repo).stderr


def test_validate_checks_every_skill_below_a_path_once(repo):
    build(repo, skill("lib/BAD"), skill("lib/.agents/skills/WORSE"), {"lib/.claude/skills": Link("../.agents/skills")})
    assert run("validate", "lib", cwd=repo).stderr == "2 skills: 2 errors, 0 warnings\n"


def test_a_long_listing_is_whole_json(root):
    build(root, *(skill(f".agents/skills/s{n:04}") for n in range(1100)))
    assert listed(cwd=root) == [f"s{n:04}" for n in range(1100)]
