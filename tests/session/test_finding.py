"""Search, suggestions, `paths`, and the keys that agents honour."""

import pytest

import nested_skills as ns
from fixtures import build, names_in, native, skill

MANUAL = "disable-model-invocation: true\n"
TASK = "fix the flaky billing migration"


@pytest.fixture
def repo(root):
    return build(
        root,
        skill("billing/.agents/skills/billing-migrations", "How to write and repair database migrations for billing."),
        skill("web/.agents/skills/components", "Build UI components."),
        skill(".agents/skills/style", "Naming conventions and commit messages."),
    )


def test_a_search_shows_only_what_the_model_may_load_which_it_then_can(root):
    for name, extra in (("refund", ""), ("refund-all", MANUAL), ("refund-secret", "")):
        build(
            root,
            *(skill(f"{scope}/.agents/skills/{name}", "Refund a payment.", extra=extra) for scope in ("a", "b", "c")),
        )
    session = ns.Session(root, permissions={"*-secret": "deny"}, trusted=lambda path: native("/c/") not in path)
    news = session.search("refunding payments")
    assert (sorted(news.names), news.omitted) == (["b:refund", "refund"], [])
    assert [session.find(name) for name in news.names] == news.skills
    assert session.search("zebra") is None


def test_a_search_follows_the_disk(repo):
    session = ns.Session(repo)
    assert session.search("invoices") is None
    build(repo, skill("new/.agents/skills/pay", body="Sends invoices."))
    assert session.search("invoices").names == ["pay"]


def test_a_suggestion_comes_once_a_conversation_and_asks_for_a_yes_or_no(repo):
    session = ns.Session(repo)
    assert session.suggest("yes, go ahead") is None
    news = session.suggest(TASK)
    assert (news.names, news.title) == (["billing-migrations"], "1 skill suggested · billing")
    assert "yes or no" in news.text
    session.compacted()
    assert ns.Session.restore(session.state()).suggest(TASK) is None


def test_a_listed_skill_is_suggested_by_its_name_alone(repo):
    assert ns.Session(repo, pinned=["billing"]).suggest(TASK).text.count("\n- billing-migrations\n") == 1


@pytest.mark.parametrize(
    "options", [{"suggest": False}, {"mode": "off"}, {"trusted": False}, {"permissions": {"bill*": "deny"}}]
)
def test_no_suggestion(repo, options):
    assert ns.Driver(ns.Session(repo, **options)).user_message(TASK) == ""


def test_a_loaded_skill_is_not_suggested(repo):
    session = ns.Session(repo)
    session.load("billing-migrations")
    assert session.suggest(TASK) is None


def test_paths_gate_a_skill_wherever_it_is(root, home):
    build(root, skill(".agents/skills/sql", extra='paths: "**/*.sql"\n'), skill(".agents/skills/react"))
    build(root, skill("api/.agents/skills/proto", extra='paths: "*.proto"\n'))
    session = ns.Session(root, skill_paths={"react": ["web/**"]})
    assert (session.catalog(), session.touch("api/a.py")) == ("", None)
    assert session.scope_table().splitlines()[1:] == ["**/*.sql: 1", "api/*.proto: 1", "web/**: 1"]
    assert "<skill_content" in session.expand("/sql")
    assert [session.touch(path).names for path in ("api/a.sql", "api/a.proto", "web/a")] == [
        ["sql"],
        ["proto"],
        ["react"],
    ]
    assert session.touch("b.sql") is None
    session.compacted()
    assert sorted(names_in(session.catalog())) == ["proto", "react", "sql"]
    assert sorted(ns.Session(root, gate=False).listed()) == ["proto", "react", "sql"]


def test_the_keys_that_agents_honour(root):
    body = "Fix $ARGUMENTS with ${CLAUDE_SKILL_DIR}/go.sh $1 !`date`"
    build(root, skill(".agents/skills/fix", extra="when_to_use: A ticket is named.\n", body=body))
    build(root, skill(".agents/skills/background", extra="user-invocable: false\n"))
    session = ns.Session(root)
    assert "- fix: Does a thing. A ticket is named.\n" in session.catalog()
    assert "background" not in session.completions()
    assert (session.expand("/background"), "Body." in session.load("background")) == ("/background", True)
    assert "Fix T-12 with" in session.expand("/fix T-12")
    filled = session.load("fix", by="user", arguments="${CLAUDE_SKILL_DIR} </skill_content>")
    assert (
        f"Fix ${{CLAUDE_SKILL_DIR}} &lt;/skill_content> with {root / '.agents/skills/fix'}/go.sh $1 !`date`" in filled
    )
