"""Between the paths that a deepagents model uses and those on disk."""

from __future__ import annotations

import os
import posixpath
from contextlib import suppress
from typing import Any

from deepagents.backends import CompositeBackend, FilesystemBackend
from deepagents.backends.protocol import BackendProtocol
from deepagents.backends.utils import validate_path

from ...base.printable import one_line
from ...text.escaping import without_tags, xml
from ...toolcalls.touches import Touches, in_tool_call

_FILE_TOOLS = {"delete", "edit_file", "glob", "grep", "ls", "read_file", "write_file"}


def on_disk(backend: BackendProtocol) -> tuple[str, str]:
    """The backend's directory, and the path by which the model knows it."""
    routes = {"/": backend.default, **backend.routes} if isinstance(backend, CompositeBackend) else {"/": backend}
    for route, routed in routes.items():
        if isinstance(routed, FilesystemBackend) and (routed.virtual_mode or route == "/"):
            return str(routed.cwd), route if routed.virtual_mode else str(routed.cwd)
    raise TypeError(f"{type(backend).__name__} has no directory on this disk; pass the project's root instead")


class Mount:
    """A `root` that the model knows as `path`."""

    def __init__(self, root: str, path: str) -> None:
        self._root = root
        self._path = path

    def touches(self, tool: str, arguments: dict[str, Any]) -> Touches:
        is_virtual = self._path != self._root
        if tool in _FILE_TOOLS:
            arguments = dict(arguments)
            for key in ("file_path", "path"):
                # deepagents refuses the call too.
                with suppress(KeyError, TypeError, AttributeError, ValueError):
                    path = validate_path(arguments[key])
                    arguments[key] = "/" + posixpath.relpath(path, self._path) if is_virtual else path
        return in_tool_call(tool, arguments, self._root, virtual_paths=is_virtual)

    def shown(self, text: str) -> str:
        """Our text, with the skills' files where the model's tools will find them."""
        root, path = os.path.join(self._root, ""), posixpath.join(self._path, "")
        text = text.replace(f"<location>{xml(root)}", f"<location>{xml(path)}")
        for label in ("\n<file>", "\nBase directory for this skill: "):
            text = text.replace(label + without_tags(one_line(root)), label + without_tags(path))
        return text
