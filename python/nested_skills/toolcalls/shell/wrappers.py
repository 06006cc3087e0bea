"""Programs that run another: `sudo`, `env`, `git -C`, `bash -c` and their kin."""

from __future__ import annotations

import os

from ..paths import resolve
from .script import Command

# Each with its dialect.
SHELLS = dict.fromkeys(("sh", "bash", "zsh", "dash", "ksh"), "posix")
SHELLS |= {"powershell": "powershell", "pwsh": "powershell", "cmd": "cmd"}
KEYWORDS = {"!", "{", "}", "if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac"}
# Programs that run the rest of the line, each with its options that take a value.
PREFIXES = {
    "builtin": "",
    "command": "",
    "doas": "-u -C",
    "env": "-u --unset -C --chdir",
    "exec": "-a",
    "nice": "-n --adjustment",
    "nohup": "",
    "stdbuf": "-i -o -e",
    "sudo": "-u --user -g --group -p -D --chdir",
    "time": "-f -o",
    "timeout": "-s --signal -k --kill-after",
    "xargs": "-a -d -E -I -L -n -P -s",
}
DIRECTORY_OPTIONS = {
    "env": "-C --chdir",
    "git": "-C",
    "make": "-C --directory",
    "npm": "--prefix",
    "pnpm": "-C --dir",
    "sudo": "-D --chdir",
    "uv": "--directory",
    "yarn": "--cwd",
}


def is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def strip_prefixes(command: Command) -> list[str]:
    """Drop what precedes the real program, and return the assignments among it."""
    words, assignments = command.words[::-1], []
    while words:
        prefix = os.path.basename(words[-1])
        if is_assignment(words[-1]):
            assignments.append(words.pop())
        elif words[-1] in KEYWORDS:
            words.pop()
        elif prefix in PREFIXES and words[-2:] != ["-v", "command"]:
            words.pop()
            if prefix == "xargs":
                command.placeholder = ""
            while words and words[-1].startswith("-"):
                option, equals, value = words.pop().partition("=")
                if words and not equals and option in PREFIXES[prefix].split():
                    value = words.pop()
                if prefix == "xargs" and option.startswith(("-I", "-i")):
                    command.placeholder = option[2:] or value or "{}"
                if option in DIRECTORY_OPTIONS.get(prefix, "").split():
                    command.directory = resolve(command.directory, value)
            if words and prefix == "timeout":
                words.pop()
        else:
            break
    command.words = words[::-1]
    return assignments


def apply_directory_option(command: Command) -> None:
    """Turn `git -C DIR --no-pager log` into `git log` in DIR."""
    options = DIRECTORY_OPTIONS.get(command.program, "").split()
    if not options:
        return
    kept, rest = command.words[:1], iter(command.words[1:])
    for word in rest:
        option, equals, value = word.partition("=")
        if option in options:
            command.directory = resolve(command.directory, value if equals else next(rest, ""))
        elif command.program != "git":
            kept.append(word)
        elif word in ("-c", "--git-dir", "--work-tree", "--namespace"):
            next(rest, "")
        elif not word.startswith("-"):
            kept.append(word)
            break  # After the subcommand, -C means other things.
    command.words = [*kept, *rest]


def inline_script(command: Command) -> str:
    """The text that a shell is given with -c, or on stdin."""
    if SHELLS[command.program] != "posix":
        return _windows_script(command)
    has_c = False
    arguments = iter(command.words[1:])
    for word in arguments:
        if not word.startswith(("-", "+")):
            return word if has_c else ""
        if not word.startswith("--"):
            has_c |= "c" in word
            if word.endswith(("o", "O")):
                next(arguments, None)
    return command.stdin


def _windows_script(command: Command) -> str:
    """All that follows `-Command` or `/c`, which Git Bash spells `//c`."""
    for at, word in enumerate(command.words[1:], 2):
        option = word.lower().lstrip("-/") if word.startswith(("-", "/")) else ""
        if option and ("command".startswith(option) or option == "k"):
            rest = command.words[at:]
            return rest[0] if len(rest) == 1 else " ".join(f'"{each}"' if " " in each else each for each in rest)
    is_bare = len(command.words) > 1 and " " in command.words[-1]
    return command.words[-1] if is_bare else command.stdin


def take_find_actions(find: Command, found: str) -> list[Command]:
    """Take `-exec` and `-delete` out of a `find`, as commands of their own in which `found` stands for each name."""
    words, actions = iter(find.words), []
    find.words = []
    for word in words:
        if word in ("-delete", "-exec", "-execdir", "-ok", "-okdir"):
            actions.append(action := Command(find.directory))
            action.words = ["rm", found] if word == "-delete" else []
            while word != "-delete" and (word := next(words, ";")) not in (";", "+"):
                action.words.append(word.replace("{}", found))
        else:
            find.words.append(word)
    return actions


def known_output(command: Command) -> str:
    """What a command sends down a pipe, where that is plain from its text."""
    if command.program == "echo":
        return " ".join(command.words[1:])
    return command.stdin if command.words == ["cat"] else ""
