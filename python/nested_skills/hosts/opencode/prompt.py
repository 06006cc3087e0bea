"""The skills section of opencode's system prompt, with our catalog in place of its own listing."""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

_OPEN, _CLOSE = "<available_skills>", "</available_skills>"
_EMPTY = "No skills are currently available."
_FIRST_ENTRY, _LAST_ENTRY = f"{_OPEN}\n  <skill>\n", f"  </skill>\n{_CLOSE}"
_SECTION = re.compile(rf"Skills provide .*\nUse the skill tool .*\n({_FIRST_ENTRY}|{re.escape(_EMPTY)})")


def with_listing(system: str, unescaped: Iterable[str], new_listing: Callable[[], str]) -> str:
    """`unescaped` are the names and descriptions that opencode may have listed: it leaves their tags as they are.

    The section follows the project's instructions, which may quote one. A prompt with no section is left alone.
    """
    for text in unescaped:
        if _OPEN in text and _SECTION.search(text):
            system = system.replace(text, "")
    end = system.rfind(_LAST_ENTRY)
    for section in reversed(list(_SECTION.finditer(system))):
        is_empty = section[1] == _EMPTY
        if is_empty == (section.start() > end):
            rest = system[section.end() if is_empty else end + len(_LAST_ENTRY) :]
            return system[: section.start(1)] + new_listing() + rest
    return system


def listing(native_entries: Sequence[str], catalog: str) -> str:
    """opencode's own skills come first, so that a reveal only adds to the end."""
    if not native_entries:
        return catalog or _EMPTY
    return "\n".join([_OPEN, *native_entries, catalog.removeprefix(f"{_OPEN}\n") or _CLOSE])
