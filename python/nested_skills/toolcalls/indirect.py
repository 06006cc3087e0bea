"""Commands that get their operands from a loop, from `xargs` or from `find`, spelt out for the edit guard."""

from __future__ import annotations

import os
import re

from .programs import SEARCHING_PROGRAMS, split_options
from .shell import Command, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    Names = tuple[list[str], bool]
    """Paths, and whether each is meant whole, rather than some files that lie below it."""

_MAX_COMMANDS = 200
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_NOT_NARROWING = {"-delete", "-depth", "-mindepth", "-print", "-print0", "-type"}
_SEARCH_OPTIONS = "-e -f -g -m -t --glob --include --exclude --exclude-dir"


def spelt_out(commands: list[Command]) -> Iterator[tuple[Command, bool]]:
    """A command for each name that the line shows, and whether that name is meant whole."""
    left = _MAX_COMMANDS
    for command, placeholder, (names, is_whole) in _templates(commands):
        # A loop over thousands of files must not slow a hook, so the likeliest names come first.
        for name in sorted(names, key=lambda name: "skill" not in name.casefold())[: max(1, left // 2)]:
            left -= 1
            yield _filled(command, placeholder, name), is_whole
        if left < -_MAX_COMMANDS:
            return


def _templates(commands: list[Command]) -> Iterator[tuple[Command, str, Names]]:
    """Each command that awaits names, with a pattern for where they go; an empty one means at the end."""
    variables: dict[str, Names] = {}
    for command in commands:
        words = command.words
        if words[:1] == ["for"] and words[2:3] == ["in"]:
            variables[words[1]] = words[3:], True
        elif command.program == "read":
            variables[words[-1]] = _listed_by(command.pipe_start)
        elif command.program == "find":
            yield from ((action, r"\{\}", _listed_by(command)) for action in _find_actions(command))
        elif command.placeholder is not None:
            yield command, re.escape(command.placeholder), _listed_by(command.pipe_start)
        elif variables:
            for name in dict.fromkeys(re.findall(r"\$\{?(\w+)", " ".join(words + command.outputs))):
                if name in variables:
                    yield command, rf"\${name}\b|\$\{{{name}(?:%[^}}]*)?\}}", variables[name]


def _filled(template: Command, placeholder: str, name: str) -> Command:
    def fill(word: str) -> str:
        return re.sub(placeholder, lambda _: name, word, count=4) if placeholder else word

    command, start = Command(template.directory), os.path.join(template.directory, "")
    command.words = [*map(fill, template.words), *([] if placeholder else [name])]
    command.outputs = [joined(start, fill(path.removeprefix(start))) for path in template.outputs]
    return command


def _find_actions(find: Command) -> Iterator[Command]:
    words = iter(find.words)
    for word in words:
        if word == "-delete" or word in _FIND_ACTIONS:
            action = Command(find.directory)
            action.words = ["rm", "{}"] if word == "-delete" else []
            while word != "-delete" and (word := next(words, ";")) not in (";", "+"):
                action.words.append(word)
            yield action


def _listed_by(command: Command | None) -> Names:
    if command is None:
        return [], False
    program, arguments = command.program, command.words[1:]
    if program == "git" and arguments:
        program, arguments = f"git {arguments[0]}", arguments[1:]
    if program in ("echo", "printf"):
        return [name for word in split_options(arguments, "")[0] for name in word.split()], True
    if program in ("ls", "git ls-files"):
        return split_options(arguments, "")[0], False
    if program in SEARCHING_PROGRAMS:
        operands, options = split_options(arguments, _SEARCH_OPTIONS)
        return operands[0 if options.keys() & {"-e", "-f", "--files"} else 1 :] or ["."], False
    if program != "find":
        return [], False
    arguments = [word for word in arguments if word not in ("-H", "-L", "-P")]
    tests_at = next((at for at, word in enumerate(arguments) if word.startswith(("-", "(", "!"))), len(arguments))
    tests = arguments[tests_at : next((at for at, word in enumerate(arguments) if word in _FIND_ACTIONS), None)]
    takes_all = _NOT_NARROWING.issuperset(word for word in tests if word.startswith("-"))
    return arguments[:tests_at] or ["."], takes_all or "SKILL.md" in tests
