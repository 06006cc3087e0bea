"""Between the paths that a deepagents model uses and those on disk."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from deepagents.backends import CompositeBackend, FilesystemBackend
from deepagents.backends.protocol import BackendProtocol, SandboxBackendProtocol
from deepagents.backends.utils import validate_path
from langchain_core.messages import ToolCall

from ...errors import SourceError

_FILE_TOOLS = {"delete", "edit_file", "glob", "grep", "ls", "read_file", "write_file"}


def on_disk(backend: BackendProtocol, sources: Sequence[str]) -> tuple[str, str] | None:
    """The backend's directory, and the path by which the model knows it. `None` if no directory has all the skills."""
    routes = {"/": backend.default, **backend.routes} if isinstance(backend, CompositeBackend) else {"/": backend}

    def route_of(path: str) -> str:
        return max((route for route in routes if f"{path}/".startswith(route)), key=len, default="/")

    for route, routed in routes.items():
        if isinstance(routed, FilesystemBackend) and (routed.virtual_mode or route == "/"):
            is_whole = all(route_of(source) == route for source in sources)
            return (str(routed.cwd), route if routed.virtual_mode else _without_drive(routed.cwd)) if is_whole else None
    return None


def working_directory(backend: BackendProtocol) -> str:
    """Where the model's relative paths start."""
    default = backend.default if isinstance(backend, CompositeBackend) else backend
    if isinstance(default, FilesystemBackend):
        return "/" if default.virtual_mode else _without_drive(default.cwd)
    if not isinstance(default, SandboxBackendProtocol):
        return "/"
    directory = default.execute("pwd").output.strip().rpartition("\n")[2]
    if not directory.startswith("/"):
        raise SourceError(f"the sandbox answered pwd with {directory!r}; pass the project's path in it as mount")
    return directory


def _without_drive(folder: Path) -> str:
    """deepagents refuses a path that starts with a drive letter, and Windows finds the folder without it."""
    return folder.as_posix().removeprefix(folder.drive.replace("\\", "/"))


def with_backends_paths(call: ToolCall) -> dict[str, Any]:
    """A call's arguments, with each path as deepagents' file tools will read it: from `/`, and with no backslash."""
    arguments = dict(call["args"])
    for key in ("file_path", "path") if call["name"] in _FILE_TOOLS else ():
        # If it cannot read the path, deepagents refuses the call too.
        with suppress(KeyError, TypeError, AttributeError, ValueError):
            arguments[key] = validate_path(arguments[key])
    return arguments
