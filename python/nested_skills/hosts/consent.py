"""Which tool calls need the user's consent, on every host."""

from __future__ import annotations

import os

from ..escaping import attribute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._core import Index
    from .touches import Touches

_OUR_PROGRAM = {"nested-skills", "nested-skills.exe", "nested_skills", "-mnested_skills", "nested_skills.__main__"}
_WRITING_COMMANDS = {"trust", "add", "new", "remove", "install", "uninstall"}


def why_consent_is_needed(call: Touches, index: Index) -> str | None:
    """The rest of a sentence that starts "This call …", or `None` if the call may go ahead."""
    for words in call.commands:
        if command := _our_writing_command(words):
            return f"runs `nested-skills {command}`, which changes skills or trust"
    if call.writes:
        from ..guard import is_protected

        for path in call.writes:
            if is_protected(path, index):
                return f"changes {attribute(path)}, which belongs to a skill or to the settings of nested-skills"
    return "is too long to check for changes to skills" if call.truncated else None


def _our_writing_command(words: list[str]) -> str | None:
    """Our program may stand anywhere, as after `uv run` or `python -m`."""
    for at, word in enumerate(words):
        rest = words[at + 1 :] if os.path.basename(word) in _OUR_PROGRAM else []
        while rest and rest[0].startswith("-"):
            takes_value = len(rest[0]) > 2 and "--root".startswith(rest[0])
            rest = rest[1 + takes_value :]
        if rest and rest[0] in _WRITING_COMMANDS and rest[1:] not in (["--help"], ["-h"], ["--list"]):
            return rest[0]
    return None
