import copy
import json
import logging
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

import nested_skills as ns
from fixtures import Link, build, ids, names_in, native, skill

MANUAL = "disable-model-invocation: true\n"


@pytest.fixture
def repo(root):
    return build(
        root,
        skill(".agents/skills/style"),
        skill("pkg/.agents/skills/lint", "Lints any package."),
        skill("pkg/api/.claude/skills/db", "Migrates.", body="Run the migration.\n"),
        skill("pkg/api/.claude/skills/lint", "Lints the API.", body="API lint.\n"),
        skill("pkg/api/.claude/skills/deploy", extra=MANUAL, body="Ship it.\n"),
        skill("pkg/web/.claude/skills/lint", "Lints the web app.", body="Web lint.\n"),
        skill("pkg/web/.claude/skills/widgets"),
    )


@pytest.fixture(params=["path", "index"])
def start(request, repo):
    """Makes a session in either of the two ways. Its catalog grows, so that it shows what has been revealed."""

    def session(stable_prompt=False, **options):
        source = repo if request.param == "path" else ns.discover(repo)
        return ns.Session(source, stable_prompt=stable_prompt, **options)

    return session


def names(session):
    return names_in(session.catalog())


def test_a_skill_is_hidden_until_touched_and_announced_once(start, repo):
    session = start()
    assert session.catalog() == "<available_skills>\n- style: Does a thing.\n</available_skills>"
    news = session.touch("pkg/api/src/not-yet.ts")
    assert news.text == (
        '<nested-skills scope="pkg/api">\n'
        "2 skills cover the files in pkg/api. Before going on, load by name each one that fits the task.\n\n"
        "- db: Migrates.\n- lint: Lints the API.\n</nested-skills>"
    )
    assert (news.title, news.summary) == ("2 skills loaded · pkg/api", "db, lint")
    assert session.touch(repo / "pkg/api", "README.md") is None
    assert names(session) == ["style", "db", "lint"]


def test_an_empty_catalog_is_empty_text(root):
    assert ns.Session(build(root, skill("p/.agents/skills/x"))).catalog() == ""


def test_scopes_are_announced_deepest_first(root):
    build(root, skill("a/.agents/skills/x"), skill("a/b/.agents/skills/y"), skill("c/d/e/.agents/skills/z"))
    text = ns.Session(root).touch("a/b/f", "c/d/e/f").text
    assert [block.get("scope") for block in ElementTree.fromstring(f"<r>{text}</r>")] == ["c/d/e", "a/b", "a"]


def test_the_summary_has_five_names(root):
    news = ns.Session(build(root, *(skill(f"repos/backend/.agents/skills/s{n:02}") for n in range(43)))).touch(
        "repos/backend"
    )
    assert (news.title, news.summary) == ("43 skills loaded · repos/backend", "s00, s01, s02, s03, s04, …")


@pytest.mark.parametrize("path", ["../pkg/api/f", "/pkg/api/f", "pkg/api/../../..", "", "x\0y", "x" * 100_000])
def test_a_touch_elsewhere_does_nothing(start, path):
    assert start().touch(path) is None


def test_links_are_resolved_but_not_inside_a_container(start, repo):
    build(
        repo, {"alias": Link("pkg/api"), "lib/.agents/skills/shared": Link("../../../pkg/web/.claude/skills/widgets")}
    )
    assert ids(start().touch("alias/f").skills) == ["pkg/api:db", "pkg/api:lint"]
    assert ids(start().touch("lib/.agents/skills/shared/SKILL.md").skills) == ["lib:widgets"]


def test_a_name_once_shown_keeps_its_meaning(start, repo):
    session = start()
    session.touch("pkg/web/f")
    assert "- pkg/api:lint: Lints the API. (Prefer this one in pkg/api.)" in session.touch("pkg/api/f").text
    assert session.touch("pkg/f").names == ["pkg:lint"]
    session.compacted()
    assert "Web lint." in session.load("lint")
    assert session.load("pkg/api:lint").startswith('<skill_content name="pkg/api:lint">')
    shutil.rmtree(repo / "pkg/web")
    with pytest.raises(ns.SkillNotFoundError):
        session.load("lint")


def test_an_unrevealed_name_goes_to_the_deepest_scope_then_rank_then_path(start, repo):
    assert start().find("lint").id == "pkg/api:lint"
    build(repo, skill("pkg/zoo/.agents/skills/lint"))
    assert start().find("lint").id == "pkg/zoo:lint"


def test_a_session_walks_only_when_it_must(repo):
    session = ns.Session(repo, pinned=["pkg"])
    session.touch("pkg/api/f")
    for call in (session.catalog, session.compacted, lambda: session.load("db"), lambda: session.load("pkg/web:lint")):
        call()
    assert not session.index.walked
    build(repo, skill("far/.agents/skills/one"))
    assert session.find("one").id == "far:one"
    build(repo, skill("far/away/.agents/skills/two"))
    assert session.find("two").id == "far/away:two"


@pytest.mark.parametrize(
    ("on_conflict", "announced", "listed", "bare"),
    [
        ("qualify", ["p:lint", "p:mine", "p:native"], ["lint", "mine", "p:lint", "p:mine", "p:native"], "lint"),
        ("skip", None, ["lint", "mine"], "lint"),
        ("override", ["lint", "mine", "native"], ["lint", "mine", "native"], "p:lint"),
    ],
)
def test_on_conflict(root, home, on_conflict, announced, listed, bare):
    build(home, skill(".agents/skills/mine"), skill(".agents/skills/lint"))
    build(root, skill(".agents/skills/lint"), *(skill(f"p/.agents/skills/{n}") for n in ("lint", "mine", "native")))
    session = ns.Session(root, on_conflict=on_conflict, global_skills=True, host_skills=["native"], stable_prompt=False)
    news = session.touch("p/f")
    assert (news and news.names, names(session), session.find("lint").id) == (announced, listed, bare)
    assert [session.find(name).scope for name in (".:lint", "~:lint")] == [".", None]


def test_only_the_first_namesake_overrides_the_root(root):
    build(root, *(skill(f"{scope}/.agents/skills/lint") for scope in (".", "a", "b")))
    session = ns.Session(root, on_conflict="override")
    assert [session.touch(scope).names for scope in "ab"] == [["lint"], ["b:lint"]]
    session.compacted()
    assert session.touch("f") is None
    assert ids(session.listed().values()) == ["a:lint", "b:lint"]


def test_what_is_listed_from_the_start_is_no_news(start):
    ungated = start(gate=False)
    assert names(ungated) == ["style", "lint", "db", "pkg/api:lint", "pkg/web:lint", "widgets"]
    assert ungated.touch("pkg/api/f") is None
    pinned = start(pinned=["pkg/web/"])
    assert (names(pinned), pinned.touch("pkg/web/f")) == (["style", "lint", "widgets"], None)


def test_directory_lists_upward_and_anchors_relative_paths(start):
    session = start(directory="pkg/api")
    assert (names(session), session.touch("src/f")) == (["style", "db", "lint"], None)
    assert session.touch("../web/f").names == ["pkg/web:lint", "widgets"]


def test_off_mode(start):
    session = start(mode="off")
    assert (session.touch("pkg/api/f"), names(session), session.scope_table()) == (None, ["style"], "")
    assert "Run the migration." in session.load("db")


def test_inject_mode(start):
    session = start(mode="inject")
    text = session.touch("pkg/api/f").text
    assert session.load("db") in text
    assert "Ship it." not in text
    assert session.touch("pkg/api/f") is None


def test_manual_only_skills_are_the_users(start):
    session = start(gate=False)
    assert "deploy" not in session.catalog()
    with pytest.raises(ns.SkillPermissionError, match="only the user"):
        session.load("deploy")
    assert "Ship it." in session.load("deploy", by="user")


@pytest.mark.parametrize("stable_prompt", [False, True])
def test_a_typo_reveals_nothing(start, stable_prompt):
    session = start(stable_prompt=stable_prompt)

    def message(name):
        with pytest.raises(ns.SkillNotFoundError) as raised:
            session.load(name)
        return str(raised.value)

    assert message("widget") == 'No skill is named "widget".'
    assert message("stile") == 'No skill is named "stile". Did you mean style?'
    session.touch("pkg/web/f", "pkg/api/f")
    assert message("widget") == 'No skill is named "widget". Did you mean widgets?'
    assert message("deplo") == 'No skill is named "deplo".'


def test_changes_on_disk_take_effect_at_once(start, repo):
    session = start()
    session.touch("pkg/api/f")
    build(repo, skill("pkg/api/.agents/skills/new"), skill("pkg/api/.claude/skills/db", "Migrates.", body="New body."))
    assert names(session) == ["style", "db", "lint", "new"]
    assert "New body." in session.load("db")
    assert session.touch("pkg/api/f").names == ["new"]
    build(repo, skill("pkg/api/.claude/skills/db", "Migrates safely."), skill(".agents/skills/review"))
    assert session.touch("pkg/api/f").names == ["db", "review"]
    build(repo, skill("pkg/api/.agents/skills/new", extra=MANUAL))
    shutil.rmtree(repo / "pkg/api/.claude/skills/db")
    assert names(session) == ["style", "review", "lint"]
    build(repo, {".gitignore": "pkg"})
    assert names(session) == ["style", "review"]


def test_a_reveal_only_adds_to_the_end_of_the_catalog(start):
    session = start()
    for path in ("pkg/web/f", "pkg/f", "pkg/api/f"):
        before = session.catalog().removesuffix("</available_skills>")
        session.touch(path)
        assert session.catalog().startswith(before + "- ")


def test_compaction_puts_recent_scopes_first_and_announces_again(start):
    session = start()
    for path in ("pkg/web/f", "pkg/api/f", "pkg/f", "pkg/api/g"):
        session.touch(path)
    session.compacted()
    assert names(session) == ["style", "db", "pkg/api:lint", "pkg:lint", "lint", "widgets"]
    assert session.touch("pkg/web/f").names == ["lint", "widgets"]
    session.compacted(keep_touched=False)
    assert (names(session), session.find("lint").id) == (["style"], "pkg/web:lint")


def test_stable_prompt_changes_only_at_compaction_or_to_drop_a_skill(start, repo):
    session = start(stable_prompt=True, pinned=["pkg"])
    before = session.catalog(), session.scope_table()
    build(repo, skill(".agents/skills/style", "Reworded."), skill("new/.agents/skills/x"), skill(".agents/skills/y"))
    assert session.touch("pkg/web/f", "new/f").names == ["pkg/web:lint", "widgets", "x", "style", "y"]
    session = ns.Session.restore(session.state())
    assert (session.catalog(), session.scope_table()) == before
    assert "Web lint." in session.load("pkg/web:lint")
    shutil.rmtree(repo / "pkg/.agents")
    assert names(session) == ["style"]
    session.compacted()
    assert names(session) == ["style", "y", "x", "pkg/web:lint", "widgets"]


def test_state_is_plain_json_and_restores_everything(start):
    session = start(budget=900, permissions={"widgets": "deny"}, directory="pkg")
    session.touch("web/f")
    state = session.state()
    assert json.loads(json.dumps(state)) == state
    restored = ns.Session.restore(json.loads(json.dumps(state, sort_keys=True)))
    assert (restored.catalog(), restored.touch("web/f")) == (session.catalog(), None)
    assert restored.touch("api/f").text == session.touch("api/f").text
    assert restored.state() == session.state() != state


def test_a_state_of_version_1_opens(repo):
    state = {
        "version": 1,
        "root": str(repo),
        "discovery": {"containers": [".agents/skills", ".claude/skills"], "max_depth": None, "strict": False},
        "options": {"stable_prompt": False, "permissions": [{"db": "deny"}], "directory": str(repo), "trusted": True},
        "conversation": {
            "names": {"style": "style", "lint": "pkg/web:lint", "widgets": "pkg/web:widgets"},
            "revealed": [["style", "style"], ["pkg/web:lint", "lint"], ["pkg/web:widgets", "widgets"]],
            "touched": ["pkg/web"],
            "told": {"style": 2391444586, "pkg/web:lint": 3299834508, "pkg/web:widgets": 2391444586},
            "frozen": None,
            "scope_table": None,
        },
    }
    session = ns.Session.restore(state)
    assert (names(session), session.touch("pkg/web/f")) == (["style", "lint", "widgets"], None)
    assert session.touch("pkg/api/f").names == ["pkg/api:lint"]


@pytest.mark.parametrize("damage", [{"version": 3}, {"conversation": {}}, {"root": None}, {"options": 3}])
def test_a_damaged_state_is_refused(repo, damage):
    with pytest.raises(ValueError, match="not a state"):
        ns.Session.restore(ns.Session(repo).state() | damage)


def test_parallel_touches_announce_once(start):
    for _ in range(10):
        session = start()
        with ThreadPoolExecutor(8) as pool:
            results = list(pool.map(session.touch, ["pkg/api/f", "pkg/web/f"] * 16))
        told = sorted(found.id for news in results if news for found in news.skills)
        assert told == ["pkg/api:db", "pkg/api:lint", "pkg/web:lint", "pkg/web:widgets"]


def test_sessions_that_share_an_index_share_nothing_else(repo):
    index = ns.discover(repo)
    one, other = ns.Session(index), ns.Session(index)
    build(repo, skill("pkg/api/.agents/skills/new"))
    assert "new" in one.touch("pkg/api/f").names
    assert (names(other), other.index, len(index.skills)) == (["style"], index, 7)
    assert other.touch("pkg/web/f").names == ["lint", "widgets"]


def test_a_host_with_no_catalog_gets_an_opening_with_paths(start, repo):
    session = start(has_catalog=False, pinned=["pkg/web"])
    news = session.opening(known=lambda found: found.name == "widgets")
    assert news.names == ["style", "lint"]
    assert native(f"Each is in {repo}/.agents/skills/NAME/SKILL.md\n- style: Does a thing.") in news.text
    assert "<" not in news.text
    assert session.touch("pkg/web/f") is None


def test_the_log_says_what_was_found_hidden_and_revealed(repo, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("NESTED_SKILLS_LOG", str(tmp_path / "log"))
    with caplog.at_level(logging.INFO, "nested_skills"):
        ns.Session(ns.discover(repo)).touch("pkg/api/f")
    assert [line.split("] ", 1)[1] for line in (tmp_path / "log").read_text().splitlines()] == caplog.messages
    assert {
        f"found pkg/api:db at {repo / 'pkg/api/.claude/skills/db/SKILL.md'}",
        "hidden pkg/api:db: until a file in pkg/api is touched",
        "hidden pkg/api:deploy: only the user can invoke it",
        "revealed pkg/api:db because pkg/api/f was touched: announced",
    } <= set(caplog.messages)


def test_a_body_that_is_not_utf8_names_its_line(root):
    build(root, {".agents/skills/x/SKILL.md": "---\nname: x\ndescription: Fine.\n---\n\ncafé".encode("cp1252")})
    with pytest.raises(ns.SkillFileError, match=r"SKILL\.md:6: is not UTF-8") as raised:
        ns.Session(root).load("x")
    assert pickle.loads(pickle.dumps(raised.value)).diagnostic.code == "encoding"


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"mode": "loud"}, ValueError),
        ({"budget": -1}, ValueError),
        ({"pinned": "pkg"}, TypeError),
        ({"pinned": ["../other"]}, ValueError),
        ({"on_conflict": None}, ValueError),
        ({"gate": "false"}, TypeError),
        ({"directory": "missing"}, NotADirectoryError),
        ({"stable_promt": True}, TypeError),
    ],
)
def test_a_wrong_option_is_named(start, options, error):
    with pytest.raises(error, match=next(iter(options))):
        start(**options)


@pytest.mark.parametrize("end", ["deleted", "manual", "forgotten"])
def test_the_roots_skill_returns_when_an_override_ends(root, end):
    session = ns.Session(
        build(root, skill(".agents/skills/lint"), skill("a/.agents/skills/lint")),
        on_conflict="override",
        stable_prompt=False,
    )
    session.touch("a/f")
    if end == "deleted":
        shutil.rmtree(root / "a")
    elif end == "manual":
        build(root, skill("a/.agents/skills/lint", extra=MANUAL))
    else:
        session.compacted(keep_touched=False)
    assert (session.find("lint").id, ids(session.listed().values())) == ("lint", ["lint"])
    build(root, skill("a/.agents/skills/lint"))
    assert (session.touch("a/f").names, session.find("lint").id) == (["lint"], "a:lint")


def test_a_forgotten_scope_comes_back_at_the_end_under_its_old_name(start):
    session = start()
    session.touch("pkg/web/f")
    session.compacted(keep_touched=False)
    session.touch("pkg/api/f")
    session.touch("pkg/web/f")
    assert names(session) == ["style", "db", "pkg/api:lint", "lint", "widgets"]


def test_a_saved_session_moves_with_its_root(start, repo):
    state = start(directory="pkg").state()
    assert ns.Session.restore(state, repo.rename(repo.with_name("moved"))).touch("web/f").names[-1] == "widgets"


@pytest.mark.parametrize("stable_prompt", [False, True])
def test_restore_can_switch_stable_prompt(start, stable_prompt):
    session = ns.Session.restore(start(stable_prompt=not stable_prompt).state(), stable_prompt=stable_prompt)
    session.touch("pkg/f")
    assert names(session) == (["style"] if stable_prompt else ["style", "lint"])


def test_a_fixed_catalog_never_refills_or_loses_a_skill_to_a_namesake(root):
    build(root, *(skill(f"a/.agents/skills/s{number:02}") for number in range(40)), {"a/b/": ""})
    session = ns.Session(root, budget=125, directory="a/b")
    assert names(session) == ["s00", "s01"]
    build(root, skill("a/b/.agents/skills/s01"))
    shutil.rmtree(root / "a/.agents/skills/s00")
    assert (ids(session.listed().values()), "a:s02" in ids(session.omitted())) == (["a:s01"], True)
    build(root, skill("a/.agents/skills/s00"))
    assert names(session) == ["s01"]
    assert "a:s00" in ids(session.touch("f").skills)


def test_the_scope_table_leaves_out_what_compaction_lists(start):
    session = start()
    session.touch("pkg/web/f")
    session.compacted()
    assert session.scope_table().splitlines()[1:] == ["pkg: 1", "pkg/api: 2"]


def test_a_name_that_is_gone_or_impossible_is_not_found(start, repo):
    session = start(stable_prompt=True)
    session.touch("pkg/web/f", "\ud800")
    shutil.rmtree(repo / "pkg/web")
    for name in ("widgets", "\ud800:x", "\udcff", "a\0:b"):
        with pytest.raises(ns.SkillNotFoundError, match=r'"\.$'):
            session.load(name)


@pytest.mark.parametrize("by", ["model", "user"])
def test_a_denied_skill_loads_for_nobody(start, by):
    with pytest.raises(ns.SkillPermissionError, match="deny"):
        start(permissions={"db": "deny"}).load("db", by=by)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda session: pickle.loads(pickle.dumps(session))])
def test_a_copy_goes_on_by_itself(start, clone):
    session = start(permissions={"db": "deny"})
    session.touch("pkg/web/f")
    other = clone(session)
    assert (other.catalog(), other.touch("pkg/web/f")) == (session.catalog(), None)
    assert other.touch("pkg/api/f").names == session.touch("pkg/api/f").names == ["pkg/api:lint"]


def test_an_index_has_a_length_and_iterates(repo, home):
    index = ns.discover(repo)
    assert (len(index), tuple(index), bool(ns.discover(home))) == (7, index.skills, True)
    style, lint = index.skills[:2]
    assert (style.qualified_name, style.is_nested, style.folder) == (".:style", False, repo / ".agents/skills/style")
    assert (lint.qualified_name, lint.is_nested) == ("pkg:lint", True)


def test_an_untrusted_tree_is_not_walked_for_a_mention(repo):
    session = ns.Session(repo, trusted=False)
    assert (session.expand("ask @bob"), session.index.walked) == ("ask @bob", False)


def test_a_wrong_by_allows_nothing(start):
    session = start()
    with pytest.raises(ValueError, match="by must be one of"):
        session.permission(session.find("deploy"), by="Model")


def test_what_a_function_forbade_stays_forbidden_until_it_is_given_again(start):
    state = start(permissions=lambda found: "allow").state()
    assert not ns.Session.restore(state).listed()
    assert ns.Session.restore(state, permissions=lambda found: "allow").listed()


def test_an_async_trusted_is_refused(start):
    async def nothing(path):
        return False

    with pytest.raises(TypeError, match="not an async one"):
        start(trusted=nothing)
