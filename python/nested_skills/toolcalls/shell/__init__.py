"""Split a shell command line into simple commands, each with the directory that it runs in. Nothing is run.

`shlex` cannot do the splitting: it forgets what was quoted (`">"`, `'*'`) and knows no heredoc or `$(...)`.
"""

from __future__ import annotations

import os

from ...base.mount import NO_MOUNT, Mount
from ..paths import joined
from .parser import parser_for
from .script import MAX_NESTING, STAND_IN, Command, Script, program_name, stand_in

__all__ = ["STAND_IN", "Command", "parse", "program_name", "stand_in", "starting_directory"]


def parse(text: str, dialect: str, directory: str, mount: Mount = NO_MOUNT) -> Script:
    """Read `text` as a shell that starts in the absolute `directory` would. Never raises.

    `dialect` is "posix", "powershell" or "cmd". The shell sees the root at `mount`. Every path in the result is one on
    this disk.
    """
    script = Script(mount=mount)
    parser_for(dialect)(script, text, {"PWD": mount.shown(directory)}).read_all()
    for command in script.commands if mount is not NO_MOUNT else ():
        command.words = [_word_on_disk(word, command.directory, mount) for word in command.words]
        command.directory = mount.on_disk(command.directory)
        command.inputs = list(map(mount.on_disk, command.inputs))
        command.outputs = list(map(mount.on_disk, command.outputs))
    return script


def _word_on_disk(word: str, directory: str, mount: Mount) -> str:
    if word.startswith("../") and mount.on_disk(directory) != directory:
        # What lies above the mount is not what lies above the root.
        return mount.on_disk(joined(directory, word))
    option, equals, value = word.partition("=")
    return option + equals + mount.on_disk(value) if equals and not word.startswith("/") else mount.on_disk(word)


def starting_directory(text: str, dialect: str, final: str) -> str:
    """Where `text` started, given the directory that it left the shell in.

    A level that `cd ..` left cannot be named, so it comes back as a placeholder that does not exist.
    """
    unknown = "<unknown>"
    start = os.path.join(os.path.abspath(os.sep), *[unknown] * MAX_NESTING)
    parser = parser_for(dialect)(Script(follows_every_cd=True), text, {"PWD": start})
    parser.read_all()
    parts = parser.variables["PWD"].split(os.sep)[1:]
    kept = parts.count(unknown)
    entered = "".join(os.sep + part for part in parts[kept:])
    if not kept or not final.endswith(entered):  # The `cd` was absolute, or it failed, or the host undid it.
        return final
    return os.path.join(final.removesuffix(entered) or os.sep, *[unknown] * (MAX_NESTING - kept))
