import pytest
from hypothesis import given
from hypothesis import strategies as st

import nested_skills as ns
from fixtures import build, skill
from nested_skills.base.folders import user_folder
from nested_skills.driver.project import Project
from nested_skills.policy.permissions import permission

VERDICTS = ["allow", "ask", "deny"]


@pytest.fixture
def index(root, home):
    build(home, skill(".agents/skills/lint"))
    scopes = {".": "lint", "packages/api": "lint", "packages/web": "ui", "app/[id]": "page", "lib": "deploy"}
    build(root, *(skill(f"{scope}/.agents/skills/{name}", body=f"Steps of {name}.") for scope, name in scopes.items()))
    return ns.discover(root, global_skills=True)


@pytest.mark.parametrize(
    ("rules", "denied"),
    [
        ({}, ""),
        ({"lint": "deny"}, "~:lint lint packages/api:lint"),
        ({".:lint": "deny"}, "lint"),
        ({"~:*": "deny"}, "~:lint"),
        ({"packages/*": "deny"}, "packages/api:lint packages/web:ui"),
        ({"app/[id]:*": "deny"}, "app/[id]:page"),
        ({"lint": "deny", "packages/api:lint": "allow"}, "~:lint lint"),
        ({"lint": "allow", "packages/api:*": "deny"}, "packages/api:lint"),
        ({"packages/*": "deny", "packages/web:*": "allow"}, "packages/api:lint"),
        ({"*": "deny", "packages/*": "allow", "lint": "allow"}, "app/[id]:page lib:deploy"),
        ({"*": "deny", "li*": "allow"}, "app/[id]:page lib:deploy packages/web:ui"),
    ],
)
def test_which_skills_a_rule_covers(index, rules, denied):
    for ordered in (rules, dict(reversed(rules.items()))):
        session = ns.Session(index, permissions=ordered)
        assert [skill.id for skill in index.skills if session.permission(skill) == "deny"] == denied.split()


patterns = st.lists(st.sampled_from(["*", "?", ":", "/", "lint", "packages", "api"]), max_size=4).map("".join)
layers = st.dictionaries(patterns, st.sampled_from(VERDICTS), max_size=5)


@given(users=layers, projects=layers)
def test_a_second_layer_never_loosens_the_first(index, users, projects):
    for each in index.skills:
        assert VERDICTS.index(permission([users, projects], each)) >= VERDICTS.index(permission([users], each))


def test_a_projects_file_can_only_tighten(index, root, home):
    build(home / user_folder(), {"config.toml": '[permissions]\n"*" = "ask"\ndeploy = "deny"\n'})
    build(root, {"nested-skills.toml": '[permissions]\n"lib:deploy" = "allow"\npage = "allow"\nui = "deny"\n'})
    ns.trust(root)
    session = Project(str(root)).session()
    verdicts = {skill.name: session.permission(skill) for skill in index.skills}
    assert verdicts == {"deploy": "deny", "page": "ask", "ui": "deny", "lint": "ask"}


@pytest.mark.parametrize(
    "options", [{}, {"mode": "inject"}, {"gate": False}, {"pinned": ["lib"]}, {"directory": "lib"}]
)
def test_a_denied_skill_never_reaches_the_model(index, options):
    session = ns.Session(index, permissions={"deploy": "deny"}, ask=lambda _: True, **options)
    for each in (session, ns.Session.restore(session.state())):
        assert each.touch("lib/x") is None
        assert "deploy" not in each.catalog()
        assert "lib" not in each.scope_table()
        for name in ("deploy", "lib:deploy"):
            with pytest.raises(ns.SkillPermissionError):
                each.load(name)
        with pytest.raises(ns.SkillNotFoundError) as refusal:
            each.load("deplo")
        assert "deploy" not in str(refusal.value)


def test_an_ask_skill_is_announced_and_never_injected(index):
    news = ns.Session(index, mode="inject", permissions={"ui": "ask"}).touch("packages/web/x", "lib/x")
    assert "- ui:" in news.text
    assert "Steps of ui." not in news.text
    assert "Steps of deploy." in news.text


def test_an_ask_skill_loads_each_time_that_the_callback_agrees(index):
    asked = []
    session = ns.Session(index, permissions={"*": "ask"}, ask=lambda skill: asked.append(skill.id) or True)
    assert all("Steps of ui." in session.load("ui", by=by) for by in ("model", "model", "user"))
    assert asked == ["packages/web:ui"] * 2


@pytest.mark.parametrize("ask", [None, lambda _: False, lambda _: None, lambda _: "no"])
def test_anything_but_true_is_a_refusal(index, ask):
    with pytest.raises(ns.SkillPermissionError, match="was not loaded"):
        ns.Session(index, permissions={"ui": "ask"}, ask=ask).load("ui")


@pytest.mark.parametrize("rules", [{"ui": "never"}, {"ui": False}, "deny", {1: "deny"}])
def test_a_wrong_rule_is_an_error(index, rules):
    with pytest.raises((TypeError, ValueError), match="permissions"):
        ns.Session(index, permissions=rules)
