"""Text from a skill or a path stays text: it cannot close or forge a block, or drive a terminal."""

from __future__ import annotations

# Control characters but tab and newline; what XML forbids; and the overrides that reorder what a reader sees.
_REMOVED = [*range(0x09), *range(0x0B, 0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), 0xFFFE, 0xFFFF]
_WITHOUT_CONTROLS = dict.fromkeys(_REMOVED)

_OUR_TAGS = r"(?i)<(?=\s*+/?\s*+(?:skill_content|skill_files|available_skills|nested-skills)(?![\w-]))"


def printable(text: str) -> str:
    """Without control characters, and with `?` for bytes of a file name that are not UTF-8."""
    if text.isprintable():
        return text
    return text.translate(_WITHOUT_CONTROLS).encode(errors="replace").decode()


def one_line(text: str) -> str:
    if text.isprintable():
        return text
    return " ".join(filter(None, (line.strip() for line in printable(text).replace("\t", " ").splitlines())))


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


def size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))
