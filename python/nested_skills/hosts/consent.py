"""Which tool calls need the user's consent, on every host."""

from __future__ import annotations

import os

from ..escaping import attribute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._core import Index
    from .touches import Touches

_OUR_PROGRAM = {"nested-skills", "nested-skills.exe", "nested_skills", "-mnested_skills", "nested_skills.__main__"}
_ONLY_READING = (["--help"], ["-h"], ["--list"], ["--list", "--json"], ["--json", "--list"])
_WRITING_COMMANDS = {"trust", "add", "new", "remove", "install", "uninstall"}


def why_consent_is_needed(call: Touches, index: Index) -> str | None:
    """The rest of a sentence that starts "This call …", or `None` if the call may go ahead."""
    for words in call.commands:
        if command := _our_writing_command(words):
            verb = "changes" if command in _WRITING_COMMANDS else "may change"
            return f"runs `nested-skills {attribute(command[:80])}`, which {verb} skills or trust"
    if call.writes:
        from ..guard import is_protected

        for path in call.writes:
            if is_protected(path, index):
                return f"changes {attribute(path)}, which belongs to a skill or to the settings of nested-skills"
    return "is too long to check for changes to skills" if call.truncated else None


def _our_writing_command(words: list[str]) -> str | None:
    """Our program may stand anywhere, as after `uv run` or `python -m`."""
    awaits_command = is_value = False
    for at, word in enumerate(words):
        if is_value:
            is_value = False
        elif awaits_command and word.startswith("-"):
            is_value = len(word) > 2 and "--root".startswith(word)
        # What the shell has yet to expand could be any command.
        elif (
            awaits_command
            and (word in _WRITING_COMMANDS or "$" in word)
            and words[at + 1 : at + 4] not in _ONLY_READING
        ):
            return word
        else:
            awaits_command = _is_our_program(word)
    return None


def _is_our_program(word: str) -> bool:
    """`uvx` and `pipx run` take it with extras or a version."""
    name = os.path.basename(word).lower()
    for mark in "[@=<>~":
        name = name.partition(mark)[0]
    return name in _OUR_PROGRAM
