"""Between the paths that a deepagents model uses and those on disk."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from deepagents.backends import CompositeBackend, FilesystemBackend
from deepagents.backends.protocol import BackendProtocol
from deepagents.backends.utils import validate_path
from langchain_core.messages import ToolCall

_FILE_TOOLS = {"delete", "edit_file", "glob", "grep", "ls", "read_file", "write_file"}


def on_disk(backend: BackendProtocol) -> tuple[str, str]:
    """The backend's directory, and the path by which the model knows it."""
    routes = {"/": backend.default, **backend.routes} if isinstance(backend, CompositeBackend) else {"/": backend}
    for route, routed in routes.items():
        if isinstance(routed, FilesystemBackend) and (routed.virtual_mode or route == "/"):
            return str(routed.cwd), route if routed.virtual_mode else str(routed.cwd)
    raise TypeError(f"{type(backend).__name__} has no directory on this disk; pass the project's root instead")


def with_backends_paths(call: ToolCall) -> dict[str, Any]:
    """A call's arguments, with each path as deepagents' file tools will read it: from `/`, and with no backslash."""
    arguments = dict(call["args"])
    for key in ("file_path", "path") if call["name"] in _FILE_TOOLS else ():
        # If it cannot read the path, deepagents refuses the call too.
        with suppress(KeyError, TypeError, AttributeError, ValueError):
            arguments[key] = validate_path(arguments[key])
    return arguments
