import re

import pytest

import nested_skills as ns
from fixtures import build, run, skill


@pytest.fixture
def session(root):
    build(
        root,
        skill(".agents/skills/lint"),
        skill(".agents/skills/deploy", extra="disable-model-invocation: true\n"),
        skill(".agents/skills/banned"),
        skill("api/.agents/skills/lint"),
        skill("api/.agents/skills/docs"),
        skill("app/(shop)/.agents/skills/lint"),
        skill("old site/.agents/skills/lint"),
        {"docs/": ""},
    )
    return ns.Session(root, permissions={"banned": "deny"})


def test_completions_offer_all_that_the_user_can_invoke(session):
    everything = ["api:lint", "app/(shop):lint", "create-skill", "deploy", "docs", "lint", "old site:lint"]
    assert list(session.completions()) == everything
    assert list(session.completions("/d")) == list(session.completions("@d")) == ["deploy", "docs"]
    for name, offered in session.completions().items():
        assert str(offered.path.parent) in session.expand(f'/"{name}"')


@pytest.mark.parametrize(
    ("message", "invoked"),
    [
        ("/deploy to staging", ["deploy"]),
        ("first @lint, then (@deploy). Again: @lint.", ["lint", "deploy"]),
        ("/api:lint /.:lint", ["api:lint", ".:lint"]),
        ('@app/(shop):lint and @"old site:lint"', ["app/(shop):lint", "old site:lint"]),
        ("/docs", ["docs"]),
        ("read @docs", []),
        ("mail me@lint or see src/lint and /lint/x and @linter", []),
        ("`/lint` and\n```\n@lint\n```\n~~~\n@lint\n~~~", []),
        ("/banned @nobody @ / @\0", []),
    ],
)
def test_expansion(session, message, invoked):
    expanded = session.expand(message)
    assert expanded.startswith(message)
    assert re.findall('<skill_content name="(.*)">', expanded) == invoked


def test_the_model_cannot_load_a_manual_skill_even_after_the_user_has(session):
    session.expand("/deploy")
    assert "deploy" not in session.catalog()
    with pytest.raises(ns.SkillPermissionError):
        session.load("deploy")


def test_the_built_in_skill_is_for_the_user_alone(root):
    session = ns.Session(root)
    assert "nested-skills new NAME" in session.expand("/create-skill")
    assert "nested-skills new NAME" in session.load("create-skill", by="user")
    assert (session.catalog(), ns.discover(root, global_skills=True).skills) == ("", ())
    assert "create-skill" not in run("list", cwd=root).stdout
    assert ns.validate(root, [session.completions()["create-skill"].path]) == []
    with pytest.raises(ns.SkillNotFoundError):
        session.load("create-skill")


def test_a_projects_own_create_skill_wins(root):
    build(root, skill(".agents/skills/create-skill", body="Our way."))
    assert "Our way." in ns.Session(root).expand("/create-skill")
