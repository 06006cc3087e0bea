"""Between the paths that a deepagents model uses and those on disk."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from deepagents.backends import CompositeBackend, FilesystemBackend
from deepagents.backends.protocol import BackendProtocol, SandboxBackendProtocol
from deepagents.backends.utils import validate_path
from langchain_core.messages import ToolCall

from ...errors import SourceError

_FILE_TOOLS = {"delete", "edit_file", "glob", "grep", "ls", "read_file", "write_file"}


def is_within(path: str, folder: str) -> bool:
    """For a backend's paths, which have slashes on every system."""
    return posixpath.join(path, "").startswith(posixpath.join(folder, ""))


def routes_of(backend: BackendProtocol) -> dict[str, BackendProtocol]:
    """Each backend by what its paths start with, which has no slash at the end. For the default that is `""`."""
    if not isinstance(backend, CompositeBackend):
        return {"": backend}
    return {"": backend.default} | {route.rstrip("/"): routed for route, routed in backend.routes.items()}


def route_to(path: str, routes: Iterable[str]) -> str:
    return max((route for route in routes if is_within(path, route)), key=len)


def on_disk(backend: BackendProtocol, sources: Sequence[str]) -> tuple[str, str] | None:
    """The project's directory, and the path by which the model knows it. `None` if no directory has all the skills."""
    routes = routes_of(backend)
    for route, routed in routes.items():
        if isinstance(routed, FilesystemBackend) and (routed.virtual_mode or not route):
            # A route that is a folder of skills, or lies beside a sandbox, is only a library for the project.
            is_a_source = route in (source.rstrip("/") for source in sources)
            is_library = route and (is_a_source or isinstance(routes[""], SandboxBackendProtocol))
            if is_library or any(route_to(source, routes) != route for source in sources):
                return None
            return str(routed.cwd), f"{route}/" if routed.virtual_mode else _without_drive(routed.cwd)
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
