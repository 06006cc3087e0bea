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
    *("delete", "deletefile", "deletepath", "movefile", "movepath", "removefile", "renamefile", "save"),
}
EDITOR_TOOLS = {"strreplacebasededittool", "strreplaceeditor", "texteditor"}  # They write unless `command` is "view".
PATCH_TOOLS = {"applydiff", "applypatch", "patch"}
GLOB_TOOLS = {"filesearch", "findfiles", "glob", "readmanyfiles", "searchfiles"}
SEARCH_TOOLS = {"grep", "grepsearch", "list", "listdir", "listdirectory", "listfiles", "ls", "searchfilecontent"}
SHELL_TOOLS = {
    *("bash", "exec", "execcommand", "execute", "executecommand", "localshell", "runcommand", "runshell"),
    *("runshellcommand", "runterminalcmd", "shell", "shellcommand", "terminal"),
}
KNOWN_TOOLS = READ_TOOLS | WRITE_TOOLS | EDITOR_TOOLS | PATCH_TOOLS | GLOB_TOOLS | SEARCH_TOOLS | SHELL_TOOLS

PATH_KEYS = (
    *("file_path", "filePath", "filepath", "path", "paths", "file", "files", "filename", "absolute_path"),
    *("notebook_path", "target_file", "dir_path", "directory", "source", "destination"),
    *("source_path", "destination_path"),
)
WORKING_DIRECTORY_KEYS = ("workdir", "dir_path", "cwd", "directory", "working_directory")
COMMAND_KEYS = ("command", "cmd", "commands")
PATCH_KEYS = ("patchText", "patch", "input", "command", "diff")
FILTER_KEYS = ("glob", "include", "include_pattern")

MAX_PATH = 4096


class Touches:
    """What one tool call names. Paths are absolute, in order and without repeats; links are not resolved."""

    __slots__ = ("alters", "commands", "paths", "reads", "truncated", "writes")

    def __init__(
        self,
        paths: Iterable[str] = (),
        writes: Iterable[str] = (),
        commands: Iterable[list[str]] = (),
        truncated: bool = False,
        reads: Iterable[str] = (),
        alters: Iterable[str] = (),
    ) -> None:
        self.paths = _usable(map(os.path.normpath, paths))
        #: The files and directories that the call would create, change or remove.
        self.writes = _both_meanings(writes)
        #: The same, except that what a directory holds is not known to change, as with `touch` or `find -name`.
        self.alters = _both_meanings(alters)
        #: The files whose text the call is out to show, unlike those that a listing or a wide search passes over.
        self.reads = _both_meanings(reads)
        #: The words of each simple command, without prefixes such as `sudo` or `bash -c`.
        self.commands = list(commands)
        #: The command was too large to read to its end, so it may do more than is listed.
        self.truncated = truncated

    def __repr__(self) -> str:
        return f"Touches({self.paths}, {self.writes}, {self.commands}, {self.truncated}, {self.reads}, {self.alters})"


def tool_name(tool: object) -> str:
    name = tool.rpartition("__")[2].rpartition(".")[2] if isinstance(tool, str) else ""
    return name.replace("_", "").replace("-", "").lower()


def in_tool_call(
    tool: object, arguments: object, cwd: str, *, cwd_is_final: bool = False, virtual_paths: bool = False
) -> Touches:
    """What a call touches. `tool` and `arguments` come from a model, and may be anything.

    `cwd_is_final`: `cwd` is where a shell command ended, as Claude Code reports it once the tool has run.
    `virtual_paths`: to a file tool, `/` means `cwd`, as in a deepagents virtual file system.
    """
    name = tool_name(tool)
    # Free-form tools are given bare text.
    given: dict[str, object] = arguments if isinstance(arguments, dict) else {"command": arguments}
    cwd = os.path.abspath(cwd)

    def absolute(path: str, base: str = cwd) -> str:
        return _absolute(cwd, "." + path) if virtual_paths and path.startswith("/") else _absolute(base, path)

    if name in SHELL_TOOLS:
        directory = next((absolute(path) for path in _texts(given, WORKING_DIRECTORY_KEYS)), cwd)
        return _in_shell(_command_line(given), os.path.normpath(directory), cwd_is_final)
    paths = [absolute(path) for path in _texts(given, PATH_KEYS)]
    if name in PATCH_TOOLS:
        paths += [absolute(path) for patch in _texts(given, PATCH_KEYS) for path in _patched_files(patch)]
        return Touches(paths, paths)
    if name in WRITE_TOOLS or (name in EDITOR_TOOLS and given.get("command") != "view"):
        return Touches(paths, paths)
    if name in GLOB_TOOLS or name in SEARCH_TOOLS:
        bases = paths or [cwd]
        patterns = _texts(given, (*FILTER_KEYS, "pattern") if name in GLOB_TOOLS else FILTER_KEYS)
        named = [absolute(start, bases[0]) for start in map(_literal_start, patterns) if start] + bases
        shows_text = name in ("grep", "grepsearch", "readmanyfiles", "searchfilecontent")
        return Touches(named, reads=filter(os.path.isfile, named) if shows_text else ())
    if name in READ_TOOLS or name in EDITOR_TOOLS:
        return Touches(paths, reads=paths)
    # An unknown tool's `path` may be a URL's or a key's, so it counts only if it is on disk.
    return Touches(filter(_exists, paths))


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
    return _usable(map(os.path.normpath, found))


def from_file_url(url: str) -> str:
    from urllib.parse import unquote, urlsplit

    path = unquote(urlsplit(url).path, errors="surrogateescape")
    return path.removeprefix("/") if os.name == "nt" else path


def _in_shell(text: str, directory: str, directory_is_final: bool) -> Touches:
    from . import programs, shell

    script = shell.parse(text, shell.starting_directory(text, directory) if directory_is_final else directory)
    paths: list[str] = []
    writes: list[str] = []
    reads: list[str] = []
    for command in script.commands:
        # A bare program name is looked up on PATH: `test` is not the folder of that name.
        words = command.words[0 if command.words and "/" in command.words[0] else 1 :]
        named = [path for word in words for path in _first_existing(command.directory, *_readings(word))]
        paths += named
        paths += filter(_exists, command.inputs + command.outputs)
        reads += programs.printed_by(command, named + command.inputs)
        patched = [shell.joined(command.directory, path) for path in _patched_by(command)]
        paths += patched
        writes += patched
    writers = [(command, True) for command in script.commands]
    if any(command.program in ("find", "for", "read") or command.placeholder is not None for command, _ in writers):
        from .indirect import spelt_out

        writers += spelt_out(script.commands)
    alters: list[str] = []
    for command, is_whole in writers:
        writes += command.outputs
        written = [shell.joined(command.directory, path) for path in programs.written_by(command) if path]
        (writes if is_whole and command.program not in programs.SPARING_PROGRAMS else alters).extend(written)
    # `ls` or `npm test` names no path, yet works on the directory that it runs in.
    paths += filter(os.path.isdir, dict.fromkeys(command.directory for command in script.commands))
    commands = [command.words for command in script.commands if command.words]
    return Touches(paths, writes, commands, script.truncated, reads, alters)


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
    whole = os.path.join(directory, path)
    return whole if len(whole) <= MAX_PATH else os.path.normpath(whole)[: MAX_PATH + 1]


def _exists(path: str) -> bool:
    return os.path.lexists(os.path.normpath(path)) or (".." in path and os.path.lexists(path))


def _first_existing(directory: str, *candidates: str) -> list[str]:
    for candidate in dict.fromkeys(candidates):
        if candidate and _exists(path := _absolute(directory, candidate)):
            return [path]
    return []


def _both_meanings(paths: Iterable[str]) -> list[str]:
    """To a tool that tidies paths `link/..` is the link's folder; to the system it is above the link's target."""
    meanings = []
    for path in _usable(paths):
        meanings.append(tidy := os.path.normpath(path))
        if ".." in path and os.path.realpath(path) != os.path.realpath(tidy):
            meanings.append(path)
    return _usable(meanings)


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
