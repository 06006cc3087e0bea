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
# Programs that leave what a directory holds as it is, or only add to it.
SPARING_PROGRAMS = {"chmod", "chown", "tar", "touch", "unzip"}
RUNNING_NO_OTHER = {
    *(*CHANGING_PROGRAMS, *COPYING_PROGRAMS, *OUTPUT_OPTIONS, *PRINTING_PROGRAMS, *SEARCHING_PROGRAMS),
    *("diff", "echo", "gh", "git", "ls", "man", "mkdir", "printf", "test", "wc", "which"),
}
_CLONE_OPTIONS = "-b -B -c -j -o -u --branch --config --depth --filter --jobs --name --origin --reference --template"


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
        operands, _ = split_options(arguments, CHANGING_PROGRAMS[program])
        if program in ("chmod", "chown"):
            return operands[1:] or operands  # A mode such as -x was taken for an option.
        return operands[:1] if program == "patch" else operands
    if program in COPYING_PROGRAMS:
        return _written_by_copy(program, arguments, command.directory)
    if program in OUTPUT_OPTIONS:
        _, options = split_options(arguments, OUTPUT_OPTIONS[program])
        return [options[name] for name in OUTPUT_OPTIONS[program].split() if options.get(name, "-") != "-"]
    if program in ("sed", "gsed", "perl"):
        script_options = "-e -E" if program == "perl" else "-e -f --expression --file"
        operands, options = split_options([word for word in arguments if word], script_options)
        if any(re.match(r"-[0Eanlprsuwz]*i|--in-place", option) for option in options):
            return operands if options.keys() & set(script_options.split()) else operands[1:]
    if program == "git clone" or (program in ("git submodule", "git worktree") and arguments[:1] == ["add"]):
        operands, _ = split_options(arguments if program == "git clone" else arguments[1:], _CLONE_OPTIONS)
        if program == "git worktree":
            return operands[:1]
        return operands[1:2] or [os.path.basename(url.rstrip("/")).removesuffix(".git") for url in operands]
    if program in ("tar", "unzip"):
        return _unpacked_into(program, arguments)
    if program == "dd":
        return [word.removeprefix("of=") for word in arguments if word.startswith("of=")]
    if program == "git checkout" and "--" in arguments:
        return arguments[arguments.index("--") + 1 :]
    return []


def _unpacked_into(program: str, arguments: list[str]) -> list[str]:
    if program == "unzip":
        _, options = split_options(arguments, "-d")
        return [] if any(re.fullmatch(r"-[a-z]*[clptvZ][a-z]*", name) for name in options) else [options.get("-d", ".")]
    # The first word is options even without a dash.
    _, options = split_options([f"-{word.lstrip('-')}" for word in arguments[:1] if word[:2] != "--"] + arguments, "")
    if not any(re.fullmatch(r"-[A-Za-z]*x[A-Za-z]*|--extract|--get", name) for name in options) or "-O" in options:
        return []
    _, options = split_options(arguments, "-C --directory")
    return [options.get("-C") or options.get("--directory") or "."]


def _written_by_copy(program: str, arguments: list[str], directory: str) -> list[str]:
    sources, options = split_options(arguments, COPYING_PROGRAMS[program] + " --target-directory")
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


def split_options(arguments: list[str], takes_value: str) -> tuple[list[str], dict[str, str]]:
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
