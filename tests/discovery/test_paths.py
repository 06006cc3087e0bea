"""`paths`: which files a skill is for."""

import json
import pickle

import pytest

import nested_skills as ns
from fixtures import build, ids, skill

X = ".agents/skills/x"


def with_paths(root, written, folder=X):
    return ns.discover(build(root, skill(folder, extra=f"paths: {written}\n")))


@pytest.mark.parametrize(
    ("written", "globs"),
    [
        ('"**/*.{sql,ddl}, db/**"', ("**/*.{sql,ddl}", "db/**")),
        ("\n  - a/**\n  - '*.b, *.c'", ("a/**", "*.b", "*.c")),
        ("**/*.a, *.b", ("**/*.a", "*.b")),
        ("[**/*.a, *.[ch]]", ("**/*.a", "*.[ch]")),
        ('"*.a", "*.b"', ("*.a", "*.b")),
        ("'[a,b]*.[ch]'", ("[a,b]*.[ch]",)),
        ("|\n  *.a\n  *.b", ("*.a", "*.b")),
        ("", ()),
        ("[]", ()),
        ("'**'", ()),
    ],
)
def test_the_ways_to_write_globs(root, written, globs):
    index = with_paths(root, written)
    assert index.skills[0].paths == globs
    assert {fault.code for fault in index.diagnostics} <= {"repaired-yaml"}


@pytest.mark.parametrize(
    ("glob", "matching", "others"),
    [
        ("*.sql", ["a.sql", "db/deep/a.sql", "A.SQL", ".hidden/a.sql"], ["a.sqlite", "db", "."]),
        ("db/*.sql", ["db/a.sql"], ["db/deep/a.sql", "api/db/a.sql"]),
        ("db/**", ["db", "db/a.sql", "db/deep/a"], ["db2/a", "api/db/a"]),
        ("db", ["db", "db/a.sql", "api/db/a.sql"], ["dbs/a"]),
        ("db/", ["db/a.sql", "api/db/a.sql"], ["a.db"]),
        ("./a.py", ["a.py"], ["b/a.py"]),
        ("/a.py", ["a.py"], ["b/a.py"]),
        ("src/*/**", ["src/a/b.py"], ["src/b.py"]),
        ("**/test/**", ["test/a.py", "a/b/test/c.py"], ["a/tests/c.py"]),
        ("a/**/?.[ch]", ["a/x.c", "a/b/c/y.h"], ["a/xy.c", "a/x.o"]),
        ("{web,ui/{a,b}}/*.{ts, tsx}", ["web/x.ts", "ui/b/x.tsx"], ["ui/x.ts", "ui/c/x.ts"]),
        (r"app/\[id\]/**", ["app/[id]/page.tsx"], ["app/i/page.tsx"]),
        ("src/**, !*.md", ["src/a.py"], ["src/a.md"]),
        ("文档/*.md", ["文档/说明.md"], ["说明.md"]),
    ],
)
def test_a_glob_means_what_it_does_in_an_ignore_file(root, glob, matching, others):
    index = with_paths(root, json.dumps(glob))
    assert index.diagnostics == ()
    assert [path for path in matching + others if index.skills_for(path)] == matching
    assert [path for path in matching + others if index._gated_for(root / path)] == matching


def test_globs_start_at_the_scope_or_for_a_global_skill_at_the_root(root, home):
    build(home, skill(".agents/skills/mine", extra="paths: api/db/**\n"))
    build(root, skill(f"api/{X}", extra="paths: db/**\n"), skill(".agents/skills/plain"))
    index = ns.discover(root, global_skills=True)
    assert ids(index.skills_for("api/db/a.sql")) == ["api:x", "plain", "~:mine"]
    assert ids(index._gated_for("api/db/a.sql")) == ["api:x", "~:mine"]
    assert ids(index.skills_for("db/a.sql", shadowed=True)) == ["plain"]
    assert index.skills_for(home / "api/db/a.sql") == []
    assert ids(index.skills_in("api")) == ["api:x"]


def test_a_skill_that_is_left_out_shadows_nothing(root):
    index = with_paths(build(root, skill(X)), "'*.sql'", f"api/{X}")
    assert ids(index.skills_for("api/a.sql")) == ["api:x"]
    assert ids(index.skills_for("api/a.py")) == ids(index.skills_for("api/a.py", shadowed=True)) == ["x"]


@pytest.mark.parametrize(
    "glob",
    [
        "[a",
        "{a,b",
        "a}",
        "{a,b}" * 40,
        "{" * 500 + "}" * 499,
        "a" * 2000,
        "**/" * 30 + "x",
        "../a",
        r"src\*.ts",
        "!a",
        "/",
    ],
    ids=lambda glob: glob[:12],
)
def test_a_bad_glob_is_reported_and_hides_nothing(root, glob):
    index = with_paths(root, json.dumps(glob))
    assert [(fault.code, fault.line, fault.severity) for fault in index.diagnostics] == [("bad-glob", 4, "warning")]
    assert ids(index.skills_for("any/file")) == ids(ns.discover(root, strict=True)) == ["x"]


def test_the_globs_beside_a_bad_one_hold(root):
    assert with_paths(root, '["[a", "*.sql"]').skills[0].paths == ("*.sql",)


def test_paths_of_another_type_are_reported(root):
    index = with_paths(root, "\n  include: a")
    assert (index.skills[0].paths, [fault.code for fault in index.diagnostics]) == ((), ["bad-glob"])


def test_many_stars_end_on_a_long_path(root):
    index = with_paths(root, json.dumps(["*a" * 200 + "b", "**/a*/" * 6 + "b"]))
    assert len(index.skills[0].paths) == 2
    assert index.skills_for("/".join(["a" * 200] * 40)) == []


def test_the_new_fields_are_pickled(root):
    (found,) = with_paths(root, "a/**\nwhen_to_use: At night.\nuser-invocable: false").skills
    copy = pickle.loads(pickle.dumps(found))
    assert (copy, copy.paths, copy.when_to_use, copy.user_invocable) == (found, ("a/**",), "At night.", False)


def test_a_skill_that_the_first_version_pickled_opens():
    old = pickle.loads(
        b"cnested_skills._core\nrestore_skill\np0\n(Vlint\np1\nVLints.\np2\nVapi\np3\nV.agents/skills\np4\n"
        b"V/r/SKILL.md\np5\nI00\ntp6\nRp7\n."
    )
    assert (old.id, old.model_invocable) == ("api:lint", False)
    assert (old.paths, old.when_to_use, old.user_invocable) == ((), "", True)


def test_the_configuration_gives_globs_by_the_keys_of_permissions(root):
    build(root, *(skill(f".agents/skills/{name}") for name in ("react-a", "react-b", "react-free", "other")))
    build(root, skill(".agents/skills/react-own", extra="paths: own/**\n"), skill("api/.agents/skills/react-a"))
    table = '[paths]\n"react-*" = ["web/**"]\nreact-b = "*.b"\nreact-free = []\n"api:*" = ["db/**"]\n'
    (root / "nested-skills.toml").write_text(table)
    index = ns.discover(root, skill_paths=ns.read_config(root)["skill_paths"])
    assert {found.id: found.paths for found in pickle.loads(pickle.dumps(index)).refresh("api/a")} == {
        "other": (),
        "react-a": ("web/**",),
        "react-b": ("*.b",),
        "react-free": (),
        "react-own": ("own/**", "web/**"),
        "api:react-a": ("db/**", "web/**"),
    }


def test_a_bad_configured_glob_names_its_key(root):
    index = ns.discover(build(root, skill(X)), skill_paths={"x*": ["{a"]})
    assert (index.skills[0].paths, index.diagnostics[0].code) == ((), "bad-glob")
    assert '"x*"' in index.diagnostics[0].message
    with pytest.raises(TypeError, match=r"skill_paths\.x must be a list"):
        ns.discover(root, skill_paths={"x": 1})


def test_the_users_table_holds_beside_the_projects(root, home):
    build(home, {".config/nested-skills/config.toml": '[paths]\nmine = ["a"]\nours = ["b"]\n'})
    build(root, {"nested-skills.toml": '[paths]\nours = ["c"]\n'})
    assert ns.read_config(root)["skill_paths"] == {"mine": ("a",), "ours": ("c",)}
