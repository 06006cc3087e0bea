"""`Index.search`, and what is suggested with a message."""

# ruff: noqa: RUF001

import pickle

import pytest

import nested_skills as ns
from fixtures import build, ids, skill

A = ".agents/skills"
THREE = (
    skill(f"billing/{A}/billing-migrations", "How to write and repair database migrations for billing.")
    | skill(f"web/{A}/components", "Build UI components.", body="Use the Storybook.\n")
    | skill(f"{A}/style", "Naming and commit messages.", extra="when_to_use: Before a review.\n")
)
ABROAD = (
    skill(f"{A}/zh-billing", "如何编写和修复账单数据库迁移。")
    | skill(f"{A}/zh-ui", "构建前端界面组件，可以使用设计系统。")
    | skill(f"{A}/ja-billing", "請求データベースマイグレーションの書き方と直し方。")
    | skill(f"{A}/ja-release", "リリースノートを作成してください。猫に注意。")
    | skill(f"{A}/ko", "결제 데이터베이스를 이전합니다.")
    | skill(f"{A}/th", "การย้ายฐานข้อมูล")
    | skill(f"{A}/fr", "Générer le résumé de la réunion d’équipe.")
    | skill(f"{A}/de", "Die Straße für die Übergabe prüfen.")
    | skill(f"{A}/ru", "Миграция базы данных.")
)


def found(index, query, **options):
    return [match.skill.name for match in index.search(query, **options)]


def suggested(index, message, allowed=None):
    return [each.name for each in index._suggest(message, allowed, None)]


@pytest.fixture
def three(root):
    return ns.discover(build(root, THREE))


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("STYLE", ["style"]),
        ("repairing", ["billing-migrations"]),
        ("reviews", ["style"]),
        ("storybook", ["components"]),
        ("a commit for the billing migration", ["billing-migrations", "style"]),
        *((query, []) for query in ("", "the and for", "zebra", "!?", "\0", "\ud800", "x" * 100_000)),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_every_field_counts(three, query, names):
    assert found(three, query) == names


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("resume reunion", "fr"),
        ("RE\u0301SUME\u0301", "fr"),
        ("équipe", "fr"),
        ("strasse ubergabe", "de"),
        ("миграция", "ru"),
        ("数据库迁移", "zh-billing"),
        ("マイグレーション", "ja-billing"),
        ("ﾏｲｸﾞﾚｰｼｮﾝ", "ja-billing"),
        ("猫の餌", "ja-release"),
        ("데이터베이스", "ko"),
        ("ฐานข้อมูล", "th"),
    ],
)
def test_accents_and_scripts_without_spaces(root, query, name):
    assert found(ns.discover(build(root, ABROAD)), query) == [name]


def test_neighbouring_words_outrank_scattered_ones(root):
    build(root, skill(f"{A}/x", body="rate card, speed limit"), skill(f"{A}/y", body="card speed, limit the rate"))
    assert found(ns.discover(root), "rate limits") == ["y", "x"]


def test_equal_matches_keep_the_order_of_the_index(root, home):
    build(home, skill(f"{A}/lint"))
    index = ns.discover(
        build(root, *(skill(f"{scope}/{A}/lint") for scope in ("b", "a", ".", "~"))), global_skills=True
    )
    assert [match.skill for match in index.search("lint")] == list(index.skills)
    assert (len(index.search("lint", limit=2)), index.search("lint", 0)) == (2, [])
    with pytest.raises(ValueError, match="limit must not be negative"):
        index.search("lint", -1)


def test_a_match_unpacks_and_pickles(three):
    (match,) = three.search("storybook")
    found_skill, score = match
    assert (found_skill.id, score) == ("web:components", match.score)
    assert isinstance(match, ns.Match)
    assert match[1] > 0
    assert {pickle.loads(pickle.dumps(match))} == {match}
    assert pickle.loads(pickle.dumps(three)).search("storybook") == [match]


def test_a_skill_whose_body_cannot_be_read_is_found_by_the_rest(root):
    text = skill(f"{A}/x", "Pays invoices.", body="a" * 9000 + "é")[f"{A}/x/SKILL.md"]
    assert found(ns.discover(build(root, {f"{A}/x/SKILL.md": text.encode("cp1252")})), "invoice") == ["x"]


@pytest.mark.parametrize(
    ("message", "names"),
    [
        ("fix the flaky billing migration", ["billing-migrations"]),
        ("write a commit message", ["style"]),
        ("add a UI component for the cart", ["components"]),
        *((text, []) for text in ("yes, go ahead", "write it again", "change the message", "what is its name?", "")),
    ],
)
def test_suggestions_among_three_skills(three, message, names):
    assert suggested(three, message) == names


@pytest.mark.parametrize(
    ("message", "names"),
    [
        ("请帮我修复不稳定的账单迁移", ["zh-billing"]),
        ("不安定な請求のマイグレーションを直してください", ["ja-billing"]),
        ("fais le résumé de la réunion", ["fr"]),
        *(
            (text, [])
            for text in ("好的，可以继续", "はい、作成してください", "oui, merci de le faire", "ja, die für die")
        ),
    ],
)
def test_suggestions_in_other_languages(root, message, names):
    assert suggested(ns.discover(build(root, ABROAD)), message) == names


def test_the_only_skill_can_be_suggested(root):
    index = ns.discover(build(root, skill(f"{A}/refunds", "Refund a payment.")))
    assert (suggested(index, "refund this customer's payment"), suggested(index, "thanks")) == (["refunds"], [])


def test_a_request_beside_a_pasted_megabyte_is_heard(three):
    log = "".join(f"worker{number} timed out after {number} ms\n" for number in range(30_000))
    request = "fix the flaky billing migration"
    assert suggested(three, f"{request}\n{log}") == suggested(three, f"{log}{request}\n") == ["billing-migrations"]
    assert suggested(three, log) == []
    assert suggested(three, f"# UI components\n{log}{request}") == ["components", "billing-migrations"]


def test_a_refused_skill_neither_appears_nor_hides_another(root):
    build(root, THREE, *(skill(f"s{n}/{A}/refund", "Refund a payment.") for n in range(200)))
    index = ns.discover(build(root, skill(f"{A}/ours", "Refund a payment, slowly and with care.")))
    assert suggested(index, "refund the payment") == []
    assert suggested(index, "refund the payment", lambda each: each.name != "refund") == ["ours"]
    matches = index._search("refund the payment", 5, lambda each: each.name != "refund", None)
    assert ids(match.skill for match in matches) == ["ours"]


def test_the_predicate_is_asked_only_of_the_best(root):
    index = ns.discover(build(root, *(skill(f"{A}/refund-{n}") for n in range(30))))
    asked = []
    matches = index._search("refund", 2, lambda each: not asked.append(each), None)
    assert asked == [match.skill for match in matches]
    with pytest.raises(ZeroDivisionError):
        index._suggest("refund", lambda each: 1 / 0, None)
