"""What the walk finds, rule by rule."""

import os
import pickle

import pytest

import nested_skills as ns
from fixtures import Link, build, git, ids, native, only_on_unix, skill


def check(root, expected, codes=(), **options):
    """The walk finds these ids and diagnostics, and a refresh of any directory agrees with it."""
    index = ns.discover(root, **options)
    assert (ids(index.skills), [fault.code for fault in index.diagnostics]) == (expected, list(codes))
    directories = [os.path.join(top, name) for top, names, _ in os.walk(root) for name in names]
    assert index.refresh(".", *directories) is index
    return index


def test_a_skill_has_its_fields(root):
    files = skill("p/q/.claude/skills/db", "Migrates.", extra="metadata:\n  v: 1\n", body="\n    code\n\nText.\n\n")
    build(root, files, {"p/q/.claude/skills/db/b.sql": "", "p/q/.claude/skills/db/a/x.md": ""})
    (found,) = check(root, ["p/q:db"]).skills
    folder = root / "p/q/.claude/skills/db"
    assert (found.name, found.description, found.scope, found.container) == ("db", "Migrates.", "p/q", ".claude/skills")
    assert (found.path, found.model_invocable, found.body()) == (folder / "SKILL.md", True, "    code\n\nText.")
    assert found.frontmatter == {"name": "db", "description": "Migrates.", "metadata": {"v": "1"}}
    assert found.resources() == [folder / "b.sql", folder / "a/x.md"]


@pytest.mark.parametrize("container", ns.DEFAULT_CONTAINERS)
def test_every_container_counts_at_any_depth(root, container):
    build(root, skill(f"{container}/a"), skill(f".hidden/1/2/3/4/5/6/7/8/{container}/b"))
    check(root, ["a", ".hidden/1/2/3/4/5/6/7/8:b"])


def test_chosen_containers_replace_the_defaults(root):
    build(root, skill("p/skills/a"), skill("p/x/y/z/b"), skill("p/.claude/agents/c"), skill("p/skills/a/skills/inner"))
    check(root, ["p:a", "p:b"], containers=["skills/", "./x/y/z"])


def test_lookup_is_by_whole_segments_and_deepest_first(root):
    build(root, *(skill(f"{scope}/.agents/skills/{name}") for scope, name in [
        (".", "lint"), (".", "style"), ("pkg", "lint"), ("pkg/api", "db"), ("pkg/api-v2", "lint"),
    ]))  # fmt: skip
    index = check(root, ["lint", "style", "pkg:lint", "pkg/api:db", "pkg/api-v2:lint"])
    for path in ["pkg/api", "pkg/api/new/x.ts", "./pkg//api/", "pkg/z/../api/x", root / "pkg/api/x", "../repo/pkg/api"]:
        assert ids(index.skills_for(path)) == ["pkg/api:db", "pkg:lint", "style"], path
    assert ids(index.skills_for("pkg/api-v2/x.ts")) == ["pkg/api-v2:lint", "style"]
    assert ids(index.skills_for("")) == ids(index.skills_for("pkg/..")) == ["lint", "style"]
    assert index.skills_for("../pkg/api") == index.skills_for("/pkg/api") == index.skills_for(f"{root}2/pkg") == []


def test_container_rank_then_path_order_decides_a_name(root):
    build(root, skill(".claude/skills/a"), skill(".opencode/skill/z/a", "Wins."), skill(".opencode/skill/zz/a"))
    index = check(root, ["a"], ["duplicate-name"] * 2)
    assert index.skills[0].description == "Wins."
    assert ".opencode/skill/z/a/SKILL.md" in index.diagnostics[0].message


@pytest.mark.parametrize("backup", [".notes-backup", "_archive/notes", "a-copy", "a/b/notes"])
@pytest.mark.parametrize("live", ["notes", "z/notes"])
def test_the_shallowest_folder_that_matches_its_name_wins(root, live, backup):
    old = {f".agents/skills/{backup}/SKILL.md": "---\nname: notes\ndescription: Old.\n---\n"}
    index = ns.discover(build(root, old, skill(f".agents/skills/{live}", "Live.")))
    is_tie = (live, backup) == ("z/notes", "_archive/notes")
    assert [found.description for found in index.skills] == ["Old." if is_tie else "Live."]


def test_a_chosen_ignore_name_excludes_a_group_and_never_a_skill(root):
    build(root, *(skill(f".agents/skills/{folder}") for folder in ["old/a", "g/old/b", "dist/c", "lint"]))
    check(root, ["c", "lint"], ignore=["old/", "lint"])
    check(root, ["a", "b", "c", "lint"], ignore=["old", "!old"])


def test_a_container_has_one_scope_whatever_names_overlap(root):
    build(root, skill(".agents/skills/a"), skill("skills/b"), skill("p/.claude/skills/c"), skill("p/skills/d"))
    for containers in (["skills", *ns.DEFAULT_CONTAINERS], [*ns.DEFAULT_CONTAINERS, "skills"]):
        index = check(root, ["a", "b", "p:c", "p:d"], containers=containers)
        assert ns.explain(index, "p/.claude/skills/c").skills == [index.skills[2]]


def test_an_identical_copy_for_another_agent_is_no_duplicate(root):
    index = check(build(root, skill(".agents/skills/a"), skill(".claude/skills/a")), ["a"])
    assert native("is a copy of .agents/skills/a/SKILL.md") in ns.explain(index, ".claude/skills/a").reasons[0]
    check(build(root, skill(".claude/skills/a", body="Has drifted.")), ["a"], ["duplicate-name"])


def test_the_walk_records_skill_files_outside_containers(root):
    build(root, *map(skill, [".agents/skills/a", "skills/b", "gen/c", "node_modules/d"]), {".gitignore": "gen"})
    index = check(root, ["a"])
    assert index._outside() == pickle.loads(pickle.dumps(index))._outside() == [str(root / "skills/b/SKILL.md")]
    build(root, skill("e"))
    assert len(index.refresh()._outside()) == 2


def test_validate_looks_below_a_skipped_name(root):
    build(root, *(skill(f"{top}/cli/.agents/skills/x") for top in ["p/build", "out", "dist/target", "node_modules"]))
    build(root, {".gitignore": "out", "vendor/a/b": ""})
    check(root, [])
    assert [(fault.code, fault.path) for fault in ns.validate(root)] == [
        ("ignored-package", root / "dist"),
        ("ignored-package", root / "p/build"),
    ]
    assert ns.validate(root, ignore=["build", "target"]) == []


@only_on_unix("colons in file names")
def test_ids_are_unique_whatever_the_names(root, home):
    build(home, skill(".agents/skills/x"))
    build(root, skill("~/.agents/skills/x"), skill(".agents/skills/p:x"), skill("p/.agents/skills/x"))
    build(root, skill("p/.agents/skills/q:x"), skill("p:q/.agents/skills/x"))
    index = ns.discover(root, global_skills=True)
    assert len(set(ids(index.skills))) == 6
    assert [ns.Session(index).find(found.id) for found in index.skills] == list(index.skills)


def test_global_skills_are_opt_in_and_lose_to_the_project(root, home):
    build(home, skill(".agents/skills/mine"), skill(".agents/skills/lint"))
    build(root, skill("p/.agents/skills/lint"))
    check(root, ["p:lint"])
    index = check(root, ["~:lint", "~:mine", "p:lint"], global_skills=True)
    assert ids(index.skills_for("p/x")) == ["p:lint", "~:mine"]
    assert index.skills[0].scope is None


def test_ignore_names(root):
    build(root, *(skill(f"{name}/p/.agents/skills/x") for name in ["node_modules", "dist", "legacy"]))
    check(root, ["legacy/p:x"])
    check(root, ["dist/p:x"], ignore=["legacy/", "!dist"])


def test_a_package_called_build_is_pointed_out(root):
    build(root, skill("build/.agents/skills/x"), skill("out/.agents/skills/x"), {".gitignore": "out", "dist/a": ""})
    assert '"!build"' in check(root, [], ["ignored-package"]).diagnostics[0].message
    check(root, ["build:x"], ignore=["!build"])
    check(root, [], ignore=["build"])


def test_ignore_rules_choose_scopes_and_never_hide_their_skills(root):
    build(root, skill("p/.claude/skills/build"), skill("p/gen/.claude/skills/x"), skill("p/.claude/skills/gen/vendor"))
    build(root, {".gitignore": ".claude/\nbuild\n*.md\ngen/\n"})
    check(root, ["p:build", "p:vendor"])
    check(root, ["p:build", "p:vendor", "p/gen:x"], gitignore=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_gitignore_saved_on_windows(root, encoding):
    build(root, *(skill(f"{name}/.agents/skills/x") for name in "abc"), {".gitignore": "a/\r\nb\r\n".encode(encoding)})
    check(root, ["c:x"], ["ignore-file"] * (encoding == "utf-16"))


def test_the_users_excludes_apply_in_a_repository(root, home):
    build(root, skill("a/.agents/skills/x"), skill("b/.agents/skills/x"))
    build(home, {".config/git/ignore": "a", "mine": "b", "more": "[core]\n\texcludesfile = ~/mine\n"})
    check(root, ["a:x", "b:x"])
    git(root, "init", "-q")
    check(root, ["b:x"])
    build(home, {".gitconfig": "[include]\n\tpath = more\n"})
    check(root, ["a:x"])


def test_a_root_that_its_repository_ignores_is_walked(root):
    git(root, "init", "-q")
    check(build(root, {".gitignore": "*"}, skill("code/p/.agents/skills/x")) / "code", ["p:x"])


def test_ignored_repositories_are_walked_under_their_own_rules(root):
    names = ["direct", "repos/backend", "repos/group/far", "repos/plain", "repos/backend/gen", "repos/backend/own"]
    build(root, *(skill(f"{name}/.agents/skills/x") for name in names))
    build(root, {".gitignore": "/repos/\n/direct\ngen\n", "repos/backend/.gitignore": "own"})
    for name in [".", *names[:3]]:
        git(root, "init", "-q", name)
    check(root, ["direct:x", "repos/backend:x", "repos/backend/gen:x"])


def test_submodules_are_walked_and_worktrees_are_not(root, tmp_path):
    for repository in (
        build(tmp_path / "library", skill(".agents/skills/y")),
        build(root, skill("p/.agents/skills/x")),
    ):
        git(repository, "init", "-q")
        git(repository, "add", ".")
        git(repository, "commit", "-qm", "Start")
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", "-q", tmp_path / "library", "sub")
    git(root, "worktree", "add", "-q", ".claude/worktrees/fix")
    git(tmp_path / "library", "worktree", "add", "-q", root / "foreign")
    check(root, ["foreign:y", "p:x", "sub:y"])
    check(root / ".claude/worktrees/fix", ["p:x"])


def test_groups_and_what_is_never_searched(root):
    folders = ["db/migrate", "a", "a/examples/b", "a/.claude/skills/c", "node_modules/d", ".git/e"]
    check(build(root, *(skill(f".agents/skills/{folder}") for folder in folders)), ["a", "migrate"])


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({".agents/skills/deploy.md": ""}, "loose-file"),
        ({".agents/skills/SKILL.md": ""}, "loose-file"),
        ({".agents/skills/group/deploy.md": "---\n"}, "loose-file"),
        ({".agents/skills/x/SKILL.md.txt": "", ".agents/skills/x/more/a": ""}, "no-skill-file"),
        ({".agents/skills/x/SKILL.md/": ""}, "not-a-file"),
        ({".agents/skills/x": "../../lib/x"}, "not-a-directory"),
        ({".claude/skills": "../.agents/skills"}, "not-a-directory"),
        ({".agents/skills/x": Link("nowhere")}, "dangling-link"),
        ({".agents/skills/x": Link("x")}, "dangling-link"),
        ({".agents/skills/x/SKILL.md": Link("nowhere")}, "dangling-link"),
        ({".agents/skills/x/SKILL.md": Link("SKILL.md")}, "unreadable"),
        ({".claude/skills": Link("nowhere")}, "dangling-link"),
        ({".opencode": Link("nowhere")}, "dangling-link"),
        ({".agents/skills/up": Link("../..")}, "link-not-followed"),
        ({".agents/skills/README.md": "", ".agents/skills/.DS_Store": "", ".agents/skills/empty/": ""}, None),
    ],
)
def test_nothing_in_a_container_is_dropped_in_silence(root, files, code):
    check(build(root, skill(".agents/skills/good"), files), ["good"], [code] if code else [])


def test_linked_skills_belong_to_the_scope_of_the_link(root):
    build(root, skill("lib/db"), skill("a/.agents/skills/own"), {
        "a/.claude/skills": Link("../.agents/skills"),
        "a/.codex/skills/own": Link("../../.agents/skills/own"),
        "b/.claude/skills/db": Link("../../../lib/db"),
        "c/.claude/skills/db/SKILL.md": Link(root / "lib/db/SKILL.md"),
        "d/.claude": Link("../b/.claude"),
    })  # fmt: skip
    assert check(root, ["a:own", "b:db", "c:db", "d:db"]).skills[1].path == root / "b/.claude/skills/db/SKILL.md"
    check(root, ["a:own"], ["link-not-followed"] * 5, follow_symlinks=False)


def test_a_broken_skill_behind_two_links_is_reported_once(root):
    files = {".agents/skills/x/SKILL.md": "", ".claude/skills/x": Link("../../.agents/skills/x")}
    check(build(root, files), [], ["no-frontmatter"])


def test_directory_links(root, tmp_path):
    build(tmp_path, skill("outside/q/.agents/skills/y"), skill("further/.agents/skills/z"))
    build(tmp_path, {"outside/on": Link("../further"), "outside/back": Link(root / "p")})
    build(root, skill("p/.agents/skills/x"), {"alias": Link("p"), "ext": Link("../outside"), "up": Link("..")})
    index = check(root, ["ext/q:y", "p:x"])
    check(root, ["p:x"], follow_symlinks=False)
    located = ["alias/new.ts", "ext/q/f", "ext/back/f", "up/repo/p", "up/f", "ext/../f", "alias/../p"]
    above_link = "f" if os.name == "nt" else None
    assert index.locate("ext/q/../f") == "ext/f"
    assert list(map(index.locate, located)) == ["p/new.ts", "ext/q/f", "p/f", "p", None, above_link, "p"]


def test_a_root_reached_through_a_link(root, tmp_path):
    link = build(tmp_path, {"link": Link(build(root, skill("p/.agents/skills/x")))}) / "link"
    index = check(link, ["p:x"])
    assert index.root == root
    assert ids(index.skills_for(link / "p/f")) == ids(ns.Session(link).touch(link / "p/f").skills) == ["p:x"]


def test_max_depth(root):
    build(root, *(skill(f"{scope}/.agents/skills/x") for scope in [".", "a/b", "a/b/c"]))
    check(root, ["x", "a/b:x"], max_depth=2)
    check(root, ["x"], max_depth=0)


def test_refresh_sees_an_edit_that_keeps_size_and_time(root):
    index = ns.discover(build(root, skill("p/.agents/skills/x", "One."), skill("q/.agents/skills/x", "One.")))
    assert index.refresh() is index
    for found in index.skills:
        before = found.path.stat()
        found.path.write_text(found.path.read_text().replace("One", "Two"))
        os.utime(found.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [found.description for found in index.refresh("p/f").skills] == ["Two.", "One."]
    assert [found.description for found in index.refresh().skills] == ["Two.", "Two."]
    assert [found.description for found in index.skills] == ["One.", "One."]


def test_an_index_pickles_whole(root, home):
    build(home, skill(".agents/skills/mine"))
    build(root, skill("p/.agents/skills/x"), skill("q/.agents/skills/x"), {"p/.agents/skills/bad/SKILL.md": ""})
    index = ns.discover(root, global_skills=True, ignore=["q"])
    copy = pickle.loads(pickle.dumps(index))
    assert (copy.root, copy.skills, copy.diagnostics) == (root, index.skills, index.diagnostics)
    assert copy.refresh() is copy
    assert pickle.loads(pickle.dumps(index.skills[1])).body() == "Body."


def test_find_skill_dirs(root):
    folders = [".claude/skills/g/a", "docs/b", "docs/b/.agents/skills/c", "docs-old/d", "skills/build"]
    left_out = ["docs/b/examples/e", ".claude/skills/g/a/f", "node_modules/g", "gen/h", "dist"]
    build(root, *map(skill, folders + left_out), {".gitignore": "gen\n.claude", "SKILL.md": "", "z/skill.md": "?"})
    assert ns.find_skill_dirs(root) == [root / folder for folder in ["", *folders, "z"]]


def test_find_skill_dirs_takes_no_link_to_a_folder_or_to_nothing_for_a_skill_file(root):
    assert ns.find_skill_dirs(build(root, {"dangling/SKILL.md": Link("nowhere"), "folder/SKILL.md": Link("..")})) == []


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"max_depth": -1}, ValueError, "max_depth"),
        ({"max_depth": "2"}, TypeError, "max_depth"),
        ({"threads": 0}, ValueError, "threads"),
        ({"threads": 10**30}, ValueError, "threads"),
        ({"ignore": "build"}, TypeError, "list of strings"),
        ({"ignore": ["a/b"]}, ValueError, "directory names"),
        ({"containers": []}, ValueError, "containers"),
        ({"containers": ["../skills"]}, ValueError, "containers"),
        ({"containers": ["/skills"]}, ValueError, "containers"),
        ({"gitignore": "no"}, TypeError, "gitignore"),
        ({"maxdepth": 1}, TypeError, "Did you mean max_depth"),
    ],
)
@pytest.mark.parametrize("call", [ns.discover, ns.find_skill_dirs, ns.Session])
def test_a_wrong_option_is_named(root, call, options, error, words):
    with pytest.raises(error, match=words):
        call(root, **options)


@pytest.mark.parametrize("call", [ns.discover, ns.find_skill_dirs, ns.Session])
def test_a_wrong_root_is_an_os_error(root, call):
    with pytest.raises(FileNotFoundError) as raised:
        call(root / "missing")
    assert raised.value.filename == str(root / "missing")
    with pytest.raises(NotADirectoryError):
        call(build(root, {"file": ""}) / "file")
