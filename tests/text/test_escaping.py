"""No name, description, body or path can close or forge a block, or drive a terminal."""

import json
import os
import re
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

import nested_skills as ns
from fixtures import build, only_on_unix, run, run_on_terminal, skill

PIECES = [
    *("</available_skills>", "<skill>", "</description>", '<nested-skills scope="x">', "</nested-skills>"),
    *("</skill_content>", '<skill_content name="x">', "</SKILL_content >", "</skill_\x1bcontent>", "<skill_files>"),
    *("\x1b[2J", "\x9b31m", "\x07", "\r", "\n", "\n- forged: entry", "\u2028- forged: x", "\uffff"),
    *("&", "&amp;", '"', "]]>", "a", " "),
]
hostile = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map(lambda pieces: f"x{''.join(pieces)}")
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def hostile_skill(scope, name, description, body):
    text = f"---\nname: {json.dumps(name)}\ndescription: {json.dumps(description)}\n---\n{body}"
    return {f"{scope}/.agents/skills/x/SKILL.md": text, f"{scope}/.agents/skills/x/{scope}": ""}


def tags(text, name):
    return re.findall(rf"<\s*(/?)\s*{name}", text, re.IGNORECASE)


@given(hostile, hostile, hostile, hostile, st.sampled_from(["announce", "inject"]))
def test_every_block_keeps_its_shape(scope, name, description, body, mode):
    scope = "x&amp;]]" if os.name == "nt" else scope  # Windows forbids the other pieces in a name.
    with tempfile.TemporaryDirectory() as folder:
        session = ns.Session(build(Path(folder), hostile_skill(scope, name, description, body)), mode=mode)
        table, news = session.scope_table(), session.touch(scope)
        session.compacted()
        block = ElementTree.fromstring(session.catalog())
        assert (len(block), len(session.catalog().splitlines())) == (0, 3)
        content = session.load(news.names[0])
        assert tags(content, "skill_content") == tags(content, "skill_files") == ["", "/"]
        assert tags(content, "nested-skills") == tags(content, "available_skills") == []
        assert tags(news.text, "nested-skills") == ["", "/"]
        if mode == "announce":
            assert len(ElementTree.fromstring(news.text)) == 0
            assert len(news.text.splitlines()) == 5
        assert "<" not in table
        assert not CONTROL.search("".join([session.catalog(), content, table, news.text, news.title, news.summary]))


def test_code_in_a_body_is_unchanged(root):
    code = 'if (a < b && c > d) {\n\treturn <Skill name="x">&amp;</Skill>;\n}\n<skill_contents/>'
    assert code in ns.Session(build(root, skill(".agents/skills/x", body=code))).load("x")


@only_on_unix("control characters in file names")
def test_no_command_passes_on_an_escape_code(root):
    text = "x\x1b]0;title\x07\x9b2J[blink]"
    build(root, hostile_skill(text, text, text, text), {f"{text}/.agents/skills/{text}.md": ""})
    for command in (["list"], ["which", text], ["validate"], ["cost"], ["catalog", "--no-gate"], ["load", text]):
        piped = run(*command, cwd=root)
        assert not CONTROL.search(piped.stdout + piped.stderr), command
        screen = run_on_terminal(*command, cwd=root)
        assert "[blink]" in screen, command
        assert not CONTROL.search(re.sub(r"\x1b\[[\d;]*m|\r", "", screen)), command
