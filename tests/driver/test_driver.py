"""What is particular to `ns.Driver`. tests/hosts/test_contract.py has what it shares with every host."""

import json

import pytest

import nested_skills as ns
from fixtures import build, skill

LINT = "api/.agents/skills/lint"


@pytest.fixture
def tree(root):
    return build(
        root,
        skill(".agents/skills/style"),
        skill(LINT),
        skill("api/.agents/skills/deploy", extra="disable-model-invocation: true\n"),
        {"api/a.py": "", f"{LINT}/run.sh": ""},
    )


def driver(root, options=None, **arguments):
    return ns.Driver(ns.Session(root, **options or {}), **arguments)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("run_it", {"command": "cd /testbed && cat api/a.py"}),
        ("run_it", {"script": "cat /testbed/a*/a.py"}),
        ("run_it", "cd /testbed/api; ls"),
        ("bash", {"command": "bash -c 'tool --config=/testbed/api/a.py'"}),
        ("bash", {"command": "ls", "workdir": "/testbed/api"}),
        ("bash", {"command": "cat $PWD/api/a.py"}),
        ("bash", {"command": "cat ../testbed/api/a.py"}),
        ("bash", {"command": "wc < /testbed/api/a.py"}),
        ("peek", json.dumps({"where": "/testbed/api/a.py"})),
        ("glob", {"pattern": "/testbed/api/**/*.py"}),
        ("apply_patch", "*** Begin Patch\n*** Add File: /testbed/api/b.py\n+x\n*** End Patch"),
    ],
)
def test_declared_tools_and_the_mount(tree, tool, arguments):
    agent = driver(tree, tools={"run_it": "shell", "peek": "read"}, mount="/testbed")
    assert agent.after_tool(tool, arguments).names == ["lint"]


def test_a_neighbour_of_the_mount_is_not_in_it(tree):
    assert driver(tree, mount="/test").after_tool("read", {"path": "/testapi/a.py"}) is None


@pytest.mark.parametrize("options", [{}, {"has_catalog": False}, {"mode": "inject"}])
def test_the_model_is_never_shown_the_real_root(tree, options):
    build(tree, {".agents/skills/bad/SKILL.md": b"---\ndescription: Fine.\n---\n\xff"})
    agent = driver(tree, options, mount="/testbed")
    with pytest.raises(ns.SkillError, match=r"^/testbed/\.agents/skills/bad/") as raised:
        agent.load("bad")
    verdicts = [
        agent.before_tool("bash", f"rm -r /testbed/{LINT}"),
        agent.before_tool("read", {"path": "api/.agents/skills/deploy/SKILL.md"}),
    ]
    shown = [agent.instructions(), agent.after_tool("read", {"path": "api/a.py"}).text, agent.user_message("/deploy")]
    shown += [
        agent.load("lint"),
        agent.session.load("lint"),
        str(raised.value),
        *(v.reason + v.remedy for v in verdicts),
    ]
    assert [verdict.action for verdict in verdicts] == ["ask", "deny"]
    assert str(tree) not in "".join(shown)
    assert f"/testbed/{LINT}/run.sh" in agent.load("lint")


def test_the_sessions_callback_decides_a_read_as_it_does_a_load(tree):
    answers = [True, False]
    agent = driver(tree, {"permissions": {"lint": "ask"}, "ask": lambda _: answers.pop(0)})
    assert [agent.before_tool("read", {"path": f"{LINT}/SKILL.md"}).action for _ in range(2)] == ["allow", "deny"]


@pytest.mark.parametrize("arguments", [None, 7, [], "{", '{"path": 1}', {"path": "\0"}, {"name": None}, {1: 2}])
@pytest.mark.parametrize("tool", ["read", "bash", "write", "load_skill", "mine", None])
def test_a_model_may_send_anything(tree, tool, arguments):
    agent = driver(tree, tools={"mine": "write"})
    assert (agent.before_tool(tool, arguments).action, agent.after_tool(tool, arguments)) == ("allow", None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"tools": {"a": "bash"}}, "tools.a must be one of"),
        ({"tools": ["a"]}, "must map"),
        ({"mount": "x"}, "absolute"),
    ],
)
def test_a_wrong_argument_is_named(tree, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        driver(tree, **arguments)
