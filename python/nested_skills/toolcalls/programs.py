"""What well-known programs do with their operands. Any other program may do anything with what it is given."""

from __future__ import annotations

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Options = dict[str, str]

PRINTING = {
    *("awk", "base64", "bat", "cat", "column", "cut", "diff", "expand", "fmt", "fold", "gawk", "gsed", "head"),
    *("hexdump", "iconv", "jq", "less", "more", "nl", "od", "paste", "perl", "pr", "rev", "sed", "sort", "strings"),
    *("tac", "tail", "tr", "type", "uniq", "xxd", "yq", "git blame", "git cat-file", "git show"),
}
SEARCHING = {"ack", "ag", "egrep", "fgrep", "grep", "rg", "git grep"}
# Unless `_WRITING` says otherwise these change no file, and neither does a subcommand of git.
_READING = {
    *(PRINTING - {"perl"}),
    *SEARCHING,
    *("", ":", "[", "[[", "basename", "case", "cd", "cksum", "cloc", "cmp", "comm", "date", "df", "dirname", "du"),
    *("echo", "exit", "export", "eza", "false", "fd", "file", "find", "for", "gh", "git", "ls", "man", "md5", "md5sum"),
    *("popd", "printf", "ps", "pushd", "pwd", "read", "readlink", "realpath", "set", "sha1sum", "sha256sum", "shasum"),
    *("sleep", "stat", "test", "tokei", "tree", "true", "wc", "which"),
}
# With one of these words, a reader may do anything.
_DOING_MORE = {"fd": {"-x", "-X", "--exec", "--exec-batch"}, "gh": {"clone", "download"}}
# Programs that run code from their command line or their input.
INTERPRETERS = {"bun", "deno", "node", "perl", "php", "py", "python", "ruby"}


def _every(operands: list[str], options: Options) -> list[str]:
    return operands


def _first(operands: list[str], options: Options) -> list[str]:
    return operands[:1]


def _after_mode(operands: list[str], options: Options) -> list[str]:
    return operands[1:] or operands  # A mode such as -x was taken for an option.


def _unless(pattern: str) -> Callable[[list[str], Options], list[str]]:
    return lambda operands, options: [] if _has(options, pattern) else operands


def _value_of(*names: str) -> Callable[[list[str], Options], list[str]]:
    return lambda _, options: [options[name] for name in names if options.get(name, "-") != "-"]


def _edited_in_place(operands: list[str], options: Options) -> list[str]:
    if not _has(options, r"-[0Eanlprsuwz]*i.*|--in-?place"):
        return []
    files = list(filter(None, operands))
    has_script = any(options.get(name) for name in ("-e", "-E", "-f", "--expression", "--file"))
    return files if has_script else files[1:]


def _restored(operands: list[str], options: Options) -> list[str]:
    return [] if _has(options, "-S|--staged") and not _has(options, "-S?WS?|--worktree") else operands


def _checked_out(operands: list[str], options: Options) -> list[str]:
    """The paths of a checkout. The first word counts as a branch unless it has a dot, as a file or container does."""
    return [path for at, path in enumerate(operands) if at or "." in path]


def _cleaned(operands: list[str], options: Options) -> list[str]:
    # `git clean .` names no more than a bare `git clean` does.
    return [] if _has(options, "-[a-zX]*n[a-zX]*|--dry-run") else [path for path in operands if path.strip("./")]


def _stashed(operands: list[str], options: Options) -> list[str]:
    return operands[1:] if operands[:1] == ["push"] else operands if "--" in options else []


def _cloned(operands: list[str], options: Options) -> list[str]:
    return operands[1:2] or [os.path.basename(url.rstrip("/")).removesuffix(".git") for url in operands]


def _tarred(operands: list[str], options: Options) -> list[str]:
    if _has(options, "-[A-Za-z]*x[A-Za-z]*|--extract|--get"):
        return [] if "-O" in options else [options.get("-C") or options.get("--directory") or "."]
    return _value_of("-f", "--file")(operands, options) if _has(options, "-[A-Za-z]*c[A-Za-z]*|--create") else []


def _unzipped(operands: list[str], options: Options) -> list[str]:
    return [] if _has(options, "-[a-z]*[clptvZ][a-z]*") else [options.get("-d", ".")]


_CLONE_OPTIONS = "-b -B -c -j -o -u --branch --config --depth --filter --jobs --name --origin --reference --template"
# For each writer: its options that take a value, and how to pick what it writes.
_WRITING: dict[str, tuple[str, Callable[[list[str], Options], list[str]]]] = {
    **dict.fromkeys(("rm", "rmdir", "tee", "trash", "unlink"), ("", _every)),
    **dict.fromkeys(("chgrp", "chmod", "chown"), ("", _after_mode)),
    **dict.fromkeys(("gsed", "sed"), ("-e -f --expression --file", _edited_in_place)),
    **dict.fromkeys(("awk", "gawk"), ("-f -i -v", _edited_in_place)),
    "curl": ("-o --output", _value_of("-o", "--output")),
    "dd": ("", lambda operands, _: [word.removeprefix("of=") for word in operands if word.startswith("of=")]),
    "iconv": ("-o", _value_of("-o")),
    "mkdir": ("-m", _every),
    "patch": ("-i -p", _first),
    "perl": ("-e -E", _edited_in_place),
    "shred": ("-n -s", _every),
    "sort": ("-o --output", _value_of("-o", "--output")),
    "tar": ("-C -f --directory --file", _tarred),
    "touch": ("-d -r -t", _every),
    "truncate": ("-r -s", _every),
    "unzip": ("-d", _unzipped),
    "wget": ("-O -P --output-document", _value_of("-O", "-P", "--output-document")),
    "yq": ("", _edited_in_place),
    "zip": ("", _first),
    **dict.fromkeys(("git diff", "git log", "git show"), ("--output", _value_of("--output"))),
    "git checkout": ("-b -B --orphan", _checked_out),
    "git clean": ("-e --exclude", _cleaned),
    "git clone": (_CLONE_OPTIONS, _cloned),
    "git restore": ("-s --source", _restored),
    "git rm": ("", _unless("-n|--cached|--dry-run")),
    "git stash": ("-m --message", _stashed),
    "git submodule add": (_CLONE_OPTIONS, _cloned),
    "git worktree add": ("-b -B", _first),
}
# Programs that copy or move to their last operand, with their options that take a value.
_COPYING = {
    **dict.fromkeys(("cp", "ln", "mv"), "-t --target-directory"),
    "install": "-g -m -o -t --target-directory",
    "rsync": "-e -f --exclude --filter --include",
    "git mv": "",
}
_REMOVING = {"rm", "trash", "git clean", "git rm"}


def program_and_arguments(program: str, arguments: list[str]) -> tuple[str, list[str]]:
    """The name under which the tables know a program, and its arguments. Each subcommand of git is a program."""
    if program == "git" and arguments:
        length = 2 if f"git {' '.join(arguments[:2])}" in _WRITING else 1
        return " ".join(["git", *arguments[:length]]), arguments[length:]
    if program == "tar" and arguments and not arguments[0].startswith("-"):
        return program, [f"-{arguments[0]}", *arguments[1:]]
    return program.rstrip("0123456789.") if program.startswith("python") else program, arguments


def is_known(program: str, arguments: list[str]) -> bool:
    if not _DOING_MORE.get(program, set()).isdisjoint(arguments):
        return False
    return program in _READING or program.startswith("git ") or (program != "perl" and program in _WRITING | _COPYING)


def changed_by(program: str, arguments: list[str], directory: str) -> tuple[list[str], list[str]]:
    """The operands that a well-known program writes, and those of them that it removes or moves whole."""
    if program in _COPYING:
        sources, made = _copied(program, arguments, directory)
        return (sources + made, sources) if program.endswith("mv") else (made, [])
    if program not in _WRITING:
        return [], []
    takes_value, pick = _WRITING[program]
    written = pick(*split_options(arguments, takes_value))
    return written, written if program in _REMOVING else []


def _copied(program: str, arguments: list[str], directory: str) -> tuple[list[str], list[str]]:
    sources, options = split_options(arguments, _COPYING[program])
    if program == "install" and "-d" in options:
        return [], sources
    target = options.get("-t") or options.get("--target-directory")
    into_folder = bool(target)
    if not target:
        target = sources.pop() if len(sources) > 1 else "."
        is_folder = len(sources) > 1 or target.endswith("/") or os.path.isdir(os.path.join(directory, target))
        into_folder = is_folder and "-T" not in options
    made = [os.path.join(target, os.path.basename(path.rstrip("/"))) for path in sources] if into_folder else [target]
    return sources, made


def split_options(arguments: list[str], takes_value: str) -> tuple[list[str], Options]:
    """Separate operands from options. The last of several short options may take a value, as in `curl -so FILE`."""
    operands: list[str] = []
    options: Options = {}
    valued = takes_value.split()
    words = iter(arguments)
    for word in words:
        if word.startswith("-"):
            name, equals, value = word.partition("=")
            options[name] = value
            last = name if name.startswith("--") else "-" + name[-1]
            if word == "--":
                operands += words
            elif last in valued and not equals and not name.startswith("-i."):
                options[last] = next(words, "")
        else:
            operands.append(word)
    return operands, options


def _has(options: Options, pattern: str) -> bool:
    return any(re.fullmatch(pattern, name) for name in options)
