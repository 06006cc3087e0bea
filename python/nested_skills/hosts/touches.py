"""What counts as a touch, for every host: from a tool call or a prompt to the paths that it names.

A hook imports this on every tool call, so it imports next to nothing.
"""

from __future__ import annotations

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from .shell import Command

# Tool names are compared in lower case, without `_`, `-` or a server's prefix.
READ_TOOLS = {
    "cat",
    "notebookread",
    "open",
    "openfile",
    "read",
    "readfile",
    "readtextfile",
    "view",
    "viewfile",
    "viewimage",
}
WRITE_TOOLS = {
    *("appendfile", "create", "createdirectory", "createfile", "savefile", "write", "writefile", "writetofile"),
    *("edit", "editfile", "multiedit", "notebookedit", "replace", "replaceinfile", "searchreplace", "strreplace"),
    *("delete", "deletefile", "movefile", "removefile", "renamefile"),
}
EDITOR_TOOLS = {"strreplacebasededittool", "strreplaceeditor", "texteditor"}  # They write unless `command` is "view".
PATCH_TOOLS = {"applydiff", "applypatch", "patch"}
GLOB_TOOLS = {"filesearch", "findfiles", "glob", "readmanyfiles", "searchfiles"}
SEARCH_TOOLS = {"grep", "grepsearch", "list", "listdir", "listdirectory", "listfiles", "ls", "searchfilecontent"}
SHELL_TOOLS = {
    *("bash", "exec", "execcommand", "execute", "executecommand", "localshell", "runcommand", "runshell"),
    *("runshellcommand", "runterminalcmd", "shell", "shellcommand", "terminal"),
}

PATH_KEYS = (
    *("file_path", "filePath", "filepath", "path", "paths", "file", "files", "filename", "absolute_path"),
    *("notebook_path", "target_file", "dir_path", "directory", "source", "destination"),
)
WORKING_DIRECTORY_KEYS = ("workdir", "dir_path", "cwd", "directory", "working_directory")
COMMAND_KEYS = ("command", "cmd", "commands")
PATCH_KEYS = ("patchText", "patch", "input", "command", "diff")
FILTER_KEYS = ("glob", "include", "include_pattern")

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

MAX_PATH = 4096


class Touches:
    """What one tool call names. Paths are absolute, in order and without repeats; links are not resolved."""

    __slots__ = ("commands", "paths", "truncated", "writes")

    def __init__(
        self,
        paths: Iterable[str] = (),
        writes: Iterable[str] = (),
        commands: Iterable[list[str]] = (),
        truncated: bool = False,
    ) -> None:
        self.paths = _usable(paths)
        #: The files and directories that the call would create, change or remove.
        self.writes = _usable(writes)
        #: The words of each simple command, without prefixes such as `sudo` or `bash -c`.
        self.commands = list(commands)
        #: The command was too large to read to its end, so it may do more than is listed.
        self.truncated = truncated

    def __repr__(self) -> str:
        return f"Touches({self.paths}, {self.writes}, {self.commands}, {self.truncated})"


def in_tool_call(
    tool: object, arguments: object, cwd: str, *, cwd_is_final: bool = False, virtual_paths: bool = False
) -> Touches:
    """What a call touches. `tool` and `arguments` come from a model, and may be anything.

    `cwd_is_final`: `cwd` is where a shell command ended, as Claude Code reports it once the tool has run.
    `virtual_paths`: to a file tool, `/` means `cwd`, as in a deepagents virtual file system.
    """
    name = (
        tool.rpartition("__")[2].rpartition(".")[2].replace("_", "").replace("-", "").lower()
        if isinstance(tool, str)
        else ""
    )
    # Free-form tools are given bare text.
    given: dict[str, object] = arguments if isinstance(arguments, dict) else {"command": arguments}
    cwd = os.path.abspath(cwd)

    def absolute(path: str, base: str = cwd) -> str:
        return _absolute(cwd, "." + path) if virtual_paths and path.startswith("/") else _absolute(base, path)

    if name in SHELL_TOOLS:
        directory = next((absolute(path) for path in _texts(given, WORKING_DIRECTORY_KEYS)), cwd)
        return _in_shell(_command_line(given), directory, cwd_is_final)
    paths = [absolute(path) for path in _texts(given, PATH_KEYS)]
    if name in PATCH_TOOLS:
        paths += [absolute(path) for patch in _texts(given, PATCH_KEYS) for path in _patched_files(patch)]
        return Touches(paths, paths)
    if name in WRITE_TOOLS or (name in EDITOR_TOOLS and given.get("command") != "view"):
        return Touches(paths, paths)
    if name in GLOB_TOOLS or name in SEARCH_TOOLS:
        bases = paths or [cwd]
        patterns = _texts(given, (*FILTER_KEYS, "pattern") if name in GLOB_TOOLS else FILTER_KEYS)
        return Touches([absolute(start, bases[0]) for start in map(_literal_start, patterns) if start] + bases)
    if name in READ_TOOLS or name in EDITOR_TOOLS:
        return Touches(paths)
    # An unknown tool's `path` may be a URL's or a key's, so it counts only if it is on disk.
    return Touches(filter(os.path.lexists, paths))


def in_prompt(prompt: object, cwd: str) -> list[str]:
    """The existing paths that a prompt mentions as `@path`, `@"a path"` or `@path#L12`."""
    if not isinstance(prompt, str) or "@" not in prompt:
        return []
    found = []
    for quoted, bare in dict.fromkeys(re.findall(r'(?<![\w@/])@(?:"([^"\n]+)"|((?:\\ |\S)++))', prompt)):
        mention = quoted or bare.replace("\\ ", " ")
        without_lines = mention.partition("#")[0].partition(":")[0]
        without_punctuation = without_lines.rstrip(".,;!?)]}'\"`*").removesuffix("'s")
        found += _first_existing(os.path.abspath(cwd), mention, without_lines, without_punctuation)
    return _usable(found)


def _in_shell(text: str, directory: str, directory_is_final: bool) -> Touches:
    from . import shell  # Only here, so that other calls do not pay to compile its patterns.

    script = shell.parse(text, shell.starting_directory(text, directory) if directory_is_final else directory)
    paths: list[str] = []
    writes: list[str] = []
    for command in script.commands:
        # A bare program name is looked up on PATH: `test` is not the folder of that name.
        for word in command.words[0 if command.words and "/" in command.words[0] else 1 :]:
            paths += _first_existing(command.directory, *_readings(word))
        paths += filter(os.path.lexists, command.inputs + command.outputs)
        patched = [shell.resolve(command.directory, path) for path in _patched_by(command)]
        paths += patched
        writes += command.outputs + patched
        writes += [shell.resolve(command.directory, path) for path in _written_by(command) if path]
    # `ls` or `npm test` names no path, yet works on the directory that it runs in.
    paths += filter(os.path.isdir, dict.fromkeys(command.directory for command in script.commands))
    return Touches(paths, writes, [command.words for command in script.commands if command.words], script.truncated)


def _command_line(given: dict[str, object]) -> str:
    words = given.get("command", given.get("cmd"))
    if isinstance(words, list):
        import shlex

        return shlex.join(word for word in words if isinstance(word, str))
    return "\n".join(_texts(given, COMMAND_KEYS))


def _readings(word: str) -> list[str]:
    """The paths that a word may stand for: itself, `--option=path`, `path:12`, `path::test` or `HEAD:path`."""
    if len(word) > MAX_PATH or "://" in word:
        return []
    value = word.partition("=")[2] or word
    before, _, after = value.partition(":")
    return [word, value, before, after if "/" in after else ""]


def _patched_by(command: Command) -> list[str]:
    if command.program in ("apply_patch", "applypatch", "patch") or command.words[:2] == ["git", "apply"]:
        return _patched_files("\n".join([command.stdin, *command.words[1:]]))
    return []


def _patched_files(patch: str) -> list[str]:
    """The files of a patch in the `*** Begin Patch` format, or else of a unified diff."""
    # An indented header is accepted by Codex, but may also be a line of context; naming too much is the safe side.
    if named := re.findall(r"(?m)^[ \t]*+\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)", patch):
        return [path.strip() for path in named if path.strip()]
    pairs = re.findall(r"(?m)^--- (?:a/)?([^\t\r\n]++).*\n\+\+\+ (?:b/)?([^\t\r\n]+)", patch)
    return [path for pair in pairs for path in pair if path != "/dev/null"]


def _written_by(command: Command) -> list[str]:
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


def _literal_start(pattern: str) -> str:
    """The levels of a glob pattern before its first wildcard."""
    wildcard = re.search(r"[*?\[{]|^!", pattern)
    return pattern[: pattern.rfind("/", 0, wildcard.start()) + 1] if wildcard else pattern


def _texts(given: dict[str, object], keys: Iterable[str]) -> Iterator[str]:
    for key in keys:
        value = given.get(key)
        yield from (item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str) and item)


def _absolute(directory: str, path: str) -> str:
    if path == "~" or path.startswith("~/"):
        path = os.path.expanduser("~") + path[1:]
    return os.path.normpath(os.path.join(directory, path))[: MAX_PATH + 1]


def _first_existing(directory: str, *candidates: str) -> list[str]:
    for candidate in dict.fromkeys(candidates):
        if candidate and os.path.lexists(path := _absolute(directory, candidate)):
            return [path]
    return []


def _usable(paths: Iterable[str]) -> list[str]:
    """Drop repeats, streams such as /dev/null, and text that no file could be called."""
    usable = []
    for path in dict.fromkeys(paths):
        try:
            is_name = b"\0" not in os.fsencode(path) and len(path) <= MAX_PATH
        except UnicodeError:
            continue
        if is_name and not path.startswith(("/dev/null", "/dev/std", "/dev/fd/", "/dev/tty")):
            usable.append(path)
    return usable
