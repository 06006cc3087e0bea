"""Whatever happens to a session and to the disk, in whatever order, its promises hold."""

import json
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
    st.sampled_from(["One.", "Two, at length."]),
    extra=st.sampled_from(["", "", "disable-model-invocation: true\n"]),
)
steps = st.one_of(
    st.tuples(st.just("touch"), scopes),
    st.tuples(st.just("touch"), scopes),
    st.tuples(st.just("write"), files),
    st.tuples(st.just("delete"), folders),
    st.tuples(st.just("compact"), st.booleans()),
    st.tuples(st.just("restore"), st.none()),
)
options = st.fixed_dictionaries(
    {
        "stable_prompt": st.booleans(),
        "on_conflict": st.sampled_from(["qualify", "skip", "override"]),
        "budget": st.sampled_from([60, 51_200]),
        "pinned": st.sampled_from([[], ["c"]]),
        "gate": st.sampled_from([True, True, False]),
    }
)


@settings(max_examples=max(300, settings().max_examples))
@given(st.lists(files, max_size=8), options, st.lists(steps, min_size=4, max_size=14))
def test_any_history(start, options, history):
    with tempfile.TemporaryDirectory() as folder:
        root = build(Path(folder), *start)
        session, meanings = ns.Session(root, **options), {}
        for action, argument in history:
            before, shown = session.listed(), {}
            if action == "touch" and (news := session.touch(argument)):
                shown = dict(zip(news.names, news.skills, strict=True))
                again = session.touch(argument)
                assert not again or not set(again.skills) & set(news.skills)
            elif action == "write":
                build(root, argument)
            elif action == "delete":
                shutil.rmtree(root / argument, ignore_errors=True)
            elif action == "compact":
                session.compacted(keep_touched=argument)
            elif action == "restore":
                session = ns.Session.restore(json.loads(json.dumps(session.state())))
            after = session.listed()

            assert all(found.model_invocable and found.path.exists() for found in (shown | after).values())
            if options["stable_prompt"] and action != "compact":
                assert [name for name in before if name in after] == list(after)
            if options["on_conflict"] != "override":
                if action in ("touch", "restore"):
                    assert list(after)[: len(before)] == list(before)
                for name, found in (*shown.items(), *after.items()):
                    assert meanings.setdefault(name, found.id) == found.id == session.find(name).id
