"""Commands that get their operands from another, by a loop, `$(...)`, a pipe or `find`, spelt out name by name."""

from __future__ import annotations

import re

from .operands import searched_by
from .programs import SEARCHING, program_and_arguments, split_options
from .shell import STAND_IN, Command, stand_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Literal

    Extent = Literal["whole", "some files", "skill files"]
    """How much of what lies at or below a path is meant."""
    Names = list[tuple[str, Extent]]

# A loop over thousands of files must not slow a hook, so the likeliest names come first, and the rest may be left.
_MAX_NAMES = 100
_MAX_WORDS = 5_000
_NOT_NARROWING = {"-depth", "-mindepth", "-print", "-print0", "-type"}


def spelt_out(commands: list[Command]) -> Iterator[tuple[Command, Extent]]:
    """Each command as it is; or once for each name, where the line shows which names a stand-in in it stands for."""
    listed: dict[str, Names] = {}
    words_left = _MAX_WORDS
    for command in commands:
        marks = dict.fromkeys(re.findall(STAND_IN, " ".join(command.words + command.outputs)))
        choices = [(mark, name) for mark in list(marks)[:8] for name in listed.get(mark, ())]
        if not choices or command.program == "for":
            yield command, "whole"
        else:
            for mark, (name, extent) in choices[: max(1, words_left // (len(command.words) + 1))]:
                words_left -= len(command.words) + 1
                yield command.with_name(mark, name), extent
        names = [each for name in _listed_by(command)[:_MAX_WORDS] for each in listed.get(name[0]) or [name]]
        names.sort(key=lambda name: "skill" not in name[0].casefold())
        listed[stand_in(command)] = names[:_MAX_NAMES]


def _listed_by(command: Command) -> Names:
    """The names that a command prints or loops over, as far as its words show them."""
    program, arguments = program_and_arguments(command.program, command.words[1:])
    operands, options = split_options(arguments, "")
    extent: Extent = "some files"
    if program == "for":
        paths, extent = arguments[2:], "whole"
    elif program in ("echo", "printf", "realpath"):
        paths, extent = [*operands, *(name for word in operands if " " in word for name in word.split())], "whole"
    elif program in ("ls", "git ls-files"):
        paths = operands
    elif program in SEARCHING and any(re.fullmatch("-[A-Za-z]*[lL][A-Za-z]*|--files.*", name) for name in options):
        paths = searched_by(arguments) or ["."]
    elif program in ("find", "fd"):
        paths, extent = _found(arguments) if program == "find" else (operands[1:] or ["."], extent)
        if any(word.rpartition("/")[2].casefold() == "skill.md" for word in arguments) and not _negates(arguments):
            extent = "skill files"
    else:
        paths = []
    return [(path, "some files" if command.is_filtered and extent == "whole" else extent) for path in paths]


def _found(arguments: list[str]) -> tuple[list[str], Extent]:
    arguments = [word for word in arguments if word not in ("-H", "-L", "-P")]
    tests_at = next((at for at, word in enumerate(arguments) if word.startswith(("-", "(", "!"))), len(arguments))
    takes_all = _NOT_NARROWING.issuperset(word for word in arguments[tests_at:] if word.startswith("-"))
    return arguments[:tests_at] or ["."], "whole" if takes_all else "some files"


def _negates(arguments: list[str]) -> bool:
    return not {"!", "-not", "-E", "--exclude"}.isdisjoint(arguments)
