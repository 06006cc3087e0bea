"""What well-known programs do with their operands: which they write, and which they print."""

from __future__ import annotations

import os
import re

from .shell import MAX_PATH, Command

# Programs that change each of their operands, and that copy to the last, with their options that take a value.
CHANGING_PROGRAMS = {
    "chmod": "",
    "chown": "",
    "patch": "-i -p",
    "rm": "",
    "rmdir": "",
    "shred": "-n -s",
    "tee": "",
    "touch": "-d -r -t",
    "truncate": "-r -s",
    "unlink": "",
    "git restore": "-s --source",
    "git rm": "",
}
COPYING_PROGRAMS = {"cp": "-t", "install": "-t -g -m -o", "ln": "-t", "mv": "-t", "rsync": "-e --exclude", "git mv": ""}
OUTPUT_OPTIONS = {"curl": "-o --output", "sort": "-o --output", "wget": "-O --output-document"}

PRINTING_PROGRAMS = {
    *("awk", "base64", "bat", "cat", "cut", "fmt", "fold", "gawk", "gsed", "head", "less", "more", "nl", "od", "paste"),
    *("perl", "pr", "sed", "sort", "strings", "tac", "tail", "tr", "uniq", "xxd", "git cat-file", "git show"),
    *("Get-Content", "type"),
}
SEARCHING_PROGRAMS = {"ack", "ag", "egrep", "fgrep", "grep", "rg", "git grep"}


def printed_by(command: Command, files: list[str]) -> list[str]:
    """Those of `files`, which the command names, whose text it is out to show. A search of several is out for none."""
    program = " ".join([command.program, *command.words[1:2]]) if command.program == "git" else command.program
    return files if program in PRINTING_PROGRAMS or (program in SEARCHING_PROGRAMS and len(files) == 1) else []


def written_by(command: Command) -> list[str]:
    """The operands that a well-known program writes."""
    program, arguments = command.program, [word[: MAX_PATH + 1] for word in command.words[1:]]
    if program == "git" and arguments:
        program, arguments = f"git {arguments[0]}", arguments[1:]
    if program in CHANGING_PROGRAMS:
        operands, _ = _split_options(arguments, CHANGING_PROGRAMS[program])
        if program in ("chmod", "chown"):
            return operands[1:] or operands  # A mode such as -x was taken for an option.
        return operands[:1] if program == "patch" else operands
    if program in COPYING_PROGRAMS:
        return _written_by_copy(program, arguments, command.directory)
    if program in OUTPUT_OPTIONS:
        _, options = _split_options(arguments, OUTPUT_OPTIONS[program])
        return [options[name] for name in OUTPUT_OPTIONS[program].split() if options.get(name, "-") != "-"]
    if program in ("sed", "gsed", "perl"):
        script_options = "-e -E" if program == "perl" else "-e -f --expression --file"
        operands, options = _split_options([word for word in arguments if word], script_options)
        if any(re.match(r"-[0Eanlprsuwz]*i|--in-place", option) for option in options):
            return operands if options.keys() & set(script_options.split()) else operands[1:]
    if program == "dd":
        return [word.removeprefix("of=") for word in arguments if word.startswith("of=")]
    if program == "git checkout" and "--" in arguments:
        return arguments[arguments.index("--") + 1 :]
    return []


def _written_by_copy(program: str, arguments: list[str], directory: str) -> list[str]:
    sources, options = _split_options(arguments, COPYING_PROGRAMS[program] + " --target-directory")
    if program == "install" and "-d" in options:
        return sources
    target = options.get("-t") or options.get("--target-directory")
    into_folder = bool(target)
    if not target:
        target = sources.pop() if len(sources) > 1 else "."
        is_folder = len(sources) > 1 or target.endswith("/") or os.path.isdir(os.path.join(directory, target))
        into_folder = is_folder and "-T" not in options
    made = [os.path.join(target, os.path.basename(path.rstrip("/"))) for path in sources] if into_folder else [target]
    return sources + made if program.endswith("mv") else made


def _split_options(arguments: list[str], takes_value: str) -> tuple[list[str], dict[str, str]]:
    """Separate operands from options. The last of several short options may take a value, as in `curl -so FILE`."""
    operands: list[str] = []
    options: dict[str, str] = {}
    valued = takes_value.split()
    words = iter(arguments)
    for word in words:
        if word == "--":
            operands += words
        elif word.startswith("-"):
            name, equals, value = word.partition("=")
            options[name] = value
            last = name if name.startswith("--") else "-" + name[-1]
            if last in valued and not equals and not name.startswith("-i."):
                options[last] = next(words, "")
        else:
            operands.append(word)
    return operands, options
