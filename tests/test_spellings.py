"""A place has one identity, however its path is spelled.

Each test asks the disk which spellings it takes, so it checks the right thing on any disk. On Linux, give `--basetemp`
a folder on a disk that ignores case to try the other half.
"""

import json
import os
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nested_skills as ns
from fixtures import Link, build, git, ids, repository, run, skill
from nested_skills.base.folders import trust_file
from nested_skills.base.paths import real_path

CAFE = unicodedata.normalize("NFD", "Café")
SCOPES = ["packages/api", f"{CAFE}/Web", "2024/ünï"]
on_windows = pytest.mark.skipif(os.name != "nt", reason="only Windows has drives")


def spellings(path):
    cased = st.tuples(*(st.sampled_from([letter, letter.swapcase()]) for letter in path)).map("".join)
    return st.builds(unicodedata.normalize, st.sampled_from(["NFC", "NFD"]), cased)


@pytest.fixture
def project(root):
    skills = (skill(f"{scope}/.agents/skills/secret", body="Hidden words.\n") for scope in SCOPES)
    return build(root, repository(), *skills, {f"{scope}/a.ts": "" for scope in SCOPES})


@pytest.fixture
def ignores_case(root):
    if not root.with_name("REPO").exists():
        pytest.skip("this disk tells case apart")


@settings(max_examples=40)
@given(scope=st.sampled_from(SCOPES), data=st.data())
def test_a_spelling_means_the_scope_exactly_if_the_disk_takes_it(project, scope, data):
    typed = project.with_name(data.draw(st.just("repo") | spellings("repo"))) / data.draw(spellings(scope))
    is_same = typed.exists()
    session = ns.Session(project)
    news = session.touch(typed / "new" / "File.ts")
    assert (ids(news.skills) if news else []) == [f"{scope}:secret"] * is_same
    assert (session.touch(project / scope / "a.ts") is None) == is_same
    assert (session.index.locate(typed / "new" / "File.ts") == f"{scope}/new/File.ts") == is_same
    assert (real_path(typed / "New") == str(project / scope / "New")) == is_same
    assert ids(ns.discover(project).refresh(typed)) == ids(ns.discover(project))


@settings(max_examples=20)
@given(scope=st.sampled_from(SCOPES), data=st.data())
def test_an_id_may_spell_its_scope_in_any_way_that_the_disk_takes(project, scope, data):
    typed, session = data.draw(spellings(scope)), ns.Session(project)
    if (project / typed).exists():
        assert session.load(f"{typed}:secret") == session.load(f"{scope}:secret")
    else:
        with pytest.raises(ns.SkillNotFoundError):
            session.load(f"{typed}:secret")


@settings(max_examples=20)
@given(scope=st.sampled_from(SCOPES), data=st.data())
def test_no_spelling_escapes_a_rule_or_the_guard(project, scope, data):
    typed = data.draw(spellings(scope))
    file = f"{typed}/{data.draw(spellings('.agents/skills/secret/SKILL.md'))}"
    session = ns.Session(project, permissions={f"{scope}:secret": "deny"})
    with pytest.raises(ns.SkillError):
        session.load(f"{typed}:secret")
    if (project / file).exists():
        assert ns.Driver(session).before_tool("read_file", {"path": file}).action == "deny"
    is_same = (project / typed).exists()
    assert ns.is_protected(typed, project) == is_same
    ruled = ns.Session(project, permissions={f"{typed}:*": "deny"})
    # Windows tells Unicode forms apart, and a rule does not wherever case is ignored.
    assert (ruled.touch(f"{scope}/a.ts") is None) == (is_same or project.with_name("REPO").exists())


@settings(max_examples=10)
@given(scope=st.sampled_from(SCOPES), data=st.data())
def test_trust_that_was_stored_as_typed_holds_for_the_same_folder(project, scope, data):
    typed = project / data.draw(spellings(scope))
    store = {"version": 1, "folders": {str(project): True, str(typed): False}}
    build(Path(trust_file()).parent, {"trust.json": json.dumps(store)})
    assert ns.is_trusted(project / scope) != typed.exists()
    assert not ns.is_trusted(typed)
    ns.trust(project / scope)
    assert ns.is_trusted(project / scope)
    ns.revoke_trust(typed)
    assert ns.is_trusted(project / scope) != typed.exists()


def test_trust_does_not_pass_to_the_target_of_a_link_that_replaces_the_folder(root):
    build(root, {"old/": "", "other/": ""})
    ns.trust(root / "old")
    (root / "old").rmdir()
    build(root, {"old": Link("other")})
    assert not ns.is_trusted(root / "other")


def test_names_that_differ_in_case_are_two_scopes_where_the_disk_says_so(root):
    build(root, skill("api/.agents/skills/lower"), skill("API/.agents/skills/upper"))
    expected = ["api:lower", "api:upper"] if (root / "Api").exists() else ["API:upper"]
    assert ids(ns.Session(root).touch("API/a.ts").skills) == expected


def test_the_root_in_another_spelling_is_the_same_root(project, ignores_case):
    typed = project.with_name("REPO")
    assert ns.discover(typed).root == project
    assert ns.trust(typed) == str(project)
    assert "packages/api:secret" in run("which", "a.ts", "--root", typed, cwd=typed / "PACKAGES/Api").stdout
    assert run("which", "-", input="Packages/API\n", cwd=project).stdout == "Packages/API\tpackages/api:secret\n"


def test_an_ignored_name_is_skipped_in_any_case(root, ignores_case):
    build(root, skill("node_modules/dep/.agents/skills/theirs"))
    assert ns.Session(root).touch("Node_Modules/dep/a.js") is None


def test_a_scope_that_is_renamed_only_in_case_is_not_kept_twice(root, ignores_case):
    index = ns.discover(build(root, skill("api/.agents/skills/lint")))
    (root / "api").rename(root / "between")
    (root / "between").rename(root / "API")
    assert ids(index.refresh("api")) == ["API:lint"]


def test_validate_sees_a_lowercase_skill_file_on_any_disk(root):
    build(root, {name.lower(): text for name, text in skill(".agents/skills/lint").items()})
    assert "file-name-case" in run("validate", cwd=root).stdout


def test_ignore_patterns_see_names_as_a_macs_git_does(root):
    composed = unicodedata.normalize("NFC", CAFE)
    build(root, skill(f"{CAFE}/.agents/skills/lint"), {".gitignore": f"/{composed}/\n"})
    git(root, "init", "-q")
    git(root, "config", "core.precomposeUnicode", "true")
    assert ids(ns.discover(root)) == ([] if (root / composed).exists() else [f"{CAFE}:lint"])


@pytest.mark.skipif(os.name == "nt", reason="Windows resolves `..` by the text")
@pytest.mark.parametrize(
    "path", ["", "a/../new/x", "link/new", "link/../x", "dangling/x", "loop", "file/x", "new/../link"]
)
def test_real_path_resolves_links_as_python_does(root, monkeypatch, path):
    links = {"link": Link("a/b"), "dangling": Link("link/gone"), "loop": Link("loop")}
    monkeypatch.chdir(build(root, {"a/b/": "", "file": ""}, links))
    assert real_path(path) == os.path.realpath(path)


@on_windows
@pytest.mark.parametrize("written", ["\\\\?\\{}", "//?/{}", "{}"])
def test_a_drive_may_be_written_in_any_way(project, written):
    typed = written.format(str(project)[0].lower() + str(project)[1:])
    assert real_path(typed) == ns.discover(typed).location == str(project)
    assert ids(ns.Session(project).touch(rf"{typed}\packages\api\a.ts").skills) == ["packages/api:secret"]
    assert ns.is_protected(rf"{typed}\packages", project)


@on_windows
def test_an_id_may_have_backslashes(project):
    assert ns.Session(project).find(r"packages\api:secret").id == "packages/api:secret"


@on_windows
def test_a_skill_file_on_another_drive_is_no_error(project):
    other = "Y:" if project.drive == "Z:" else "Z:"
    driver = ns.Driver(ns.Session(project))
    assert driver.before_tool("read_file", {"path": rf"{other}\x\SKILL.md"}).action == "allow"
    assert driver.before_tool("write_file", {"path": rf"{other}\.agents\skills\x\SKILL.md"}).action == "ask"
