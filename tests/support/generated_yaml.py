"""Hypothesis strategies for frontmatter. PyYAML's emitter writes it, so every style is quoted and folded validly."""

import re

import yaml
from hypothesis import strategies as st

# YAML 1.1, which PyYAML reads, breaks lines at these. YAML 1.2 does not.
OLD_LINE_BREAKS = "\x85\u2028\u2029"
AWKWARD = [*" \n\t:#-'\"\\[]{},&*!|>%@`?<=~", ": ", " #", "# ", "- ", "\n\n", "  ", "no", "007", "1.10", "null"]
PIECES = st.one_of(
    st.sampled_from(["Use ", "when ", "paying invoices ", "café", "发票", "🧾", "\xa0"]),
    st.sampled_from(["a", "word", "and more"]),
    st.sampled_from(AWKWARD),
    st.characters(codec="utf-8", exclude_characters=OLD_LINE_BREAKS),
)
TEXT = st.lists(PIECES, max_size=10).map("".join)
STYLES = st.sampled_from([None, None, "'", '"', "|", ">"])


def scalar(text, style=None):
    return yaml.ScalarNode("tag:yaml.org,2002:str", text, style=style)


def scalars(text=TEXT):
    return st.builds(scalar, text, STYLES)


def mapping(pairs, flow=False):
    return yaml.MappingNode("tag:yaml.org,2002:map", list(pairs), flow_style=flow)


def pairs(values, keys=TEXT):
    return st.lists(st.tuples(scalars(keys), values), max_size=4, unique_by=lambda pair: pair[0].value)


def nodes(flow, keys=TEXT):
    def collections(values):
        lists = st.builds(
            yaml.SequenceNode, st.just("tag:yaml.org,2002:seq"), st.lists(values, max_size=4), flow_style=flow
        )
        return lists | st.builds(mapping, pairs(values, keys), flow)

    return st.recursive(scalars(), collections, max_leaves=6)


@st.composite
def written(draw, node):
    """The text of a mapping, with comments. A node that occurs twice gets an anchor."""
    layout = {"width": st.sampled_from([20, 80]), "indent": st.sampled_from([2, 4]), "allow_unicode": st.booleans()}
    text = yaml.serialize(node, Dumper=yaml.BaseDumper, **draw(st.fixed_dictionaries(layout))).removesuffix("...\n")
    meaning = yaml.load(text, yaml.BaseLoader)
    line_ends = [found.start() for found in re.finditer("\n", text)]
    comments = st.sampled_from([" # note", "  # key: 'value", "\n# note", "\n#12", "\n"])
    for end in sorted(draw(st.sets(st.sampled_from(line_ends), max_size=3)), reverse=True):
        commented = text[:end] + draw(comments) + text[end:]
        try:
            text = commented if yaml.load(commented, yaml.BaseLoader) == meaning else text
        except yaml.YAMLError:
            continue
    return text
