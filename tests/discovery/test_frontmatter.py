"""How a SKILL.md is read. Each file is in a folder named x, beside a good skill that must survive it."""

import codecs
import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import generated_yaml as generated
import nested_skills as ns
from fixtures import build, skill

FLAG = "disable-model-invocation"
PLAIN = "---\nname: x\ndescription: Pays invoices.\n---\nBody.\n"
FIRST_READ = 2048

SAVED = {
    "UTF-8": str.encode,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "two byte-order marks": lambda text: codecs.BOM_UTF8 + text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "loose fences": lambda text: ("\n \n" + re.sub("(?m)^---$", "--- \t", text)).encode("utf-8-sig"),
}
each_way_of_saving = pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)


def cases(names, *rows):
    return pytest.mark.parametrize(names, rows, ids=lambda value: ascii(value)[1:-1][:40])


def read(root, content):
    """The skill, or `None`, and the diagnostics."""
    index = ns.discover(build(root, {".agents/skills/x/SKILL.md": content}, skill(".agents/skills/good")), threads=1)
    others = [found for found in index.skills if found.name != "good"]
    assert len(others) == len(index.skills) - 1
    return (others[0] if others else None), index.diagnostics


def fenced(lines):
    return f"---\nname: x\n{lines}\n---\nBody.\n"


def codes(faults):
    return [fault.code for fault in faults]


def places(faults):
    return [(fault.code, fault.line) for fault in faults]


def check_each_way_of_saving(root, lines, fields, expected_codes):
    for way, save in SAVED.items():
        found, faults = read(root, save(fenced(lines)))
        assert codes(faults) == expected_codes, way
        assert found.frontmatter == {"name": "x"} | fields, way
        assert (found.description, found.body()) == (fields["description"].strip(), "Body."), way


@cases(
    ("typed", "meant"),
    *((text, text) for text in ["1.10", "007", "no", "null", "~", "2024-01-02", "a --- b", "C# and F#", "发票" * 200]),
    ("See https://example.org/a#b", "See https://example.org/a#b"),
    (">\n  One\n  two.", "One two.\n"),
    ("|\n  One: #1\n  ---\n  two.", "One: #1\n---\ntwo.\n"),
    ("One\n  two.", "One two."),
    ("\n  One\n  two.", "One two."),
    ('"  Padded: #12 "  #comment', "  Padded: #12 "),
    ("'It''s'", "It's"),
    ('"\\ud83e\\uddfe"', "🧾"),
    ("Pays. # a comment", "Pays."),
    ("Pays.\n#comment", "Pays."),
    ("Pays.\n  ## comment", "Pays."),
    ('&anchor "Fixes #12"', "Fixes #12"),
    ("!!str 'Fixes #12'", "Fixes #12"),
    ("One\u2028 two", "One\u2028 two"),
)
def test_a_valid_description_keeps_its_text(root, typed, meant):
    check_each_way_of_saving(root, f"description: {typed}", {"description": meant}, [])


AS_TYPED = [
    *["Use when: paying.", "Use when:", "`pay` runs it", "@team pays", "% of sales", "*Bold* start", "- a dash"],
    *["[a] [b]", "[TODO: write this]", "[beta]", "{{placeholder}}", "> quoted", "| piped", "发票: 付款"],
    *['"Pay" or "bill"', '"Pay" invoices', "'Tis unclosed", r"Use when: C:\Users\new", "Red: \x1b[31m"],
    *["Fixes bug #12 for good.", "#12 is fixed", "Use when: bug #12", "Writes ## headings"],
]


@cases(
    ("typed", "meant"),
    *((text, text) for text in AS_TYPED),
    ("Use when: paying. # a comment", "Use when: paying."),
    ("Fixes #12 # a comment", "Fixes #12"),
    ("Pays.\n  Use when: asked.", "Pays. Use when: asked."),
    ("Use when: asked\n  or told.\n\n  Not: else.", "Use when: asked or told.\nNot: else."),
    ("\n  Use when: asked.", "Use when: asked."),
    ("Fixes\n  #12 and\n  #13.", "Fixes #12 and #13."),
    ("Wrapped with\nno indent, see\nhttps://example.org", "Wrapped with no indent, see https://example.org"),
    ("Note: pays.\nUse when: asked.", "Note: pays. Use when: asked."),
    ("Pays\n\tinvoices.", "Pays invoices."),
    ("|\nOne.\nTwo.", "One.\nTwo."),
    (">\n\tOne\n\ttwo.", "One two."),
    ("\n- One\n- two", "- One - two"),
    ("'It's here'", "It's here"),
    ('"Say "pay" to start"', 'Say "pay" to start'),
    (r'"Reads C:\Users\me"', r"Reads C:\Users\me"),
    ("First.\ndescription: Last.", "Last."),
)
def test_a_description_that_yaml_refuses_or_misreads_loads_as_meant(root, typed, meant):
    fields = {"description": meant, "license": "MIT"}
    check_each_way_of_saving(root, f"description: {typed}\nlicense: MIT", fields, ["repaired-yaml"])


@cases(
    ("typed", "meant"),
    ("argument-hint: [id] [sum]", {"argument-hint": "[id] [sum]"}),
    ("globs: *.ts", {"globs": "*.ts"}),
    ("paths:\n  - *.ts\n  - src/**", {"paths": ["*.ts", "src/**"]}),
    ("paths:\n- a\n- `b`", {"paths": ["a", "`b`"]}),
    ("paths:\n\t- a\n\t- b", {"paths": ["a", "b"]}),
    ("metadata:\n\ta: b", {"metadata": {"a": "b"}}),
    ("metadata:\n  a: b: c\n  d: [e]", {"metadata": {"a": "b: c", "d": ["e"]}}),
    ("hooks:\n  - run: echo a: b\n    if: [c]", {"hooks": [{"run": "echo a: b", "if": ["c"]}]}),
    ("a: &list [b]\nc: `d`\ne: *list", {"a": ["b"], "c": "`d`", "e": ["b"]}),
    ("a: R&D\nb: *D", {"a": "R&D", "b": "*D"}),
    ("a: b: c\nwhen to use: d\n$schema: e", {"a": "b: c", "when to use": "d", "$schema": "e"}),
    ("a: 1\na: 2", {"a": "2"}),
)
def test_a_repair_leaves_the_other_fields_alone(root, typed, meant):
    check_each_way_of_saving(root, f"description: Pays.\n{typed}", {"description": "Pays."} | meant, ["repaired-yaml"])


@cases(
    ("lines", "description", "warned_lines"),
    ("description:Pays.", "Pays.", [3]),
    (":\ndescription: a: b\nd:\n?", "a: b", [4, 7]),
    ("description: Pays.\nAny Key (at all): a #b", "Pays.", []),
    ("description: Fixes #12\nAny Key (at all): a", "Fixes #12", [3]),
    ("a: `b`\n  c\ndescription: Fixes #12\nd: e: f\nd: g", "Fixes #12", [3, 5, 6, 7]),
)
def test_each_repair_is_reported_on_its_line(root, lines, description, warned_lines):
    found, faults = read(root, fenced(lines))
    assert (found.description, places(faults)) == (description, [("repaired-yaml", line) for line in warned_lines])


@cases(("lines", "cause"), ("description:\xa0Pays.", "U+00A0"), ("description: Pays.\nlicense: M\0IT", "U+0000"))
def test_an_invisible_cause_is_named(root, lines, cause):
    found, (fault,) = read(root, fenced(lines))
    assert found.description == "Pays."
    assert cause in fault.message


@cases(
    "content",
    "---\nname: x\ndescription: Pays.\n---",
    "---\n  name: x\n  description: Pays.\n---\n",
    '---\n{"name": "x", "description": "Pays."}\n---\n',
    "---\n{\nname: x,\ndescription: Pays., #comment\n}\n---\n",
    "---\n# comment\n\nname : x\n'description':\tPays.\n...\n---\n---\nname: y\n---\n",
)
def test_unusual_layouts(root, content):
    found, faults = read(root, content)
    assert (found.name, found.description, faults) == ("x", "Pays.", ())


@cases(
    ("line", "name", "expected"),
    ("", "x", ["no-name"]),
    ("name:", "x", ["no-name"]),
    ("name: ' x '", "x", []),
    ("name: 007", "007", ["name-mismatch"]),
    (f"name: {'a' * 64}", "a" * 64, ["name-mismatch"]),
    *((f"name: {name}", name, ["invalid-name"]) for name in ["X", "a b", "a--b", "-a", "a-", "é"]),
    (f"name: {'a' * 65}", "a" * 65, ["invalid-name"]),
)
def test_any_name_loads(root, line, name, expected):
    found, faults = read(root, f"---\n{line}\ndescription: Pays.\n---\n")
    assert (found.name, codes(faults)) == (name, expected)
    assert all(fault.severity == "warning" for fault in faults)


@cases(("length", "expected"), (1024, []), (1025, ["field-too-long"]))
def test_a_description_is_measured_in_characters(root, length, expected):
    found, faults = read(root, fenced(f"description: {'发' * length}"))
    assert (len(found.description), codes(faults)) == (length, expected)


def test_a_lower_case_file_name_loads_with_a_warning(root):
    index = ns.discover(build(root, {".agents/skills/x/skill.md": PLAIN}))
    assert index.skills[0].description == "Pays invoices."
    assert codes(index.diagnostics) == ["file-name-case"] or (root / ".agents/skills/x/SKILL.md").exists()


@cases(
    ("content", "code", "line", "cause"),
    ("", "no-frontmatter", 1, "---"),
    ("# Title\n" + PLAIN, "no-frontmatter", 1, "---"),
    ("Prose.\n" * 100_000, "no-frontmatter", 1, "---"),
    ("\n---\nname: x\ndescription: Pays.\n", "unclosed-frontmatter", 2, "never ends"),
    ("---\nname: x\n---\nBody.\n", "no-description", 1, "description:"),
    (fenced("description: ' '"), "no-description", 3, "description:"),
    (fenced("description: # to do"), "no-description", 3, "description:"),
    ("---\nProse.\n---\n", "invalid-yaml", 2, "key: value"),
    ("---\n- a\n- b\n---\n", "invalid-yaml", 2, "key: value"),
    (fenced(" description: Indented by mistake."), "invalid-yaml", 3, "not valid YAML"),
    (fenced("description: No closing fence.\n\n# Title\nProse.\n"), "invalid-yaml", 6, "closing ---"),
    (PLAIN.replace("invoices", "cafés").encode("cp1252"), "encoding", 3, "Windows-1252"),
    (PLAIN.replace("invoices", "請求書").encode("shift-jis"), "encoding", 3, "UTF-8"),
    (PLAIN.encode("utf-16-le"), "encoding", 1, "no byte-order mark"),
    (PLAIN.encode("utf-32"), "encoding", 1, "UTF-32"),
    (bytes(4096), "encoding", 1, "binary"),
)
def test_a_file_that_cannot_load_says_why(root, content, code, line, cause):
    found, (fault,) = read(root, content)
    assert (found, fault.code, fault.line, fault.severity) == (None, code, line, "error")
    assert cause in fault.message


@cases(("padding", "expected"), (0, [("encoding", 6)]), (FIRST_READ, []))
def test_a_body_in_another_encoding_is_refused_by_the_time_it_is_read(root, padding, expected):
    found, faults = read(root, (PLAIN + " " * padding + "Café.").encode("cp1252"))
    assert places(faults) == expected
    with pytest.raises(ns.SkillFileError, match=r"SKILL\.md:6: is not UTF-8"):
        found.body()


@each_way_of_saving
def test_the_first_read_may_end_anywhere(root, save):
    tail = "\ndescription: é发🧾\n---x: not a fence\nlast: 🧾\n---\n🧾 Body.\n"
    unit = len(save("aa")) - len(save("a"))
    shortest = (FIRST_READ - len(save(f"---\nname: x\n#{tail}"))) // unit
    for padding in range(shortest, shortest + len(tail.encode()) + 12):
        found, faults = read(root, save(f"---\nname: x\n#{'a' * padding}{tail}"))
        assert (found.description, found.frontmatter["last"], found.body(), faults) == ("é发🧾", "🧾", "🧾 Body.", ())


@each_way_of_saving
def test_a_half_written_file_is_whole_or_reported(root, save):
    content = save(fenced(f"description: Déploie 🧾.\n{FLAG}: true"))
    for length in range(len(content)):
        found, faults = read(root, content[:length])
        if found:
            assert (found.description, found.model_invocable) == ("Déploie 🧾.", False)
        else:
            assert [fault.severity for fault in faults] == ["error"]


@cases("value", "false", "False", "FALSE", "no", "off", "'false'", "false # for now", "\n  false")
@cases("description", "Deploys.", "Deploy: production.")
def test_a_clear_false_leaves_a_skill_to_the_model(root, description, value):
    found, faults = read(root, fenced(f"description: {description}\n{FLAG}: {value}"))
    assert found.model_invocable
    assert "unclear-flag" not in codes(faults)


@cases(
    ("lines", "is_clear"),
    *((f"{FLAG}: {value}", True) for value in ["true", "True", "yes", "on", '"true"', "true # risky", "\n  true"]),
    *((f"{FLAG}: {value}", False) for value in ["", "1", "0", "null", "flase", "[false]", "false: no", "*gone"]),
    (f"{FLAG}:true", True),
    (f"'{FLAG}' : true", True),
    (f"{FLAG}: false\n{FLAG}: true", True),
    (f"{FLAG}: true\n{FLAG}: false", False),
    (f"{FLAG} true", False),
    (f"\xa0{FLAG}: true", False),
    (f"{FLAG} = true", False),
    (f"  {FLAG}: true", False),
    (f"\t{FLAG}: true", False),
    (f"- {FLAG}: true", False),
    (f"a: 'unclosed\n{FLAG}: true", True),
    (f"a: [unclosed,\n{FLAG}: true", True),
    (f"a: &shared {{{FLAG}: true}}\n<<: *shared", False),
    *((f"{key}: true", False) for key in ["disable_model_invocation", "disableModelInvocation", FLAG.upper()]),
)
@cases("description", "Deploys.", "Deploy: production.", "Fixes #12")
def test_anything_else_hides_it_from_the_model_and_not_from_the_user(root, description, lines, is_clear):
    found, faults = read(root, fenced(f"description: {description}\n{lines}"))
    assert not found.model_invocable
    assert ("unclear-flag" not in codes(faults)) == is_clear
    assert "Body." in ns.Session(root).load("x", by="user")


def test_a_stray_quote_cannot_swallow_the_flag(root):
    found, faults = read(root, fenced(f"description: 'Deploys.\n{FLAG}: true\nauthor: the admins'"))
    assert (found.model_invocable, places(faults)) == (False, [("unclear-flag", 4)])


@cases("description", f"Explains {FLAG}.", f"|\n  Write this:\n  {FLAG}: true", f"Pays.\n# {FLAG}: true")
def test_a_mention_of_the_flag_is_not_the_flag(root, description):
    found, faults = read(root, fenced(f"description: {description}"))
    assert (found.model_invocable, faults) == (True, ())


@each_way_of_saving
@cases(("excess", "expected"), (0, []), (1, ["too-large"]))
def test_frontmatter_may_have_64_kib(root, save, excess, expected):
    lines = "name: x\ndescription: Pays.\n".ljust((64 << 10) + excess, "\n")
    found, faults = read(root, save(f"---\n{lines}---\n"))
    assert (bool(found), codes(faults)) == (not expected, expected)


@cases(("excess", "expected"), (0, []), (1, ["too-large"]))
def test_a_file_may_have_4_mib(root, excess, expected):
    found, faults = read(root, PLAIN.ljust((4 << 20) + excess, "a"))
    assert (bool(found), codes(faults)) == (not expected, expected)


ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))


@cases(
    ("lines", "loads"),
    (f"a: {'[' * 63}{']' * 63}", True),
    (f"a: {'[' * 64}{']' * 64}", False),
    (f"a: {'{a: ' * 10_000}", False),
    (f"a:\n{'- ' * 30_000}b", False),
    ("".join(f"{' ' * level}a:\n" for level in range(300)), False),
    (f"a: &a {'[' * 40}{']' * 40}\nb: {'[' * 40}*a{']' * 40}", False),
    (f"a: &a {'b' * 1000}\nc: [{'*a, ' * 500}]", True),
    (f"a: &a {'b' * 1000}\nc: [{'*a, ' * 5000}]", False),
    (f"a: {'&a [' * 60}{'b,' * 30_000}{']' * 60}", False),
    ("a: &a [*a]", False),
    (ALIAS_BOMB, False),
    (f"needs: a: repair\n{ALIAS_BOMB}", False),
)
def test_nesting_and_aliases_are_bounded(root, lines, loads):
    found, faults = read(root, fenced(f"description: Pays.\n{lines}"))
    assert (bool(found), codes(faults)) == (loads, [] if loads else ["yaml-limit"])


@st.composite
def valid_yaml(draw):
    values = generated.nodes(flow=st.booleans())
    others = draw(generated.pairs(values | st.just(draw(values)), generated.TEXT.filter(lambda key: key != "name")))
    description = draw(generated.scalars(generated.TEXT.map("Pays{}".format)))
    required = [(generated.scalar("name"), generated.scalar("x")), (generated.scalar("description"), description)]
    flow = draw(st.sampled_from([False, False, False, True]))
    return draw(generated.written(generated.mapping(draw(st.permutations(required + others)), flow)))


@given(valid_yaml(), st.sampled_from(["UTF-8", "Notepad", "PowerShell"]))
def test_valid_yaml_reads_as_pyyaml_reads_it(root, text, way):
    found, faults = read(root, SAVED[way](f"---\n{text}---\n"))
    assert (found.frontmatter, faults) == (yaml.load(text, yaml.BaseLoader), ())
