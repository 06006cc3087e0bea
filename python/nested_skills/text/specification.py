"""The specification's XML for a list of skills, as its reference library writes it."""

from collections.abc import Iterable, Iterator
from html import escape

from .catalog import CLOSE, OPEN


def xml_parts(skills: Iterable[tuple[str, str, str]]) -> Iterator[str]:
    """The text, a skill at a time. Each skill is its name, its description and its file."""
    yield f"{OPEN}\n"
    for name, description, file in skills:
        yield (
            f"<skill>\n<name>\n{escape(name)}\n</name>\n"
            f"<description>\n{escape(description)}\n</description>\n"
            f"<location>\n{file}\n</location>\n</skill>\n"
        )
    yield CLOSE
