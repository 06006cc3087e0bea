"""The commands that a line holds, and the limits on reading it."""

from __future__ import annotations

import os

from ...base.mount import NO_MOUNT, Mount

# A hook has milliseconds, whatever a model sends. Reaching a limit sets `Script.truncated`.
MAX_TOKENS = 20_000
MAX_NESTING = 32
MAX_EXPANSION = 10_000  # words made by braces, plus directory entries tested against globs
MAX_PATH = 4096


class Command:
    """A simple command, without assignments and prefixes such as `sudo`. Redirect targets are absolute."""

    __slots__ = ("directory", "inputs", "outputs", "pipe_start", "placeholder", "stdin", "words")

    def __init__(self, directory: str) -> None:
        self.directory = directory
        self.words: list[str] = []
        self.inputs: list[str] = []
        self.outputs: list[str] = []
        self.stdin = ""  # from a heredoc or a here-string
        self.pipe_start: Command | None = None  # the first command of the pipeline that feeds this one
        self.placeholder: str | None = None  # under xargs, the text that its input replaces; "" if that is appended

    @property
    def program(self) -> str:
        return os.path.basename(self.words[0]) if self.words else ""


class Script:
    """The commands of one command line, in the order in which they would start."""

    __slots__ = ("commands", "expansion_left", "follows_every_cd", "mount", "tokens_left", "truncated")

    def __init__(self, *, follows_every_cd: bool = False, mount: Mount = NO_MOUNT) -> None:
        self.mount = mount
        self.commands: list[Command] = []
        self.truncated = False
        self.follows_every_cd = follows_every_cd
        self.tokens_left = MAX_TOKENS
        self.expansion_left = MAX_EXPANSION

    def may_expand(self, count: int) -> bool:
        self.expansion_left -= count
        self.truncated |= self.expansion_left < 0
        return self.expansion_left >= 0


def joined(directory: str, path: str) -> str:
    """With each `..` kept, since after a link it is not the level above. An overlong path loses them."""
    whole = os.path.join(directory, path)
    return whole if len(whole) <= MAX_PATH else resolve(directory, path)


def resolve(directory: str, path: str) -> str:
    # What is too long to be a path stays so, but is cut: it may be joined to thousands of words.
    return os.path.normpath(os.path.join(directory, path))[: MAX_PATH + 1]
