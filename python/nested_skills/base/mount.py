"""Translating between paths on this disk and the paths that a model uses, as in a sandbox."""

from __future__ import annotations

import os
import posixpath

from .._core import Index
from .paths import is_within


class Mount:
    """A `root` that the model knows as `path`. With no `path`, the model uses the paths on disk.

    Unless `is_here`, the root is only a name, and its files are on another machine.
    """

    def __init__(self, root: str = "", path: str | None = None, is_here: bool = True) -> None:
        self._root, self._is_here = root, is_here
        self._path = None if path is None or path == root else posixpath.normpath(path)
        if self._path is not None and not self._path.startswith("/"):
            raise ValueError(f"mount must be an absolute path, such as '/workspace', not {path!r}")

    @classmethod
    def of(cls, index: Index) -> Mount:
        """The mount that an index has by itself. One from files keeps a root such as `/testbed` on Windows too."""
        drive, given = os.path.splitdrive(index._given_root)
        return cls(index.location, None if index.on_disk or drive else given.replace(os.sep, "/"), index.on_disk)

    @property
    def is_set(self) -> bool:
        """Whether the model knows the root by another path than ours."""
        return self._path is not None

    def on_disk(self, path: str) -> str:
        """A model's path as it is on this disk. One that is not below the mount comes back as it is."""
        if self._path is None:
            return path
        written, start = path.replace(os.sep, "/"), posixpath.join(self._path, "")
        # The path stays as it was written if it can, because `..` after a link is not the level above.
        for spelling in (written, posixpath.normpath(written)):
            rest = spelling[len(start) :].lstrip("/")
            if f"{spelling}/".startswith(start) and not f"{posixpath.normpath(rest)}/".startswith("../"):
                return os.path.join(self._root, rest) if rest else self._root
        return path

    def may_hold(self, path: str) -> bool:
        """Whether to take it that `path` exists, because it looks like one below a root that cannot be asked."""
        if self._is_here or not is_within(path := os.path.normpath(path), self._root):
            return False
        rest = path[len(self._root) :]
        return not any(mark in rest for mark in "=:#") and not rest.endswith(tuple(".,;!?)'\"`"))

    def is_directory(self, path: str) -> bool:
        return self.may_hold(path) or os.path.isdir(path)

    def untranslated(self) -> Mount:
        """The same root with no mount, for paths that have been through `on_disk` already."""
        return Mount(self._root, None, self._is_here)

    def shown(self, path: str) -> str:
        """A path on this disk as the model knows it."""
        if self._path is None or not is_within(path, self._root):
            return path
        rest = path[len(self._root) :].lstrip(os.sep).replace(os.sep, "/")
        return posixpath.join(self._path, rest) if rest else self._path

    def in_message(self, message: str) -> str:
        """An error's message with its paths as the model knows them. An `OSError` may have them only in its text."""
        if self._path is None:
            return message
        before, *rest = message.split(os.path.join(self._root, ""))
        return posixpath.join(self._path, "").join([before, *(each.replace(os.sep, "/") for each in rest)])


NO_MOUNT = Mount()
