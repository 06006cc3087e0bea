"""Text from a skill or a path stays text: it cannot close or forge one of our blocks."""

from __future__ import annotations

from ..base.printable import one_line, printable

_OUR_TAGS = r"(?i)<(?=\s*+/?\s*+(?:skill_content|skill_files|available_skills|nested-skills)(?![\w-]))"


def xml(text: str) -> str:
    return without_tags(printable(text).replace("&", "&amp;"))


def without_tags(text: str) -> str:
    return text.replace("<", "&lt;").replace(">", "&gt;")


def attribute(text: str) -> str:
    return xml(one_line(text)).replace('"', "&quot;")


def body(text: str) -> str:
    """Only our own tags are escaped, so that code reaches the model unchanged."""
    import re

    return re.sub(_OUR_TAGS, "&lt;", printable(text))
