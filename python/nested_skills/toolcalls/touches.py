"""What counts as a touch, for every host: from a tool call or a message to the paths that it names.

A hook imports this on every tool call, so it imports next to nothing.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping

from ..base.mount import NO_MOUNT, Mount
from . import paths as disk
from . import tools
from .paths import absolute, both_meanings, usable
from .tools import COMMAND_KEYS, FILTER_KEYS, PATCH_KEYS, PATH_KEYS, WORKING_DIRECTORY_KEYS, texts, tool_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .shell import Command


class Touches:
    """What one tool call names. Paths are absolute, in order and without repeats; links are not resolved."""

    def __init__(
        self,
        paths: Iterable[str] = (),
        *,
        reads: Iterable[str] = (),
        writes: Iterable[str] = (),
        removes: Iterable[str] = (),
        given: Iterable[str] = (),
        kind: str | None = None,
    ) -> None:
        self.tool = ""
        self.arguments: dict[str, object] = {}
        self.kind = kind
        """The kind of tool; "message" for a user's message, and `None` for a tool that is not known."""
        self.paths = usable(map(os.path.normpath, paths))
        self.reads = both_meanings(reads)
        """The files whose text the call is out to show, unlike those that a listing or a wide search passes over."""
        self.writes = both_meanings(writes)
        """The files and directories that a known writer would create, change or remove."""
        self.removes = both_meanings(removes)
        """The paths that lose the skills below them, as a directory does that is removed or moved."""
        self.given = both_meanings(given)
        """The paths that are handed to a program or a tool that is not known."""
        self.commands: list[Command] = []
        """The simple commands that run a program that is not known."""
        self.our_commands: list[tuple[str, list[str]]] = []
        """For each call of `nested-skills` itself, its directory and its arguments."""
        self.may_change_more = False
        """The call may change files that it does not name. What git does by itself does not count."""
        self.truncated = False
        """The command was too large to read to its end, so it may do more than is listed."""

    def __repr__(self) -> str:
        return f"Touches({vars(self)})"


def in_tool_call(
    tool: object,
    arguments: object,
    cwd: str,
    declared: Mapping[str, str] | None = None,
    mount: Mount = NO_MOUNT,
    shell_mount: Mount = NO_MOUNT,
    shell: str | None = None,
) -> Touches:
    """What a call touches on this disk. `tool` and `arguments` come from a model, and may be anything.

    `declared` has the kinds of the caller's own tools. A shell may see the root elsewhere than the file tools do.
    `shell` names the program that runs commands, if the host has said.
    """
    name, given = tool if isinstance(tool, str) else "", _as_mapping(arguments)
    own_kind = (declared or {}).get(name)
    kind = own_kind or _kind_of(tool_name(name), given)
    readable = _with_known_key(given, own_kind) if own_kind else given
    cwd = os.path.abspath(cwd)
    if kind == "shell":
        from .commands import in_command_line

        directory = next((absolute(cwd, path, shell_mount) for path in texts(readable, WORKING_DIRECTORY_KEYS)), cwd)
        # A shell that sees the root at a POSIX path is in a sandbox, whatever system we run on.
        shell = shell or ("sh" if shell_mount.is_set else None)
        call = in_command_line(*_command_line(name, readable, shell), os.path.normpath(directory), shell_mount)
    else:
        call = _in_file_tool(tool_name(name), kind, readable, cwd, mount)
    call.tool, call.kind, call.arguments = name, "write" if kind == "remove" else kind, given
    return call


def _kind_of(name: str, given: dict[str, object]) -> str | None:
    kind = tools.KNOWN_TOOLS.get(name)
    if kind == "editor":
        return "read" if given.get("command") == "view" else "write"
    if kind == "write" and any("*** Begin Patch" in text for text in texts(given, PATCH_KEYS)):
        return "patch"
    # `code` is no command line. The tools that it calls are checked one by one.
    return None if kind == "shell" and "code" in given and not given.keys() & COMMAND_KEYS else kind


def _as_mapping(arguments: object) -> dict[str, object]:
    """The arguments by name. Model APIs give them as JSON text, and a free-form tool is given bare text."""
    if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
        import json

        try:
            return dict(json.loads(arguments))
        except (RecursionError, ValueError):
            pass  # A shell command can start with a brace too.
    return dict(arguments) if isinstance(arguments, Mapping) else {"command": arguments}


def _with_known_key(given: dict[str, object], kind: str) -> dict[str, object]:
    """A declared tool's arguments, under a key that we read. If none has such a key, the first text is given one."""
    keys = {"shell": COMMAND_KEYS, "patch": PATCH_KEYS}.get(kind, PATH_KEYS)
    first = next((value for value in given.values() if isinstance(value, str | list)), None)
    return given if given.keys() & keys else given | {keys[0]: first}


def _in_file_tool(name: str, kind: str | None, given: dict[str, object], cwd: str, mount: Mount) -> Touches:
    def on_disk(written: Iterable[str]) -> list[str]:
        return [absolute(cwd, from_file_url(each) if each.startswith("file:///") else each, mount) for each in written]

    paths = on_disk(texts(given, PATH_KEYS))
    if kind == "patch":
        from .edits import patched_files

        paths += on_disk(path for patch in texts(given, PATCH_KEYS) for path in patched_files(patch))
    if kind in ("patch", "write", "remove"):
        sources = texts(given, (key for key in PATH_KEYS if key not in tools.DESTINATION_KEYS))
        return Touches(paths, writes=paths, removes=on_disk(sources) if kind == "remove" else ())
    if kind == "search":
        bases = paths or [cwd]
        patterns = texts(given, (*FILTER_KEYS, "pattern") if name in tools.GLOB_TOOLS else FILTER_KEYS)
        named = [absolute(bases[0], start, mount) for start in map(_literal_start, patterns) if start] + bases
        shows_text = name in tools.TEXT_SEARCHES or name not in tools.KNOWN_TOOLS
        return Touches(
            named, reads=(path for path in named if shows_text and (mount.may_hold(path) or os.path.isfile(path)))
        )
    if kind == "read":
        return Touches(paths, reads=paths)
    is_harmless = not name or name in tools.HARMLESS_TOOLS or name == "execute"
    # An unknown tool's `path` may be a URL's or a key's, so it is a touch only if it is on disk.
    call = Touches(
        (path for path in paths if mount.may_hold(path) or disk.exists(path)), given=() if is_harmless else paths
    )
    call.may_change_more = not is_harmless
    return call


def starting_directory(tool: object, arguments: object, final: str) -> str:
    """Where a call started, given the directory that it left the shell in."""
    if tools.KNOWN_TOOLS.get(tool_name(tool)) != "shell":
        return final
    from . import shell

    return shell.starting_directory(*_command_line(tool, _as_mapping(arguments)), os.path.normpath(final))


def in_message(text: str, cwd: str, mount: Mount = NO_MOUNT, files: Iterable[str] = ()) -> Touches:
    """What a message names. Its `reads` are what the user attached on purpose: `files`, and each `@path`."""
    from .mentions import attached_paths, typed_paths

    attached = [*files, *attached_paths(text, cwd, mount)]
    return Touches([*attached, *typed_paths(text, cwd, mount)], reads=attached, kind="message")


def from_file_url(url: str) -> str:
    from urllib.parse import unquote, urlsplit

    path = unquote(urlsplit(url).path, errors="surrogateescape")
    return path.removeprefix("/") if os.name == "nt" else path


def _command_line(tool: object, given: dict[str, object], shell: str | None = None) -> tuple[str, str]:
    """The text of a call, and its dialect."""
    words = given.get("command", given.get("cmd"))
    if isinstance(words, list):
        import shlex

        return shlex.join(word for word in words if isinstance(word, str)), "posix"
    return "\n".join(texts(given, COMMAND_KEYS)), _dialect(tool_name(tool), shell)


def _dialect(tool: str, shell: str | None) -> str:
    """If the host has not named its shell, one on Windows that does not call itself bash is PowerShell."""
    from .shell.wrappers import SHELLS

    if tool in ("powershell", "pwsh"):
        return "powershell"
    if shell:
        return SHELLS.get(shell.lower().removesuffix(".exe"), "posix")
    return "powershell" if disk.ON_WINDOWS and tool not in ("bash", "monitor") else "posix"


def _literal_start(pattern: str) -> str:
    """The levels of a glob pattern before its first wildcard. A backslash that quotes no bracket is a separator."""
    pattern = re.sub(r"\\(?![\[\]{}()])", "/", pattern) if "\\" in pattern else pattern
    wildcard = re.search(r"[*?\[{]|^!", pattern)
    return pattern[: pattern.rfind("/", 0, wildcard.start()) + 1] if wildcard else pattern
