"""Search beside tantivy, SQLite FTS5 and bm25s. Every engine reads the same files, and stores its index on the disk.

`--labelled DIR` also scores quality. DIR holds `skills.jsonl.xz`, with `id`, `name`, `description` and `body`, and
`queries.jsonl.xz`, with `text` and `right`: the ids of the skills that fit, if any do.
"""

import json
import lzma
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import count
from pathlib import Path
from statistics import mean

import pytest

import nested_skills as ns
import search_peers
from race import SUBJECT, label
from search_peers import PEERS

PLANTED = "zebra-crossings"
QUERY = "repaint the zebra crossings before the next release, and check the dashboards for slow queries"
CHECK = "the stored index's check alone"
OPEN = "import sys, nested_skills as ns; index = ns.discover(sys.argv[1], cache=True)"


def plant(root, body=""):
    file = root / ".agents/skills" / PLANTED / "SKILL.md"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(
        f"---\nname: {PLANTED}\ndescription: Repaint zebra crossings.\n---\nRepaint zebra crossings. {body}\n"
    )


def settle():
    """A file that has only just changed is read again at every check."""
    time.sleep(0.05)


@pytest.fixture
def library(root, tmp_path, monkeypatch):
    """The tree's skills alone, so that they can be edited, and one more that every engine must find."""
    library = tmp_path / "library"
    for skill in ns.discover(root):
        copy = library / skill.path.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(skill.path, copy)
    plant(library)
    settle()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    yield library
    shutil.rmtree(tmp_path)


def built_peers(skills, parent):
    """Each peer's name, folder and engine."""
    for name, peer in PEERS.items():
        engine = peer(folder := tempfile.mkdtemp(dir=parent))
        engine.build(skills)
        yield name, folder, engine


@pytest.mark.parametrize("threads", [1, None])
def test_build(race, tree, library, tmp_path, threads):
    def discovered():
        return ns.discover(library, cache=True, threads=threads)

    def ours():
        for file in (tmp_path / "cache").rglob("*"):
            if file.suffix in (".search", ".postings"):
                file.unlink()
        return discovered().search(QUERY)[0].skill.id

    def theirs(peer):
        with tempfile.TemporaryDirectory(dir=tmp_path) as folder:
            engine = peer(folder)
            engine.build(discovered().skills, threads or 0)
            return engine.search(QUERY)[0]

    title = f"search: build, {'one thread' if threads else 'all threads'}, {label(tree)}"
    outcome = race(title, ours, {name: partial(theirs, peer) for name, peer in PEERS.items()})
    assert set(outcome.results.values()) == {PLANTED}
    outcome.at_least(2, "tantivy")


def python(*arguments, text=""):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout.strip()


def test_open_and_query(race, tree, library, tmp_path):
    """Only ours checks that the disk has not changed, so that check is timed by itself too."""
    baselines = {
        name: partial(python, search_peers.__file__, name, folder, QUERY)
        for name, folder, _ in built_peers(ns.discover(library).skills, tmp_path)
    }
    baselines |= {CHECK: partial(python, "-c", OPEN, library), "python -c pass": partial(python, "-c", "pass")}
    ours = partial(python, "-c", f"{OPEN}; print(index.search(sys.argv[2])[0].skill.id)", library, QUERY)
    outcome = race(f"search: a query in a new process, {label(tree)}", ours, baselines)
    assert {outcome.results[name] for name in (SUBJECT, *PEERS)} == {PLANTED}
    outcome.within(0.010, CHECK)


@pytest.mark.parametrize("pasted", [0, 1 << 20])
def test_suggest(race, tree, library, pasted):
    bodies = " ".join(skill.body() for skill in ns.discover(library).skills[:1000])
    message = f"{(bodies * (1 + pasted // len(bodies)))[:pasted]}\nrepaint the zebra crossings"
    read = f"{OPEN}; message = sys.stdin.read()"
    ours = partial(python, "-c", f"{read}; print(*index._suggest(message, bool, None))", library, text=message)
    title = f"suggestion in a new process, {pasted:,} bytes pasted, {label(tree)}"
    outcome = race(title, ours, {CHECK: partial(python, "-c", read, library, text=message)})
    assert PLANTED in outcome.results[SUBJECT]
    outcome.within(0.010, CHECK)


def test_one_edited_skill(race, tree, library, tmp_path):
    """The peers are told which skill it was. Ours finds that out, by checking the tree."""
    index, edits = ns.discover(library, cache=True), count()
    skills = index.skills
    planted = next(skill for skill in skills if skill.id == PLANTED)

    def edit():
        plant(library, word := f"edit{next(edits)}x")
        return word

    def ours():
        word = edit()
        return index.refresh().search(word)[0].skill.id

    def theirs(engine):
        word = edit()
        engine.update(planted, skills)
        return engine.search(word)[0]

    def check_alone():
        edit()
        index.refresh()

    baselines = {name: partial(theirs, engine) for name, _, engine in built_peers(skills, tmp_path)}
    baselines |= {"our whole build": lambda: ns.discover(library).search(edit())[0].skill.id}
    outcome = race(f"search: one edited skill, {label(tree)}", ours, baselines | {CHECK: check_alone})
    assert {outcome.results[name] for name in (SUBJECT, *baselines)} == {PLANTED}
    outcome.at_least(5, "our whole build")


def test_quality(pytestconfig, tmp_path, capsys):
    if not (folder := pytestconfig.getoption("labelled")):
        pytest.skip("needs --labelled DIR")
    skills, queries = (read_lines(folder / f"{name}.jsonl.xz") for name in ("skills", "queries"))
    ids = {}
    for number, skill in enumerate(skills):
        file = tmp_path / f"library/p{number}/.agents/skills/skill/SKILL.md"
        file.parent.mkdir(parents=True)
        head = "".join(f"{key}: {json.dumps(skill[key], ensure_ascii=False)}\n" for key in ("name", "description"))
        file.write_text(f"---\n{head}---\n{skill['body']}\n", encoding="utf-8")
        ids[f"p{number}"] = skill["id"]
    settle()
    index = ns.discover(tmp_path / "library")
    assert len(index) == len(skills)
    ids = {skill.id: ids[skill.scope] for skill in index}
    labelled = [query for query in queries if query["right"]]

    engines = {SUBJECT: lambda text: [match.skill.id for match in index.search(text)]}
    engines |= {name: engine.search for name, _, engine in built_peers(index.skills, tmp_path)}
    lines = [f"{len(skills)} skills, {len(queries)} prompts, of which {len(labelled)} have a right skill"]
    for name, search in engines.items():
        rows = [(set(query["right"]), [ids[each] for each in search(query["text"])]) for query in labelled]
        first = mean(bool(right.intersection(ranked[:1])) for right, ranked in rows)
        five = mean(len(right.intersection(ranked[:5])) / len(right) for right, ranked in rows)
        lines.append(f"{name:14} Hit@1 {first:.1%}  Recall@5 {five:.1%}")

    offers = [(query, {ids[skill.id] for skill in index._suggest(query["text"], None, None)}) for query in queries]
    made = [bool(offer.intersection(query["right"])) for query, offer in offers if offer]
    lines.append(
        f"suggestions    precision {sum(made) / max(len(made), 1):.1%}  recall {sum(made) / len(labelled):.1%}"
    )
    with capsys.disabled():
        print("", *lines, sep="\n")


def read_lines(file: Path):
    with lzma.open(file, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
