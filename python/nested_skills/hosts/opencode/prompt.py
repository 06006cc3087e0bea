"""What opencode writes about skills in a request, with our catalog in place of its own listing."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from ..._core import Skill

_OPEN, _CLOSE = "<available_skills>", "</available_skills>"
_EMPTY = "No skills are currently available."
_FIRST_ENTRY, _LAST_ENTRY = f"{_OPEN}\n  <skill>\n", f"  </skill>\n{_CLOSE}"
_INTRODUCTION = r"Skills provide .*\nUse the skill tool .*\n(?:The user may also .*\n)?"
_SECTION = re.compile(rf"{_INTRODUCTION}({_FIRST_ENTRY}|{re.escape(_EMPTY)})")

# opencode escapes no description, so each listing is taken to reach the last closing tag.
_UPDATES = re.compile(
    rf"^(?:The available skills have changed.*\n)?{_INTRODUCTION}(?:{re.escape(_EMPTY)}|(?s:.*){_CLOSE})"
    r"|^(?:New skills are available|The following skills have changed)(?s:.*)</skill>"
    r"|^(?:The following skill IDs are|Skill guidance is) no longer available.*",
    re.MULTILINE,
)
_ATTACHMENT = re.compile(r'\n\n<file name="([^"\n]+)">\n')


def with_listing(texts: list[str], unescaped: Iterable[str], catalog: Callable[[], str], has_tool: bool) -> list[str]:
    """The system prompt's texts, with our catalog in place of opencode's listing.

    `unescaped` are the names and descriptions that opencode may have listed: it leaves their tags as they are. A prompt
    with no section on skills gets one only if it is known that the model `has_tool` to load them.
    """
    forged = [text for text in unescaped if _OPEN in text and _SECTION.search(text)]
    for at, text in reversed(list(enumerate(texts))):
        if around := _around_listing(text, forged):
            return [*texts[:at], (catalog() or _EMPTY).join(around), *texts[at + 1 :]]
    if has_tool and (listing := catalog()):
        return [*texts, f"Use the skill tool to load a skill when a task matches its description.\n{listing}"]
    return texts


def _around_listing(system: str, forged: Iterable[str]) -> tuple[str, str] | None:
    """The text before and after opencode's listing. A project's instructions may quote one, so the last counts."""
    for text in forged:
        system = system.replace(text, "")
    end = system.rfind(_LAST_ENTRY)
    for section in reversed(list(_SECTION.finditer(system))):
        is_empty = section[1] == _EMPTY
        if is_empty == (section.start() > end):
            return system[: section.start(1)], system[section.end() if is_empty else end + len(_LAST_ENTRY) :]
    return None


def without_skills(update: str) -> str:
    """An update from opencode 2 without its news of skills, which would show hidden ones and repeat our own."""
    rest, count = _UPDATES.subn("", update)
    return rest.strip() if count else update


def split_attachments(message: str) -> tuple[str, list[str]]:
    """What the user typed, and the names of the files whose text `opencode run --file` pasted after it."""
    typed, *rest = _ATTACHMENT.split(message)
    return (unquoted(typed), rest[::2]) if message.endswith("</file>") else (unquoted(message), [])


def unquoted(text: str) -> str:
    """The text without the quotes that `opencode run` puts around an argument with a space. They hide a `/name`."""
    inner = text[1:-1]
    is_quoted = " " in inner and text[0] == text[-1] == '"' and '"' not in inner.replace('\\"', "")
    return inner.replace('\\"', '"') if is_quoted else text


def with_picked(message: str, picked: Iterable[Skill]) -> str:
    """The message with each picked skill mentioned by its id. The menu's `@name` could mean a namesake here."""
    for skill in picked:
        others = re.sub(rf"@{re.escape(skill.name)}(?![\w/:-])", "", message)
        message = f'{others}\n@"{skill.qualified_name}"'
    return message
