import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_skills.install.jsonc import JsonFile, JsonFileError

GAPS = st.sampled_from(["", " ", "\n", "\r\n\t", " // a, ] }\n", '/* " */', "\n  /* é\n*/ "])
SCALARS = st.sampled_from(["1.50", "null", '"//"', '"/* \\" ]"', '"é"'])


@st.composite
def container(draw, values, brackets):
    labels = [
        f'"{key}"{draw(GAPS)}:{draw(GAPS)}' if brackets == "{}" else "" for key in "abc"[: draw(st.integers(1, 3))]
    ]
    items = [f"{draw(GAPS)}{label}{draw(values)}{draw(GAPS)}" for label in labels]
    return brackets[0] + ",".join(items) + draw(st.sampled_from(["", ",", ", // end\n"])) + brackets[1]


LISTS = container(SCALARS, "[]")


def opened(tmp_path, content):
    path = tmp_path / "settings.json"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path, JsonFile(str(path))


@given(st.sampled_from(["", "\ufeff"]), GAPS, container(LISTS, "{}"), GAPS, st.sampled_from([["a"], ["new", "list"]]))
def test_removing_what_was_appended_gives_back_every_byte(tmp_path, mark, before, body, after, keys):
    original = (mark + before + body + after).encode()
    path, file = opened(tmp_path, original)
    old, item = file.value, {"command": "é \\ //", "list": [1]}
    file.append(keys, item)
    assert file.save()
    file = JsonFile(str(path))
    assert file.value == old | ({"a": [*old["a"], item]} if keys == ["a"] else {"new": {"list": [item]}})
    file.remove([*keys, len(old["a"]) if keys == ["a"] else 0])
    file.save()
    assert path.read_bytes() == original


@given(LISTS, st.integers(0, 2))
def test_any_item_can_be_removed_and_no_comment_goes_with_it(tmp_path, items, position):
    path, file = opened(tmp_path, f'{{"keep": 1, "list": {items}}}')
    expected = list(file.value["list"])
    position %= len(expected)
    del expected[position]
    file.remove(["list", position])
    file.save()
    assert JsonFile(str(path)).value.get("list", []) == expected
    for comment in ("// a, ] }", '/* " */', "// end"):
        assert path.read_text().count(comment) == items.count(comment)


def test_an_addition_follows_the_files_indentation_and_line_ends(tmp_path):
    path, file = opened(tmp_path, '{\r\n\t"a": 1 // one\r\n}\r\n')
    file.append(["b"], 2)
    file.save()
    assert path.read_bytes() == b'{\r\n\t"a": 1, // one\r\n\t"b": [\r\n\t\t2\r\n\t]\r\n}\r\n'


def test_a_new_file_is_plain_json_and_goes_when_it_is_empty_again(tmp_path):
    path = tmp_path / "new/settings.json"
    file = JsonFile(str(path))
    assert not file.save()
    file.append(["a", "b"], 1)
    file.replace(["a", "b", 0], "two")
    file.save()
    assert path.read_text() == json.dumps({"a": {"b": ["two"]}}, indent=2) + "\n"
    file.remove(["a", "b", 0])
    file.save()
    assert not path.exists()


@pytest.mark.parametrize(
    "content",
    ["{", '{"a" 1}', '{"a": 1 "b": 2}', "{1: 2}", "{,}", "[]", "{} x", "/* {}", "[" * 5000, "{}".encode("utf-16")],
    ids=lambda content: repr(content[:16]),
)
def test_what_cannot_be_parsed_is_refused(tmp_path, content):
    with pytest.raises(JsonFileError, match=r"settings\.json was left as it is"):
        opened(tmp_path, content)


def test_a_value_of_another_kind_is_not_overwritten(tmp_path):
    with pytest.raises(JsonFileError, match=r"a\.b must be a list"):
        opened(tmp_path, '{"a": {"b": 1}}')[1].append(["a", "b"], 2)


@pytest.mark.parametrize("content", ["{}", "{}\n", "", '{"a": []}'])
def test_an_empty_file_that_the_user_had_stays(tmp_path, content):
    path, file = opened(tmp_path, content)
    file.append(["a"], 1)
    file.save()
    file = JsonFile(str(path))
    file.remove(["a", 0])
    file.save()
    assert path.read_text() == content
