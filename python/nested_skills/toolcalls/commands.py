"""What a command line names, reads, writes, removes and hands to programs that we do not know."""

from __future__ import annotations

from ..base.mount import Mount
from . import programs, shell
from .operands import existing_path, paths_in_code, possible_paths
from .paths import MAX_PATH, exists, joined
from .touches import Touches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from .shell import Command

_PATCHING = ("apply_patch", "applypatch", "patch", "git apply")
_NAMING_A_PACKAGE = ("--from", "--spec", "--with", "add", "install", "remove", "show", "uninstall", "upgrade")


def in_command_line(text: str, dialect: str, directory: str, mount: Mount) -> Touches:
    script = shell.parse(text, dialect, directory, mount)
    commands: Iterable[tuple[Command, str]] = ((command, "whole") for command in script.commands)
    if script.has_stand_ins:
        from .indirect import spelt_out

        commands = spelt_out(script.commands)
    found = _Found(mount)
    for command, extent in commands:
        found.add(command, extent)
    # `ls` or `npm test` names no path, yet works on the directory that it runs in.
    directories = filter(mount.is_directory, dict.fromkeys(command.directory for command in script.commands))
    call = Touches(
        [*found.paths, *directories], reads=found.reads, writes=found.writes, removes=found.removes, given=found.given
    )
    call.commands, call.truncated = found.unknown, script.truncated
    call.our_commands = found.ours
    call.may_change_more = found.may_change_more or script.truncated
    return call


class _Found:
    """Collects what the simple commands of one line do."""

    def __init__(self, mount: Mount) -> None:
        self._mount, self._disk = mount, mount.untranslated()
        self.paths: list[str] = []
        self.reads: list[str] = []
        self.writes: list[str] = []
        self.removes: list[str] = []
        self.given: list[str] = []
        self.unknown: list[Command] = []
        self.ours: list[tuple[str, list[str]]] = []
        self.may_change_more = False

    def add(self, command: Command, extent: str) -> None:
        """Adds one command. `extent` is how much is meant of a name that another command supplied."""
        directory, words = command.directory, [word[: MAX_PATH + 1] for word in command.words]
        program, arguments = programs.program_and_arguments(command.program, words[1:])
        # A bare program name is looked up on PATH: `test` is not the folder of that name.
        self.paths += existing_path(words[0], directory, self._disk) if words and "/" in words[0] else []
        operands = {word: existing_path(word, directory, self._disk) for word in possible_paths(program, arguments)}
        named = [path for paths in operands.values() for path in paths]
        self.paths += [
            *named,
            *(path for path in command.inputs + command.outputs if self._disk.may_hold(path) or exists(path)),
        ]
        if program in programs.PRINTING or (program in programs.SEARCHING and len(named + command.inputs) == 1):
            self.reads += named + command.inputs

        changed = programs.changed_by(program, arguments, directory)
        written, removed = ([joined(directory, path) for path in paths if path] for paths in changed)
        given, is_known = [], programs.is_known(program, arguments)
        if program in _PATCHING:
            from .edits import patched_files

            patched = patched_files("\n".join([command.stdin, *command.words[1:]]))
            written += (files := [joined(directory, self._mount.on_disk(path)) for path in patched])
            self.paths += files
        elif not is_known and (ours := _our_arguments(command)) is not None:
            self.ours.append((directory, ours))
        elif not is_known:
            given = named + _new_paths([word for word, paths in operands.items() if not paths], directory)
            if program in programs.INTERPRETERS:
                code = "\n".join([command.stdin, *command.words[1:]])
                given += [joined(directory, self._mount.on_disk(path)) for path in paths_in_code(code)]
        if not is_known:
            self.unknown.append(command)
        self.writes += command.outputs + written
        self.given += given
        self.removes += {"whole": removed, "skill files": written + given}.get(extent, [])
        writes_more = bool(written) or program == "patch" or any("$" in path for path in command.outputs)
        self.may_change_more |= not is_known or (writes_more and not program.startswith("git "))


def _new_paths(words: list[str], directory: str) -> list[str]:
    """Of words that name nothing yet, those that could. A word with a space is more likely a sentence."""
    values = (word.partition("=")[2] or word for word in words)
    return [joined(directory, word) for word in values if ("/" in word or "." in word) and len(word.split()) == 1]


def _our_arguments(command: Command) -> list[str] | None:
    """What follows the name of our own program, which may stand anywhere, as after `uv run` or `python -m`."""
    for at, (before, word) in enumerate(zip(["", *command.words], command.words, strict=False)):
        if before not in _NAMING_A_PACKAGE and "nested" in word.lower() and _is_our_program(word):
            return command.words[at + 1 :]
    return None


def _is_our_program(word: str) -> bool:
    """Whether the word names our program, also with the extras or the version that `uvx` and `pipx run` take."""
    name = shell.program_name(word).lower()
    for mark in "[@=<>~":
        name = name.partition(mark)[0]
    return name in ("nested-skills", "nested_skills", "-mnested_skills", "nested_skills.__main__")
