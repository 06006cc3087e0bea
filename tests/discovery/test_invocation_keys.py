"""The keys that say when a skill is invoked, and by whom."""

import pytest

import nested_skills as ns
from fixtures import build, skill

X = ".agents/skills/x"
FORBIDS = "interface:\n  display_name: X\npolicy:\n  allow_implicit_invocation: false\n"


@pytest.mark.parametrize(
    ("extra", "when_to_use", "user_invocable"),
    [
        ("", "", True),
        ("when_to_use: >\n  At night.\nuser-invocable: False\n", "At night.", False),
        ("when_to_use: [At night, by day]\nuser-invocable: true\n", "At night; by day", True),
    ],
)
def test_the_frontmatter(root, extra, when_to_use, user_invocable):
    (found,) = ns.discover(build(root, skill(X, extra=extra)))
    assert (found.when_to_use, found.user_invocable, found.model_invocable) == (when_to_use, user_invocable, True)


@pytest.mark.parametrize(
    ("policy", "invocable", "is_clear"),
    [
        (FORBIDS, False, True),
        (FORBIDS.replace("\n", "\r\n").encode("utf-16"), False, True),
        ("policy: {allow_implicit_invocation: 'no'}", False, True),
        (FORBIDS.replace("X", "Use when: paying"), False, True),
        (FORBIDS.replace("false", "true # not false"), True, True),
        (FORBIDS.replace("  allow", "  # allow"), True, True),
        ("interface: [", True, True),
        (FORBIDS.replace("false", "0"), False, False),
        (FORBIDS.replace("_", "-"), False, False),
        (FORBIDS.replace("  allow", "allow"), False, False),
        (FORBIDS + "  allow_implicit_invocation: true\n", False, False),
    ],
)
def test_the_policy_for_codex_fails_safe(root, policy, invocable, is_clear):
    index = ns.discover(build(root, skill(X), {f"{X}/agents/openai.yaml": policy}))
    assert index.skills[0].model_invocable == invocable
    assert [fault.code for fault in index.diagnostics] == ([] if is_clear else ["unclear-flag"])


def test_a_refresh_sees_a_new_policy(root):
    index = ns.discover(build(root, skill(X)))
    build(root, {f"{X}/agents/openai.yaml": FORBIDS})
    assert not index.refresh().skills[0].model_invocable
    assert not index.refresh("file").skills[0].model_invocable
