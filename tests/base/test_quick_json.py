import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_skills.base import quick_json

TEXTS = st.text(st.characters(exclude_categories=()))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
    max_leaves=10,
)


@given(VALUES, st.sampled_from([None, 2]), st.booleans())
def test_it_reads_and_writes_as_json_does(value, indent, ensure_ascii):
    assert quick_json.dumps(value) == json.dumps(value)
    text = f" {json.dumps(value, indent=indent, ensure_ascii=ensure_ascii)}\r\n"
    assert repr(quick_json.loads(text)) == repr(json.loads(text))


@pytest.mark.parametrize("text", ["", '\n{"a": }', "{} x", '"\x01"', '{"a" 1}', "\ufeff{}"])
def test_it_fails_as_json_does_in_a_process_that_has_not_imported_that(text):
    with pytest.raises(json.JSONDecodeError) as expected:
        json.loads(text)
    program = f"from nested_skills.base.quick_json import loads; loads({text!a})"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stderr.splitlines()[-1] == f"json.decoder.JSONDecodeError: {expected.value}"
