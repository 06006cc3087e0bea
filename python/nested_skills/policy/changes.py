"""Which tool calls need the user's consent, on every host."""

from __future__ import annotations

import os
from collections.abc import Iterable

from ..base.mount import NO_MOUNT, Mount
from ..text.escaping import attribute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._core import Index
    from ..toolcalls.touches import Touches

_OUR_PROGRAM = {"nested-skills", "nested-skills.exe", "nested_skills", "-mnested_skills", "nested_skills.__main__"}
_ONLY_READING = (["--help"], ["-h"], ["--list"], ["--list", "--json"], ["--json", "--list"])
_GUARDED_COMMANDS = {
    **dict.fromkeys(("trust", "add", "new", "remove", "install", "uninstall"), "changes skills or trust"),
    "open": "opens a skill for editing",
    "share": "prints a skill even if the model may not load it",
    "load": "without `--by model` prints a skill even if the model may not load it",
}


def why_consent_is_needed(
    call: Touches, index: Index, scopes: Iterable[str] = (), mount: Mount = NO_MOUNT
) -> str | None:
    """The rest of a sentence that starts "This call …", or `None` if the call may go ahead.

    `scopes` are those that have been touched. What their skills link to is protected too.
    """
    for words in call.commands:
        if command := _our_guarded_command(words):
            effect = _GUARDED_COMMANDS.get(command, "may change skills or trust")
            return f"runs `nested-skills {attribute(command[:80])}`, which {effect}"
    if call.writes or call.alters:
        from .protected import is_protected, lies_in_protected

        index = index.refresh(*scopes) if scopes else index
        for paths, is_guarded in ((call.writes, is_protected), (call.alters, lies_in_protected)):
            for path in paths:
                if is_guarded(path, index):
                    is_inside = lies_in_protected(os.path.dirname(path) if os.path.isdir(path) else path, index)
                    what = "belongs to a skill or to" if is_inside else "holds skills or"
                    return f"changes {attribute(mount.shown(path))}, which {what} the settings of nested-skills"
    return "is too long to check for changes to skills" if call.truncated else None


def _our_guarded_command(words: list[str]) -> str | None:
    """Our program may stand anywhere, as after `uv run` or `python -m`, unless the first is known to run no other."""
    from ..toolcalls.programs import RUNNING_NO_OTHER

    if os.path.basename(words[0]) in RUNNING_NO_OTHER:
        return None
    awaits_command = is_value = False
    for at, word in enumerate(words):
        if is_value:
            is_value = False
        elif awaits_command and word.startswith("-"):
            is_value = len(word) > 2 and "--root".startswith(word)
        # What the shell has yet to expand could be any command.
        elif (
            awaits_command
            and (word in _GUARDED_COMMANDS or "$" in word)
            and words[at + 1 : at + 4] not in _ONLY_READING
        ):
            return None if word == "load" and _is_by_model(words[at + 1 :]) else word
        else:
            awaits_command = _is_our_program(word)
    return None


def _is_by_model(arguments: list[str]) -> bool:
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    return {words[at] for at in range(1, len(words)) if words[at - 1] in ("--b", "--by")} == {"model"}


def _is_our_program(word: str) -> bool:
    """`uvx` and `pipx run` take it with extras or a version."""
    name = os.path.basename(word).lower()
    for mark in "[@=<>~":
        name = name.partition(mark)[0]
    return name in _OUR_PROGRAM
