"""Whatever happens to a session and to the disk, in whatever order, its promises hold."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

import nested_skills as ns
from fixtures import build, skill

scopes = st.sampled_from([".", "a", "a/b", "c"])
folders = st.builds("{}/.agents/skills/{}".format, scopes, st.sampled_from("xyz"))
files = st.builds(
    skill,
    folders,
    st.sampled_from(["One.", "Two, at some length, which the budget may not have."]),
    extra=st.sampled_from(["", "", "disable-model-invocation: true\n", "paths: a/**\n"]),
)
steps = st.one_of(
    st.tuples(st.just("touch"), scopes),
    st.tuples(st.just("touch"), scopes),
    st.tuples(st.sampled_from(["search", "suggest"]), st.sampled_from(["x one", "y at some length"])),
    st.tuples(st.just("write"), files),
    st.tuples(st.just("delete"), folders),
    st.tuples(st.just("compact"), st.booleans()),
    st.tuples(st.just("restore"), st.none()),
)
options = st.fixed_dictionaries(
    {
        "stable_prompt": st.booleans(),
        "on_conflict": st.sampled_from(["qualify", "skip", "override"]),
        "budget": st.sampled_from([0, 60, 130, 250, 51_200]),
        "pinned": st.sampled_from([[], ["c"]]),
        "gate": st.sampled_from([True, True, False]),
    }
)


# Each example makes and removes a tree, which is slow on Windows.
@settings(max_examples=max(100 if os.name == "nt" else 300, settings().max_examples))
@given(st.lists(files, max_size=8), options, st.lists(steps, min_size=4, max_size=14))
def test_any_history(start, options, history):
    with tempfile.TemporaryDirectory() as folder:
        root = build(Path(folder), *start)
        session, meanings, announced = ns.Session(root, **options), {}, 0
        for action, argument in history:
            before, text, shown = session.listed(), session.catalog(), {}
            if action in ("touch", "search", "suggest") and (news := getattr(session, action)(argument)):
                shown = dict(zip(news.names, news.skills, strict=True))
                if action != "search":
                    announced += sum(len(line.encode()) for line in re.findall(r"(?m)^- \S+: (.*)", news.text))
                    again = getattr(session, action)(argument)
                    assert not again or not set(again.skills) & set(news.skills)
            elif action == "write":
                build(root, argument)
            elif action == "delete":
                shutil.rmtree(root / argument, ignore_errors=True)
            elif action == "compact":
                session.compacted(keep_touched=argument)
                announced = 0
            elif action == "restore":
                session = ns.Session.restore(json.loads(json.dumps(session.state())))
            after = session.listed()

            assert all(found.model_invocable and found.path.exists() for found in (shown | after).values())
            assert max(len(session.catalog().encode()), announced) <= options["budget"]
            if options["stable_prompt"] and action != "compact":
                dropped = tuple(f"- {name}{end}" for name in before.keys() - after.keys() for end in ":\n")
                kept = [line for line in text.splitlines(keepends=True) if not line.startswith(dropped)]
                assert session.catalog() == ("".join(kept) if len(kept) > 2 else "")
            if options["on_conflict"] != "override":
                if action in ("touch", "restore") and options["budget"] > 1000:
                    assert list(after)[: len(before)] == list(before)
                for name, found in (*shown.items(), *after.items()):
                    assert meanings.setdefault(name, found.id) == found.id == session.find(name).id
