"""What counts as a touch, for every host: from a tool call or a prompt to the paths that it names.

A hook imports this on every tool call, so it imports next to nothing.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping

from ..base.mount import NO_MOUNT, Mount
from . import tools
from .tools import COMMAND_KEYS, FILTER_KEYS, PATCH_KEYS, PATH_KEYS, WORKING_DIRECTORY_KEYS, tool_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .shell import Command

MAX_PATH = 4096


class Touches:
    """What one tool call names. Paths are absolute, in order and without repeats; links are not resolved."""

    __slots__ = ("alters", "arguments", "commands", "kind", "paths", "reads", "tool", "truncated", "writes")

    def __init__(
        self,
        paths: Iterable[str] = (),
        writes: Iterable[str] = (),
        commands: Iterable[list[str]] = (),
        truncated: bool = False,
        reads: Iterable[str] = (),
        alters: Iterable[str] = (),
        kind: str | None = None,
    ) -> None:
        self.tool = ""
        self.arguments: dict[str, object] = {}
        #: The kind of tool; "message" for a user's message, and `None` for a tool that is not known.
        self.kind = kind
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


def in_tool_call(
    tool: object,
    arguments: object,
    cwd: str,
    declared: Mapping[str, str] | None = None,
    mount: Mount = NO_MOUNT,
    shell_mount: Mount = NO_MOUNT,
) -> Touches:
    """What a call touches on this disk. `tool` and `arguments` come from a model, and may be anything.

    `declared` has the kinds of the caller's own tools. A shell may see the root elsewhere than the file tools do.
    """
    name, given = tool if isinstance(tool, str) else "", _as_mapping(arguments)
    kind = (declared or {}).get(name) or tools.KNOWN_TOOLS.get(tool_name(name))
    if kind == "editor":
        kind = "read" if given.get("command") == "view" else "write"
    usable = _with_known_key(given, kind) if name in (declared or {}) else given
    cwd = os.path.abspath(cwd)
    if kind == "shell":
        directory = next((_absolute(cwd, path, shell_mount) for path in _texts(usable, WORKING_DIRECTORY_KEYS)), cwd)
        call = _in_shell(_command_line(usable), os.path.normpath(directory), shell_mount)
    else:
        call = _in_file_tool(tool_name(name), kind, usable, cwd, mount)
    call.tool, call.kind, call.arguments = name, kind, given
    return call


def _as_mapping(arguments: object) -> dict[str, object]:
    """Model APIs give arguments as JSON text, and a free-form tool is given bare text."""
    if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
        import json

        try:
            return dict(json.loads(arguments))
        except (RecursionError, ValueError):
            pass  # A shell command can start with a brace too.
    return dict(arguments) if isinstance(arguments, Mapping) else {"command": arguments}


def _with_known_key(given: dict[str, object], kind: str | None) -> dict[str, object]:
    """A declared tool may call its argument anything. If no name is one that we know, the first text is taken."""
    keys = {"shell": COMMAND_KEYS, "patch": PATCH_KEYS}.get(kind or "", PATH_KEYS)
    first = next((value for value in given.values() if isinstance(value, str | list)), None)
    return given if given.keys() & keys else given | {keys[0]: first}


def _in_file_tool(name: str, kind: str | None, given: dict[str, object], cwd: str, mount: Mount) -> Touches:
    paths = [_absolute(cwd, path, mount) for path in _texts(given, PATH_KEYS)]
    if kind == "patch":
        paths += [_absolute(cwd, path, mount) for patch in _texts(given, PATCH_KEYS) for path in _patched_files(patch)]
    if kind in ("patch", "write"):
        return Touches(paths, paths)
    if kind == "search":
        bases = paths or [cwd]
        patterns = _texts(given, (*FILTER_KEYS, "pattern") if name in tools.GLOB_TOOLS else FILTER_KEYS)
        named = [_absolute(bases[0], start, mount) for start in map(_literal_start, patterns) if start] + bases
        shows_text = name in tools.TEXT_SEARCHES or name not in tools.KNOWN_TOOLS
        return Touches(named, reads=filter(os.path.isfile, named) if shows_text else ())
    if kind == "read":
        return Touches(paths, reads=paths)
    # An unknown tool's `path` may be a URL's or a key's, so it counts only if it is on disk.
    return Touches(filter(_exists, paths))


def starting_directory(tool: object, arguments: object, final: str) -> str:
    """Where a call started, given the directory that it left the shell in."""
    if tools.KNOWN_TOOLS.get(tool_name(tool)) != "shell":
        return final
    from . import shell

    return shell.starting_directory(_command_line(_as_mapping(arguments)), final)


def in_message(text: str, cwd: str, mount: Mount = NO_MOUNT, files: Iterable[str] = ()) -> Touches:
    """What a message names. Its `reads` are what the user attached on purpose: `files`, and each `@path`."""
    from .mentions import attached_paths, typed_paths

    attached = [*files, *attached_paths(text, cwd, mount)]
    return Touches([*attached, *typed_paths(text, cwd, mount)], reads=attached, kind="message")


def from_file_url(url: str) -> str:
    from urllib.parse import unquote, urlsplit

    path = unquote(urlsplit(url).path, errors="surrogateescape")
    return path.removeprefix("/") if os.name == "nt" else path


def _in_shell(text: str, directory: str, mount: Mount) -> Touches:
    from . import programs, shell

    script = shell.parse(text, directory, mount)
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
        patched = [shell.joined(command.directory, mount.on_disk(path)) for path in _patched_by(command)]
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


def _absolute(directory: str, path: str, mount: Mount = NO_MOUNT) -> str:
    path = mount.on_disk(path)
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
