"""The tools that models are given, by kind, and the arguments in which they name paths."""

from __future__ import annotations

from collections.abc import Mapping

from ..settings.checks import OneOf

# Names are compared in lower case, without `_`, `-` or a server's prefix.
_NAMES_BY_KIND = {
    "read": "cat notebookread open openfile read readfile readtextfile view viewfile viewimage",
    "write": "appendfile create createdirectory createfile savefile write writefile writetofile "
    "edit editfile multiedit notebookedit replace replaceinfile searchreplace strreplace "
    "delete deletefile deletepath movefile movepath removefile renamefile save",
    # These write, unless their `command` is "view".
    "editor": "strreplacebasededittool strreplaceeditor texteditor",
    "patch": "applydiff applypatch patch",
    "search": "filesearch findfiles glob readmanyfiles searchfiles "
    "grep grepsearch list listdir listdirectory listfiles ls searchfilecontent",
    "shell": "bash exec execcommand execute executecommand localshell runcommand runshell "
    "runshellcommand runterminalcmd shell shellcommand terminal",
}
KNOWN_TOOLS = {name: kind for kind, names in _NAMES_BY_KIND.items() for name in names.split()}
GLOB_TOOLS = {"filesearch", "findfiles", "glob", "readmanyfiles", "searchfiles"}
"""The searches whose `pattern` is a path."""
TEXT_SEARCHES = {"grep", "grepsearch", "readmanyfiles", "searchfilecontent"}
"""The searches that show a file's text."""

PATH_KEYS = (
    *("file_path", "filePath", "filepath", "path", "paths", "file", "files", "filename", "absolute_path"),
    *("notebook_path", "target_file", "dir_path", "directory", "source", "destination"),
    *("source_path", "destination_path"),
)
WORKING_DIRECTORY_KEYS = ("workdir", "dir_path", "cwd", "directory", "working_directory")
COMMAND_KEYS = ("command", "cmd", "commands")
PATCH_KEYS = ("patchText", "patch", "input", "command", "diff")
FILTER_KEYS = ("glob", "include", "include_pattern")


def tool_name(tool: object) -> str:
    name = tool.rpartition("__")[2].rpartition(".")[2] if isinstance(tool, str) else ""
    return name.replace("_", "").replace("-", "").lower()


def declared_tools(tools: Mapping[str, str]) -> dict[str, str]:
    """A caller's own tools and their kinds, checked."""
    if not hasattr(tools, "items"):
        raise TypeError(f'tools must map each name to a kind, as in {{"run_it": "shell"}}, not be {tools!r}')
    kinds = OneOf("read", "write", "search", "patch", "shell")
    return {name: kinds(f"tools.{name}", kind) for name, kind in tools.items()}
