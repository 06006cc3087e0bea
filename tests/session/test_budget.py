import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nested_skills as ns
from fixtures import build, ids, skill
from nested_skills._core import count_tokens
from nested_skills.text.scope_table import scope_table


def scope(root, name, skills, size=98, body="Body."):
    """Skills that each cost `size` + 2 bytes, if there are at most ten."""
    folder = f"{name}/.agents/skills/{'r' if name == '.' else name}"
    return build(root, *(skill(f"{folder}{n}", "é" * (size // 2), body=body) for n in range(skills)))


def test_root_skills_have_first_claim_and_the_rest_are_counted_and_load(root):
    session = ns.Session(scope(scope(root, ".", 2), "a", 5), budget=409, pinned=["a"])
    assert (list(session.listed()), ids(session.omitted())) == (["r0", "r1", "a0", "a1"], ["a:a2", "a:a3", "a:a4"])
    note = ElementTree.fromstring(session.catalog()).find("note").text
    assert note == "3 more skills did not fit, among them a2, a3. Each still loads by name."
    assert "Body." in session.load("a4")
    assert session.touch("a/f").names == ["a2", "a3", "a4"]


def test_the_default_budget_holds_for_a_catalog_and_an_announcement(root):
    session = ns.Session(scope(root, "a", 80, size=1000))
    news = session.touch("a/f")
    assert len(news.skills) == len(session.listed()) == 51_200 // 1003
    assert len(news.omitted) == len(session.omitted()) == 29
    assert news.summary.endswith("… (29 more did not fit)")


def test_a_full_catalog_takes_no_more_until_compaction(root):
    session = ns.Session(scope(scope(scope(root, "a", 3), "b", 2), "c", 1, size=2), budget=350)
    assert [session.touch(name).names for name in "abc"] == [["a0", "a1", "a2"], ["b0", "b1"], ["c0"]]
    assert list(session.listed()) == ["a0", "a1", "a2"]
    session.compacted()
    assert list(session.listed()) == ["c0", "b0", "b1", "a0"]


@pytest.mark.parametrize("has_catalog", [True, False])
@pytest.mark.parametrize(("budget", "max_bytes"), [(350, None), (51_200, 700), (51_200, 330), (60, None)])
def test_every_skill_is_announced_once_however_small_the_room(root, budget, max_bytes, has_catalog):
    session = ns.Session(scope(root, "a", 10), budget=budget, has_catalog=has_catalog)
    told = []
    while news := session.touch("a/f", max_bytes=max_bytes):
        entries = re.findall(r"^- (\w+): (.*)$", news.text, re.MULTILINE)
        told += news.names
        assert [name for name, _ in entries] == news.names
        assert sum(len((name + description).encode()) for name, description in entries) <= budget
        assert len(news.text.encode()) <= (max_bytes or 10**6)
        assert len(news.omitted) == 10 - len(told)
        assert (f"{len(news.omitted)} more skill" in news.text) == bool(news.omitted)
    assert told == [f"a{n}" for n in range(10)]


def test_nothing_is_marked_as_announced_unless_it_was(root):
    session = ns.Session(scope(root, "a", 2))
    assert session.touch("a/f", max_bytes=20) is None
    assert session.touch("a/f").names == ["a0", "a1"]


def test_one_huge_description_costs_no_other_skill_its_place(root):
    session = ns.Session(build(scope(root, ".", 2), skill(".agents/skills/huge", "x" * 60_000)))
    assert (list(session.listed()), ids(session.omitted())) == (["r0", "r1"], ["huge"])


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
    rows = scope_table(scopes).splitlines()[1:]
    assert "libs/core: 40" in rows
    assert {row.split(":")[0] for row in rows} >= {"apps/**", "libs/**"}


segments = st.text(st.characters(exclude_characters="/\0"), min_size=1, max_size=40) | st.sampled_from("abc")


@given(st.dictionaries(st.lists(segments, min_size=1, max_size=4).map("/".join), st.integers(1, 3000), min_size=1))
def test_the_scope_table_counts_every_skill_in_under_300_tokens(counts):
    table = scope_table(name for name, skills in counts.items() for _ in range(skills))
    assert count_tokens(table) < 300
    assert sum(int(row.rpartition(": ")[2]) for row in table.split("\n")[1:]) == sum(counts.values())
