"""Text from a skill or a path stays text: it cannot close or forge one of our blocks."""

from __future__ import annotations

from ..base.printable import one_line, printable

_OUR_TAGS = r"(?i)<(?=\s*+/?\s*+(?:skill_content|skill_files|available_skills|nested-skills)(?![\w-]))"


def xml(text: str) -> str:
    """The text with `&`, `<` and `>` escaped, and no control characters."""
    return without_tags(printable(text).replace("&", "&amp;"))


def without_tags(text: str) -> str:
    return text.replace("<", "&lt;").replace(">", "&gt;")


def attribute(text: str) -> str:
    """The text on one line, escaped to stand between double quotes."""
    return xml(one_line(text)).replace('"', "&quot;")


def body(text: str) -> str:
    """A skill's body with our own tags escaped. Other tags stay, so that code reaches the model unchanged."""
    import re

    return re.sub(_OUR_TAGS, "&lt;", printable(text))
