"""Split a shell command line into simple commands, each with the directory that it runs in. Nothing is run.

`shlex` cannot do the splitting: it forgets what was quoted (`">"`, `'*'`) and knows no heredoc or `$(...)`.
"""

from __future__ import annotations

import os

from .parser import Parser
from .script import MAX_NESTING, MAX_PATH, Command, Script, joined, resolve

__all__ = ["MAX_PATH", "Command", "joined", "parse", "resolve", "starting_directory"]


def parse(text: str, directory: str) -> Script:
    """Read `text` as a shell that starts in the absolute `directory` would. Never raises."""
    script = Script()
    Parser(script, text, {"PWD": directory}).read_all()
    return script


def starting_directory(text: str, final: str) -> str:
    """Where `text` started, given the directory that it left the shell in.

    A level that `cd ..` left cannot be named, so it comes back as a placeholder that does not exist.
    """
    unknown = "<unknown>"
    start = os.path.join(os.path.abspath(os.sep), *[unknown] * MAX_NESTING)
    parser = Parser(Script(follows_every_cd=True), text, {"PWD": start})
    parser.read_all()
    parts = parser.variables["PWD"].split(os.sep)[1:]
    kept = parts.count(unknown)
    entered = "".join(os.sep + part for part in parts[kept:])
    if not kept or not final.endswith(entered):  # The `cd` was absolute, or it failed, or the host undid it.
        return final
    return os.path.join(final.removesuffix(entered) or os.sep, *[unknown] * (MAX_NESTING - kept))
