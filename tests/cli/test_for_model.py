"""`load --by model` and `search`."""

import json

import pytest

import nested_skills as ns
from fixtures import build, git, native, run, skill

RULES = '[permissions]\n"api:secret" = "deny"\n'


@pytest.fixture
def tree(root):
    names = ("api/.agents/skills/open", "api/.agents/skills/secret", "web/.agents/skills/revoked")
    build(root, *(skill(name, "Refund an order.", body="BODY\n") for name in names), {"nested-skills.toml": RULES})
    ns.trust(root)
    ns.revoke_trust(root / "web")
    return root


def loads(cwd, *words):
    return "BODY" in run("load", "--by", "model", *words, cwd=cwd).stdout


def found(cwd, *words):
    return sorted(match["name"] for match in json.loads(run("search", "--json", *words, cwd=cwd).stdout)["matches"])


def test_a_load_obeys_trust_and_takes_no_options(tree):
    assert [loads(tree, name) for name in ("api:open", "api:secret", "web:revoked")] == [True, False, False]
    result = run("load", "--by", "model", "api:open", "--container", "x", cwd=tree)
    assert (result.returncode, "takes no options" in result.stderr) == (2, True)


@pytest.mark.parametrize("is_repository", [True, False])
def test_another_root_or_directory_escapes_no_rule(tree, is_repository):
    if is_repository:
        git(tree, "init", "--quiet")
    for cwd, words, prefix in [
        (tree, ["--root", "api"], ""),
        (tree / "api", [], ""),
        (tree, ["--root=.."], "repo/api:"),
    ]:
        assert [loads(cwd, *words, prefix + name) for name in ("open", "secret")] == [True, False]


def test_the_user_finds_every_skill_and_the_model_what_it_may_load(tree):
    assert found(tree, "refund") == ["open", "revoked", "secret"]
    assert found(tree, "--by", "model", "refund") == found(tree, "--by=model", "--root=api", "refund") == ["open"]
    text = run("search", "--by", "model", "refund", "an", "order", cwd=tree).stdout
    assert (native(".agents/skills") in text, "open" in text, "secret" in text) == (True, True, False)


def test_a_hosts_switch_holds_unless_another_host_asks(tree):
    build(tree, {".gemini/settings.json": '{"skills": {"disabled": ["open"]}}'})
    hosts = ([], ["--host=gemini"], ["--host=codex"])
    assert [found(tree, "--by=model", *host, "refund") for host in hosts] == [[], [], ["open"]]
