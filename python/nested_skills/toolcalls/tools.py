"""The tools that models are given, by kind, and the arguments in which they name paths."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from ..settings.checks import OneOf

# Names are compared in lower case, without `_`, `-` or a server's prefix.
_NAMES_BY_KIND = {
    "read": "cat notebookread open openfile read readfile readmediafile readmultiplefiles readtextfile view viewfile "
    "viewimage",
    "write": "appendfile copyfile copypath create createdirectory createfile edit editblock editfile editfiles "
    "editnotebookfile fswrite inserteditintofile multiedit multireplacestringinfile notebookedit replace replaceinfile "
    "replacestringinfile save savefile searchreplace strreplace write writefile writetofile",
    # These write, and take a directory away with all that it holds.
    "remove": "delete deletedirectory deletefile deletepath movefile movepath removefile renamefile",
    # These write, unless their `command` is "view".
    "editor": "strreplacebasededittool strreplaceeditor texteditor",
    "patch": "applydiff applypatch patch",
    "search": "directorytree filesearch findfiles getfileinfo glob grep grepsearch list listdir listdirectory "
    "listdirectorywithsizes listfiles ls readmanyfiles rg searchfilecontent searchfiles",
    "shell": "bash exec execcommand execute executecommand localshell monitor powershell pwsh runcommand "
    "runinterminal runshell runshellcommand runterminalcmd shell shellcommand startprocess terminal",
}
KNOWN_TOOLS = {name: kind for kind, names in _NAMES_BY_KIND.items() for name in names.split()}
GLOB_TOOLS = {"filesearch", "findfiles", "glob", "readmanyfiles", "searchfiles"}
"""The searches whose `pattern` is a path."""
TEXT_SEARCHES = {"grep", "grepsearch", "readmanyfiles", "rg", "searchfilecontent"}
"""The searches that show a file's text."""
HARMLESS_TOOLS = {
    *("activateskill", "agent", "askuser", "askuserquestion", "enterplanmode", "exitplanmode", "geterrors"),
    *("invokeagent", "loadskill", "lsp", "question", "searchskills", "skill", "skillsforpaths", "spawnagent"),
    *("subagent", "task", "todowrite", "toolsearch", "updateplan", "waitagent", "webfetch", "websearch", "writetodos"),
}
"""Tools of no kind that change no file themselves. A subagent's calls are checked one by one."""

DESTINATION_KEYS = ("destination", "destination_path")
PATH_KEYS = (
    *("file_path", "filePath", "filepath", "path", "paths", "file", "files", "filePaths", "filename", "absolute_path"),
    *("notebook_path", "target_file", "dir_path", "dirPath", "directory", "source", "source_path", *DESTINATION_KEYS),
    *("edits", "replacements"),
)
WORKING_DIRECTORY_KEYS = ("workdir", "dir_path", "cwd", "directory", "working_directory")
COMMAND_KEYS = ("command", "cmd", "commands")
PATCH_KEYS = ("patchText", "patch", "input", "command", "diff")
FILTER_KEYS = ("glob", "include", "include_pattern", "includePattern")


def tool_name(tool: object) -> str:
    """A tool's name as the tables have it: in lower case, with no separators and no MCP server's name.

    The server comes first in `mcp__fs__write_file`, `fs_write_file`, `fs-write_file` and `MCP:write_file`.
    """
    name = tool[-200:].lower() if isinstance(tool, str) else ""
    is_from_server = name.startswith("mcp_") and "__" not in name
    for separator in ("__", ".", ":", "/"):
        name = name.rpartition(separator)[2]
    words = name.replace("-", "_").split("_")
    # One word is too little to go by, as in `todo_write`, unless the rest is known to name a server.
    endings = ("".join(words[start:]) for start in range(len(words) if is_from_server else len(words) - 1))
    return next((ending for ending in endings if ending in KNOWN_TOOLS or ending in HARMLESS_TOOLS), "".join(words))


def texts(arguments: Mapping[str, object], keys: Iterable[str]) -> Iterator[str]:
    """The text at each key: by itself, in a list, or at the same keys of the objects in a list."""
    keys = tuple(keys)
    for key in keys:
        value = arguments.get(key)
        for item in value if isinstance(value, list) else [value]:
            inner = map(item.get, keys) if isinstance(item, dict) else [item]
            yield from (text for text in inner if isinstance(text, str) and text)


def declared_tools(tools: Mapping[str, str]) -> dict[str, str]:
    """A caller's own tools and their kinds, checked."""
    if not hasattr(tools, "items"):
        raise TypeError(f'tools must map each name to a kind, as in {{"run_it": "shell"}}, not be {tools!r}')
    kinds = OneOf("read", "write", "search", "patch", "shell")
    return {name: kinds(f"tools.{name}", kind) for name, kind in tools.items()}
