"""The host-neutral protocol, against the real process."""

import json
import re
from pathlib import Path

import pytest

import nested_skills as ns
from fixtures import build, run, skill
from nested_skills.base.shells import quoted
from nested_skills.hosts.serve.wire import MAX_LINE_BYTES
from nested_skills.hosts.serve.workspace import MAX_CONVERSATIONS
from nested_skills.toolcalls import tools
from serve_client import Refused, Serve


@pytest.fixture
def tree(root):
    return build(
        root,
        skill(".agents/skills/style"),
        skill("api/.agents/skills/db", body="Migrate.\n"),
        skill("api/.agents/skills/deploy", extra="disable-model-invocation: true\n", body="Ship.\n"),
        {"api/a.ts": ""},
    )


@pytest.fixture
def serve(tree):
    ns.trust(tree)
    with Serve() as serve:
        assert serve("start", version=1, directory=tree, options={"stable_prompt": False}) == {
            "root": str(tree),
            "trusted": True,
        }
        serve("open", conversation="c")
        yield serve


def catalog(serve, conversation="c"):
    return serve("catalog", conversation=conversation)["text"]


@pytest.mark.parametrize(
    "how",
    [{"paths": ["api/a.ts"]}, {"tool": "bash", "arguments": {"command": "cd api && ls"}}, {"prompt": "see @api/a.ts"}],
)
def test_hidden_then_announced_once_then_loaded(serve, how):
    assert "- style: " in catalog(serve)
    assert "- db: " not in catalog(serve)
    assert "api: 1" in serve("scope_table", conversation="c")["text"]
    news = serve("touch", conversation="c", **how)
    assert (news["title"], news["summary"], news["skills"][0]["id"]) == ("1 skill loaded · api", "db", "api:db")
    assert "- db: " in news["text"]
    assert serve("touch", conversation="c", **how) == {}
    assert "- db: " in catalog(serve)
    assert "Migrate." in serve("load", conversation="c", name="db")["text"]
    serve("compacted", conversation="c")
    assert serve("touch", conversation="c", **how) == news


def test_conversations_are_apart_and_state_carries_one_on(serve):
    serve("touch", conversation="c", paths=["api"])
    serve("open", conversation="other")
    serve("open", conversation="copy", **serve("state", conversation="c"))
    assert catalog(serve, "copy") == catalog(serve) != catalog(serve, "other")
    assert serve("touch", conversation="copy", paths=["api"]) == {}


def test_manual_use(serve):
    with pytest.raises(Refused, match=r"refused: .*only the user"):
        serve("load", conversation="c", name="deploy")
    assert "Ship." in serve("load", conversation="c", name="deploy", by="user")["text"]
    assert [found["name"] for found in serve("completions", conversation="c", prefix="/d")["skills"]] == [
        "db",
        "deploy",
    ]
    assert "Ship." in serve("expand", conversation="c", message="/deploy now")["text"]


def test_a_hosts_permissions_and_names(serve):
    serve("open", conversation="c", permissions={"db": "ask", "style": "deny"}, host_skills=["db"])
    assert catalog(serve) == ""
    assert serve("touch", conversation="c", paths=["api"])["summary"] == "api:db"
    with pytest.raises(Refused, match="consent_needed"):
        serve("load", conversation="c", name="api:db")
    assert "Migrate." in serve("load", conversation="c", name="api:db", agreed=True)["text"]


def test_the_edit_guard(serve, tree):
    assert serve("check", tool="write", arguments={"path": "api/a.ts"}) == {}
    assert "nested-skills trust" in serve("check", tool="bash", arguments={"command": "nested-skills trust"})["reason"]
    for settings in ('containers = ["skills"]', "not toml"):
        (tree / "nested-skills.toml").write_text(settings)
        assert "belongs to a skill" in serve("check", tool="write", arguments={"path": ".claude/skills/x/y"})["reason"]


def test_trust_and_configuration_take_effect_in_an_open_conversation(tree, home):
    build(home, skill(".agents/skills/mine"))
    build(tree, {"nested-skills.toml": '[permissions]\nstyle = "deny"'})
    with Serve() as serve:
        assert not serve("start", version=1, directory=tree, options={"budget": 0})["trusted"]
        serve("open", conversation="c")
        assert serve("touch", conversation="c", paths=["api"]) == {}
        assert catalog(serve).count("- ") == catalog(serve).count("- mine: ") == 1
        assert serve.notices == [
            f"Skills are off in an untrusted folder. To turn them on: nested-skills trust {quoted(str(tree))}"
        ]
        serve("start", version=1, directory=tree)
        serve("open", conversation="c")
        ns.trust(tree)
        assert serve("touch", conversation="c", paths=["api"])["summary"] == "db"
        assert "style" not in catalog(serve)
        build(tree, {"nested-skills.toml": "gate = 3"})
        with pytest.raises(Refused, match=r"config: .*nested-skills.toml: gate must be"):
            catalog(serve)
        (tree / "nested-skills.toml").unlink()
        assert "- style: " in catalog(serve)


def test_an_ended_or_long_unused_conversation_is_forgotten(serve):
    for number in range(MAX_CONVERSATIONS):
        serve("open", conversation=str(number))
        serve("compacted", conversation="c")
    serve("end", conversation="2")
    for forgotten in "02":
        with pytest.raises(Refused, match="unknown_conversation"):
            catalog(serve, forgotten)
    assert catalog(serve, "1") == catalog(serve)


def test_bad_requests_get_errors_and_the_process_goes_on(serve):
    def call(method, **params):
        return json.dumps({"method": method, "params": params}).encode()

    cases = [
        *((line, "bad_request") for line in (b"{", b"[]", b"\xff", b"[" * 100_000, b'{"id": {}}')),
        (b'"' + b"x" * (MAX_LINE_BYTES * 2 + 5) + b'"', "bad_request"),
        (b'{"method": "end", "params": []}', "bad_request"),
        (call("catalogue"), "unknown_method"),
        (call("opencode.start"), "unknown_method"),
        (call("catalog"), "bad_request"),
        (call("catalog", conversation=1), "bad_request"),
        (call("touch", conversation="c", paths="api"), "bad_request"),
        (call("load", conversation="c", name="db", agreed="no"), "bad_request"),
        (call("load", conversation="c", name="nothing"), "not_found"),
        (call("open", conversation="c", state={"version": 9}), "bad_request"),
        (call("start", version=2, directory="/"), "version"),
        (call("start", version=1, directory="relative"), "bad_request"),
        (call("start", version=1, directory="/", options={"trusted": True}), "bad_request"),
    ]
    assert [serve.raw(line)["error"]["code"] for line, _ in cases] == [code for _, code in cases]
    assert "- style: " in catalog(serve)


def test_it_echoes_ids_and_ends_with_its_input():
    result = run(
        "serve",
        input='\ufeff{"id": "a", "method": "version"}\r\n\n{"id": 2, "method": "end", "params": {"conversation": "c"}}',
    )
    first, second = map(json.loads, result.stdout.splitlines())
    assert first == {"id": "a", "result": {"version": 1, "release": ns.__version__}}
    assert (second["id"], second["error"]["code"], result.returncode) == (2, "not_started", 0)


def test_check_takes_paths_and_json_text_and_says_when_it_does_not_know_a_tool(serve):
    path = "api/.agents/skills/db/SKILL.md"
    assert serve("check", paths=["api/a.ts"]) == {}
    assert (
        serve("check", paths=[path]) == serve("check", tool="delete_path", arguments=json.dumps({"path": path})) != {}
    )
    assert serve("check", tool="zap", arguments={"path": "api/a.ts"}) == {"unknown_tool": True}
    assert serve("check", tool="zap", arguments={"path": path})["action"] == "ask"
    assert serve("touch", conversation="c", tool="zap") == {"unknown_tool": True}
    assert serve("touch", conversation="c", tool="read", arguments='{"path": "api/a.ts"}')["summary"] == "db"


@pytest.mark.parametrize(
    ("method", "params", "message"),
    [
        ("check", {"path": "a"}, "check has no parameter 'path'. It takes: tool, arguments, paths, conversation."),
        ("check", {}, "check needs tool or paths"),
        ("check", {"tool": "write", "arguments": '{"path": '}, "arguments must be an object"),
        ("load", {"name": "db"}, "load needs conversation"),
    ],
)
def test_a_wrong_parameter_is_named(serve, method, params, message):
    with pytest.raises(Refused, match=f"bad_request: {message}"):
        serve(method, **params)


def test_the_docs_list_every_tool_and_key_that_is_recognised():
    words = re.findall(r"`(\w+)`", (Path(__file__).parents[2] / "docs/protocol.md").read_text())
    assert tools.KNOWN_TOOLS.keys() | {*tools.PATH_KEYS, *tools.COMMAND_KEYS, *tools.PATCH_KEYS} <= set(words)
