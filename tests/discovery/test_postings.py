"""Search follows the disk, with its postings in memory or in the cache folder."""

import os
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

import nested_skills as ns
from fixtures import build, skill
from nested_skills import _core

A = ".agents/skills"
WORDS = ["alpha", "beta", "gamma", "delta", "kappa", "sigma", "omega", "theta"]
needs_a_cache = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no cache")


def settle():
    """A file that has only just changed has no stamp yet."""
    time.sleep(0.05)


def grown(root, count):
    random = Random(0)
    build(root, *(skill(f"p{n % 7}/{A}/s{n}", body=" ".join(random.choices(WORDS, k=9))) for n in range(count)))
    build(root, skill(f"{A}/refunds", "Refund a payment."))
    settle()
    return root


def answers(index):
    return [index.search(query, limit=1000) for query in ("alpha beta", "omega refunds", "s3 edited")]


def segments(home):
    return {path: path.stat().st_ino for path in home.rglob("*.postings")}


@pytest.mark.parametrize("cache", [False, True])
def test_after_any_edits_the_answers_are_those_of_a_new_build(root, home, cache):
    index, random = ns.discover(grown(root, 40), cache=cache), Random(1)
    for step in range(30):
        folder = f"p{(number := random.randrange(45)) % 7}/{A}/s{number}"
        if step % 5 == 4:
            shutil.rmtree(root / folder, ignore_errors=True)
        else:
            build(root, skill(folder, body=f"edited {random.choice(WORDS)} " * step))
        if step % 3:
            settle()
        index = [index.refresh, lambda: ns.discover(root, cache=cache), index.refresh][step % 7 % 3]()
        assert answers(index) == answers(ns.discover(root))
    assert len(segments(home)) <= 7


def test_an_edit_that_keeps_size_and_time_counts(root):
    index = ns.discover(grown(root, 3), cache=True)
    assert not index.search("bady")
    file = root / A / "refunds/SKILL.md"
    before = file.stat()
    file.write_bytes(file.read_bytes().replace(b"Body", b"Bady"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    settle()
    assert len(index.refresh("file").search("bady")) == len(ns.discover(root, cache=True).search("bady")) == 1


@needs_a_cache
def test_only_what_changed_is_stored_again(root, home):
    assert ns.discover(grown(root, 100)).search("alpha")
    assert not segments(home)
    ns.discover(root, cache=True).search("alpha")
    first = segments(home)
    ns.discover(root, cache=True).search("beta")
    assert segments(home) == first
    assert all(path.stat().st_mode & 0o077 == 0 for path in first)
    build(root, skill(f"p0/{A}/s0", body="edited"))
    ns.discover(root, cache=True).search("beta")
    assert first.items() < segments(home).items()
    assert len(segments(home)) == len(first) + 1


@needs_a_cache
@pytest.mark.parametrize("kind", ["postings", "search"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.unlink(),
        lambda file: file.write_bytes(file.read_bytes()[:100]),
        lambda file: file.write_bytes(bytes(file.stat().st_size)),
        lambda file: file.write_bytes(file.read_bytes().replace(b"refunds", b"rebates")),
        lambda file: file.write_bytes((data := file.read_bytes())[:2500] + bytes(4000) + data[6500:]),
    ],
    ids=["removed", "cut short", "zeroed", "a label", "some terms"],
)
def test_damage_changes_no_answer(root, home, kind, damage):
    expected = answers(ns.discover(grown(root, 100), cache=True))
    (file,) = home.rglob(f"*.{kind}")
    damage(file)
    assert answers(ns.discover(root, cache=True)) == answers(ns.discover(root, cache=True)) == expected


def test_a_cache_that_cannot_be_written_is_not_needed(root, home, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(build(home, {"file": ""}) / "file"))
    assert answers(ns.discover(grown(root, 10), cache=True)) == answers(ns.discover(root))


@needs_a_cache
@pytest.mark.parametrize("cache", [False, True])
def test_a_build_that_runs_out_of_time_goes_on_from_there(root, cache):
    index = ns.discover(grown(root, 600), cache=cache, threads=1)
    replies = []
    for _ in range(10):
        index = ns.discover(root, cache=True, threads=1) if cache else index.refresh()
        replies.append([found.name for found in index._suggest("refund the payment", None, 0)])
    assert replies == [[]] * 9 + [["refunds"]]
    assert answers(index) == answers(ns.discover(root))


@needs_a_cache
def test_a_partial_index_leaves_the_whole_trees_postings_alone(root, home):
    whole = ns.discover(grown(root, 20), cache=True)
    expected, stored = answers(whole), segments(home)
    partial = _core.unwalked(root, whole._options()).refresh("file")
    assert [match.skill.name for match in partial.search("alpha refund")] == ["refunds"]
    assert segments(home) == stored
    assert answers(partial.refresh()) == expected


def test_several_segments_and_threads_give_the_same_answers(root):
    expected = answers(ns.discover(grown(root, 4200), threads=1))
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: answers(ns.discover(root, cache=True, threads=4)), range(3))) == [expected] * 3
    assert answers(ns.discover(root, cache=True)) == expected
    assert [match.skill.name for match in ns.discover(root, cache=True).search("s4199")] == ["s4199"]


def test_a_long_query_of_words_that_every_skill_has_still_finds_the_rare_one(root):
    everywhere = " ".join(f"word{n}x" for n in range(300))
    build(root, *(skill(f"{A}/s{n}", body=everywhere) for n in range(800)), skill(f"{A}/zebra", body=everywhere))
    assert [match.skill.name for match in ns.discover(root).search(f"{everywhere} zebra", 2)] == ["zebra", "s0"]
