"""The commands that a line holds, and the limits on reading it."""

from __future__ import annotations

from ...base.mount import NO_MOUNT, Mount
from ..paths import joined

# A hook has milliseconds, whatever a model sends. Reaching one of the first two sets `Script.truncated`.
MAX_TOKENS = 20_000
MAX_NESTING = 32
MAX_EXPANSION = 10_000  # words made by braces, plus directory entries tested against globs

STAND_IN = r"\$\{#\d+\}"


class Command:
    """A simple command, without assignments and prefixes such as `sudo`. Redirect targets are absolute."""

    def __init__(self, directory: str) -> None:
        self.directory = directory
        self.words: list[str] = []
        self.inputs: list[str] = []
        self.outputs: list[str] = []
        self.stdin = ""  # from a heredoc or a here-string
        self.pipe_start: Command | None = None  # the first command of the pipeline that feeds this one
        self.is_filtered = False  # whether a pipe leads on through another command, which may drop names
        self.number = -1  # its place in the script
        self.placeholder: str | None = None  # under xargs, the text that its input replaces; "" if that is appended

    @property
    def program(self) -> str:
        return program_name(self.words[0]) if self.words else ""

    def with_name(self, mark: str, name: str) -> Command:
        """A copy that has `name` in place of `mark`."""
        copy, start = Command(self.directory), joined(self.directory, "")
        copy.words = [word.replace(mark, name, 4) for word in self.words]
        copy.outputs = [joined(start, path.removeprefix(start).replace(mark, name, 4)) for path in self.outputs]
        copy.inputs, copy.stdin = self.inputs, self.stdin
        return copy


class Script:
    """The commands of one command line, in the order in which they would start."""

    def __init__(self, *, follows_every_cd: bool = False, mount: Mount = NO_MOUNT) -> None:
        self.mount = mount
        self.commands: list[Command] = []
        self.truncated = False
        self.has_stand_ins = False
        self.loop_variables: dict[str, str] = {}  # apart from the others, as a loop may be the far end of a pipe
        self.follows_every_cd = follows_every_cd
        self.tokens_left = MAX_TOKENS
        self.expansion_left = MAX_EXPANSION

    def may_expand(self, count: int) -> bool:
        """Takes `count` from the limit on expansion, and says whether it was there.

        Past the limit a pattern stays as it was written, which still shows where it is aimed.
        """
        self.expansion_left -= count
        return self.expansion_left >= 0

    def output_since(self, count: int) -> str:
        """A stand-in for what is printed by the commands that follow the first `count`."""
        if len(self.commands) == count:
            return "$()"
        last = self.commands[-1]
        if last.pipe_start:
            last.pipe_start.is_filtered = True
        return self.output_of(last.pipe_start or last)

    def output_of(self, command: Command | None) -> str:
        self.has_stand_ins = True
        return stand_in(command) if command else "$()"

    def add(self, command: Command) -> None:
        command.number = len(self.commands)
        self.commands.append(command)


def stand_in(command: Command) -> str:
    """The word for each name that a command lists. It stays as it is when a nested shell reads it again."""
    return f"${{#{command.number}}}"


def program_name(word: str) -> str:
    name = word.replace("\\", "/").rpartition("/")[2]
    return name[:-4].lower() if name.lower().endswith((".exe", ".cmd", ".bat")) else name
