import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nested_skills as ns
from fixtures import build, names_in, skill
from nested_skills._core import count_tokens
from nested_skills.text import scope_table


def scope(root, name, skills, size=98, body="Body."):
    """Skills whose descriptions each have `size` bytes."""
    folder = f"{name}/.agents/skills/{'r' if name == '.' else name}"
    return build(root, *(skill(f"{folder}{n}", "é" * (size // 2), body=body) for n in range(skills)))


def described(text):
    return re.findall(r"(?m)^- (\S+): ", text)


def test_descriptions_go_before_names_and_those_of_pinned_skills_go_last(root):
    catalog = ns.Session(scope(scope(root, ".", 5), "a", 2), budget=450, pinned=["a"]).catalog()
    assert names_in(catalog) == ["r0", "r1", "r2", "r3", "r4", "a0", "a1"]
    assert described(catalog) == ["r0", "a0", "a1"]


def test_what_has_no_room_for_a_name_is_counted_found_and_loaded(root):
    session = ns.Session(build(scope(root, ".", 200), skill(".agents/skills/zebra", "Stripes.")), budget=500)
    catalog, left = session.catalog(), len(session.omitted())
    assert (len(catalog.encode()) <= 500, described(catalog), len(session.listed()) + left) == (True, [], 201)
    assert f"\n{left} more skills not listed. To find a skill by topic, call search_skills\n" in catalog
    assert session.touch("f") is None
    assert session.search("stripes").names == ["zebra"]
    assert "Body." in session.load("zebra")


def test_announcements_share_one_budget_until_a_compaction(root):
    session = ns.Session(scope(scope(scope(root, "a", 3), "b", 3), "c", 2), budget=820)
    told = [session.touch(name) for name in "abc"]
    assert [news.names for news in told] == [["a0", "a1", "a2"], ["b0", "b1", "b2"], ["c0", "c1"]]
    assert [described(news.text) for news in told] == [["a0", "a1", "a2"], ["b0", "b1"], []]
    assert session.touch("a", "b", "c") is None
    session.compacted(keep_touched=False)
    assert described(session.touch("c").text) == ["c0", "c1"]


@pytest.mark.parametrize("has_catalog", [True, False])
@pytest.mark.parametrize("max_bytes", [None, 900, 450])
@pytest.mark.parametrize("budget", [51_200, 600, 0])
def test_the_rest_of_a_scope_comes_with_its_next_touch_and_no_other(root, budget, max_bytes, has_catalog):
    session = ns.Session(scope(root, "a", 10), budget=budget, has_catalog=has_catalog)
    session.opening()
    told = []
    while news := session.touch("a/f", max_bytes=max_bytes):
        told += news.names
        assert names_in(news.text) == news.names
        assert len(news.text.encode()) <= (max_bytes or 10**6)
        assert len(news.omitted) == 10 - len(told)
        assert (f"{len(news.omitted)} more skill" in news.text) == bool(news.omitted)
        assert session.touch("elsewhere") is None
    assert told == [f"a{n}" for n in range(10)]


def test_the_start_is_one_message(root):
    session = ns.Session(scope(scope(root, ".", 400), "a", 1), has_catalog=False)
    opening = session.opening(max_bytes=2000, scope_table=True)
    assert len(opening.text.encode()) <= 2000
    assert f"{len(opening.omitted)} more skills not listed. To find a skill by topic, run: " in opening.text
    assert "\na: 1\n" in opening.text
    assert session.opening() is session.touch("f") is None
    build(root, skill(".agents/skills/new"))
    assert (session.touch("f").names, session.touch("f")) == (["new"], None)


def test_nothing_is_marked_as_announced_unless_it_was(root):
    session = ns.Session(scope(root, "a", 2))
    assert session.touch("a/f", max_bytes=20) is None
    assert session.touch("a/f").names == ["a0", "a1"]


def test_one_huge_description_costs_no_other_skill_its_place(root):
    session = ns.Session(build(scope(root, ".", 2), skill(".agents/skills/huge", "x" * 60_000)))
    assert (list(session.listed()), described(session.catalog())) == (["huge", "r0", "r1"], ["r0", "r1"])


def test_inject_falls_back_to_announcing(root):
    build(scope(root, "a", 2, body="x" * 30_000), skill("a/.agents/skills/small", body="Small body."))
    news = ns.Session(root, mode="inject").touch("a/f")
    assert news.names == ["a0", "a1", "small"]
    assert re.findall(r'<skill_content name="(\w+)"', news.text) == ["a0", "small"]
    assert "<skill_content" not in ns.Session(root, mode="inject").touch("a/f", max_bytes=600).text


def test_the_scope_table_counts_what_is_hidden_and_names_no_skill(root):
    build(scope(scope(scope(root, ".", 1), "a", 2), "pin", 1), skill("a/b/c/.agents/skills/deep"))
    build(root, skill("m/.agents/skills/manual", extra="disable-model-invocation: true\n"))
    assert ns.Session(root, pinned=["pin"]).scope_table().splitlines()[1:] == ["a: 2", "a/b/c: 1"]
    assert ns.Session(root, gate=False).scope_table() == ""


def test_the_scope_table_folds_into_parents():
    scopes = [f"{top}/package-{n}" for top in ("apps", "libs") for n in range(500)] + ["libs/core"] * 40
    rows = scope_table.table("", scopes).splitlines()[1:]
    assert "libs/core: 40" in rows
    assert {row.split(":")[0] for row in rows} >= {"apps/**", "libs/**"}


segments = st.text(st.characters(exclude_characters="/\0"), min_size=1, max_size=40) | st.sampled_from("abc")


@given(st.dictionaries(st.lists(segments, min_size=1, max_size=4).map("/".join), st.integers(1, 3000), min_size=1))
def test_the_scope_table_counts_every_skill_in_under_300_tokens(counts):
    rows = [name for name, skills in counts.items() for _ in range(skills)]
    for heading in (scope_table._HEADING, scope_table._AFTER_A_SURVEY):
        table = scope_table.table(heading, rows)
        assert count_tokens(table) < 300
    assert sum(int(row.rpartition(": ")[2]) for row in table.split("\n")[1:]) == sum(counts.values())


def test_a_first_touch_counts_each_omitted_skill_once(root):
    build(root, *(skill(f"api/.agents/skills/skill-{number:03}") for number in range(400)))
    news = ns.Session(root, has_catalog=False).touch("api", max_bytes=3000)
    assert len(set(news.skills)) + len(news.omitted) == 400
