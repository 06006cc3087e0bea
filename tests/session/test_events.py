import json
import pickle

import pytest

import nested_skills as ns
from fixtures import build, skill


def test_each_happening_gives_one_event(root):
    build(root, *(skill(f"{scope}/.agents/skills/{name}") for scope, name in [("a", "one"), ("b", "two"), ("b", "no")]))
    build(root, skill("c/.agents/skills/refunds", "Refund a payment to a customer."))
    events = []
    session = ns.Session(root, on_event=events.append, mode="inject", permissions={"no": "deny", "two": "ask"})
    for _ in range(2):
        session.touch("a/f", "b/f")
        session.suggest("refund this customer's payment")
    session.load("one")
    with pytest.raises(ns.SkillPermissionError):
        session.load("no")
    session.expand("/two")
    assert [(event.kind, event.skill.id) for event in events] == [
        ("injected", "a:one"),
        ("announced", "b:two"),
        ("suggested", "c:refunds"),
        ("loaded", "a:one"),
        ("refused", "b:no"),
        ("loaded", "b:two"),
    ]
    assert json.loads(json.dumps(events[3].to_json())) == {"kind": "loaded", "skill": "a:one", "cause": "for the model"}
    assert pickle.loads(pickle.dumps(events)) == events
