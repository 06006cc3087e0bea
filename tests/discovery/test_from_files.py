import pickle
import shutil
from pathlib import Path

import pytest
from hypothesis import given

import nested_skills as ns
from fixtures import Link, build, ids, skill
from generated_trees import laid_out, options, trees

LINT = "api/.agents/skills/lint"
FILES = skill(LINT, body="Run the walrus.") | skill("api/.agents/skills/secret") | {f"{LINT}/run.py": ""}


def everything(index):
    return [(each, each.body(), each.frontmatter, each.resources()) for each in index], index.diagnostics


def files_below(root):
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}


@given(trees, options)
def test_it_equals_a_walk_of_the_same_files(entries, options):
    with laid_out(entries) as root:
        for path in sorted(root.rglob("*"), reverse=True):
            if path.is_symlink() or (path.name == ".git" and path.is_file()):
                path.unlink()
            elif path.is_dir() and (path.name == ".git" or not any(path.iterdir())):
                shutil.rmtree(path)
        expected, files = everything(ns.discover(root, **options)), files_below(root)
        shutil.rmtree(root)
        root.mkdir()
        assert everything(ns.Index.from_files(files, root, **options)) == expected


def test_faults_and_private_files_are_as_on_a_disk_with_many_threads(root):
    build(root, *(skill(f"p{number % 40}/.agents/skills/s{number}") for number in range(300)))
    build(root, *(skill(f".agents/skills/s{number}") for number in range(300)), skill("gen/.agents/skills/no"), FILES)
    build(root, {".gitignore": "gen/\n*.log", f"{LINT}/a.log": "", f"{LINT}/.env": "", "loose/SKILL.md": ""})
    build(root, {f"{LINT}/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false"})
    odd = {"bad": b"\xff", "big": b"-" * (5 << 20), "wide": "---\r\ndescription: é\r\n---\r\nB".encode("utf-16")}
    build(root, {f".claude/skills/{name}/SKILL.md": content for name, content in odd.items()})
    walked, files = ns.discover(root), files_below(root)
    expected = everything(walked)
    shutil.rmtree(root)
    index = ns.Index.from_files(files, root, threads=4)
    assert (everything(index), index._outside(), len(index)) == (expected, walked._outside(), 603)


def test_it_pickles_with_its_bodies_and_never_reads_the_disk(root):
    build(root, skill(".agents/skills/local"), skill(LINT, body="Other."), {"web": Link("api")})
    index = ns.Index.from_files(FILES, root)
    for each in (index, pickle.loads(pickle.dumps(index))):
        assert each.refresh() is each.refresh("api") is each
        assert (everything(each), each.on_disk) == (everything(index), False)
        assert [match.skill.id for match in each.search("walrus")] == ["api:lint"]
        session = ns.Session(each)
        assert session.touch("web/a.py") is None
        assert "Run the walrus." in session.expand("/lint")
        assert str(root / LINT / "run.py") in session.load("lint")
    assert pickle.loads(pickle.dumps(index.skills[0])).body() == "Run the walrus."


def test_global_folders_come_from_the_files_or_else_from_the_disk(home):
    build(home, skill("library/mine"), skill("both/hidden"), skill(".agents/skills/usual"))
    files = FILES | skill(f"{home.as_posix()}/both/theirs")
    index = ns.Index.from_files(files, "/testbed", skill_dirs=["~/library", "~/both"], global_skills=True)
    shutil.rmtree(home / "library")
    assert ids(index.skills_in(None)) == ["~:mine", "~:theirs", "~:usual"]
    assert index.skills[0].body() == "Body."


def test_under_the_default_root_a_library_that_the_files_lack_is_on_the_disk(home):
    build(home, skill("library/mine"))
    files = {"/shipped/theirs/SKILL.md": "---\nname: theirs\ndescription: Theirs.\n---\n"}
    index = ns.Index.from_files(files, skill_dirs=["/shipped", home / "library"])
    assert (ids(index.skills), index.diagnostics) == (["~:mine", "theirs"], ())


def test_explain_knows_the_skills_and_the_faults_of_an_index_from_files():
    files = {"api/.agents/skills/lint/SKILL.md": "---\ndescription: Lint.\n---\n", ".agents/skills/bad/SKILL.md": ""}
    index = ns.Index.from_files(files, "/testbed")
    assert ids(ns.explain(index, "api/.agents/skills/lint").skills) == ["api:lint"]
    skills, (reason,) = ns.explain(index, ".agents/skills/bad/SKILL.md")
    assert (skills, "bad" in reason, ns.explain(index, "api")) == ([], True, None)


def test_the_users_home_is_not_below_the_default_root(home):
    build(home, skill("library/mine"))
    index = ns.Index.from_files(FILES, skill_dirs=["~/library", "~/gone"])
    assert ids(index.skills_in(None)) == ["~:mine"]
    assert [(fault.code, fault.path) for fault in index.diagnostics] == [("missing-folder", home / "gone")]


@pytest.mark.parametrize(
    "files",
    [
        {path.replace("/", "\\"): text for path, text in FILES.items()},
        {f"/testbed/{path}": text for path, text in FILES.items()},
        {path: "\ufeff" + text.replace("\n", "\r\n") for path, text in FILES.items()},
        {"api/": b"", f"{LINT}/": b""} | FILES,
    ],
    ids=["backslashes", "absolute", "saved on Windows", "an archive's directories"],
)
def test_files_as_people_have_them(files):
    assert everything(ns.Index.from_files(files, "/testbed")) == everything(ns.Index.from_files(FILES, "/testbed"))


def test_a_skill_outside_the_root_is_reported():
    files = skill("/workspace/.agents/skills/lost") | skill("/lib/x") | skill("/lib/x/examples/y")
    index = ns.Index.from_files(files, "/testbed", skill_dirs=["/lib"])
    assert ids(index) == ["~:x"]
    assert [(fault.code, fault.path.parent.name) for fault in index.diagnostics] == [("outside-root", "lost")]


@pytest.mark.parametrize(
    ("files", "options", "error", "message"),
    [
        ({"../a": b""}, {}, ValueError, 'must have no ".."'),
        ({"a/" * 3000: b""}, {}, ValueError, "at most 4,096 bytes"),
        ({"a": b"", "a/b": b""}, {}, ValueError, "a directory too"),
        ({"a/b": b"", "a": b""}, {}, ValueError, "a directory too"),
        ({"a": b"", "./a": b""}, {}, ValueError, "given twice"),
        ({"a": None}, {}, TypeError, "must be bytes or str, not NoneType"),
        (["a"], {}, TypeError, "Mapping"),
        ({}, {"max_dept": 1}, TypeError, "Did you mean max_depth"),
    ],
)
def test_wrong_input(files, options, error, message):
    with pytest.raises(error, match=message):
        ns.Index.from_files(files, **options)


def driver(**options):
    index = ns.Index.from_files(FILES | skill(".agents/skills/sql", extra='paths: "**/*.sql"\n'), "/testbed")
    return ns.Driver(ns.Session(index, permissions={"secret": "deny"}, **options))


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("cat api/a.py", ["lint"]),
        ("cd api; make", ["lint"]),
        ("cd /testbed && pytest api/test_a.py::test_b", ["lint"]),
        ("ruff check --config=api/ruff.toml", ["lint"]),
        ("wc -l < db/a.sql", ["sql"]),
        ("cat web/a.py /elsewhere/api/a.py; echo api", None),
    ],
)
def test_a_touch_needs_no_file(command, names):
    news = driver().after_tool("bash", {"command": command})
    assert (news and news.names) == names


def test_the_model_is_shown_the_root_as_it_was_given_on_any_system():
    assert f"<file>/testbed/{LINT}/run.py</file>" in driver().load("api:lint")


def test_a_message_and_a_start_directory_need_no_file():
    assert "- sql: " in driver().user_message("Look at db/a.sql, please.")
    assert list(driver(directory="api").session.listed()) == ["lint"]


@pytest.mark.parametrize(
    ("command", "action"),
    [
        (f"sed -i s/a/b/ {LINT}/SKILL.md", "ask"),
        (f"prettier {LINT}/SKILL.md", "ask"),
        ("rm -r api", "ask"),
        ("cat api/.agents/skills/secret/SKILL.md", "deny"),
        ("cat api/.claude/skills/secret/SKILL.md", "deny"),
        (f"python {LINT}/run.py api/a.py", "allow"),
        (f"cat {LINT}/SKILL.md; rm -r web api/a.py", "allow"),
    ],
)
def test_the_guard(command, action):
    assert driver().before_tool("bash", {"command": command}).action == action


def test_a_saved_session_needs_its_index_again():
    session = driver().session
    session.touch("api/a.py")
    assert ns.Session.restore(session.state(), session.index).touch("api/a.py") is None
    with pytest.raises(ValueError, match="pass it to restore"):
        ns.Session.restore(session.state())


@pytest.mark.parametrize("source", [Path, ns.discover])
def test_a_session_that_is_not_live_is_repeatable(root, source):
    def play(session):
        found = session.search("walrus")
        return session.catalog(), found.text, session.load("api:lint"), session.expand("/api:lint")

    given = source(build(root, FILES))
    first, second, third = (ns.Session(given, live=False) for _ in range(3))
    expected = play(first)
    build(root, skill(LINT, body="Changed."), {f"{LINT}/new.py": ""})
    assert play(second) == expected
    assert [index.skills[0].body() for index in (first.index, first.index.refresh())] == ["Run the walrus.", "Changed."]
    shutil.rmtree(root / "api")
    assert play(pickle.loads(pickle.dumps(third))) == expected
