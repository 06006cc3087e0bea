"""Reading the skills of a backend whose files are not on this disk: a sandbox, a store or the graph's state."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from threading import Lock
from typing import Any

from deepagents.backends.protocol import BackendProtocol

from ..._core import Index
from ...discovery.view import warn_of_skill_dirs
from ...errors import SourceError
from .backends import is_within
from .listing import READ_BY_DISCOVERY, files_below

_INDEXES_KEPT = 32


class RemoteSkills:
    """Makes indexes of a backend's files. Conversations that have the same files share one."""

    def __init__(self, backend: BackendProtocol, root: str, sources: Sequence[str], options: Mapping[str, Any]) -> None:
        self._backend, self._root, self._options = backend, root, dict(options)
        self._sources = [posixpath.normpath(posixpath.join(root, source)) for source in sources]
        self._inside = [source for source in self._sources if is_within(source, root)]
        self.empty = self._index({}, self._inside)
        self._indexes: dict[int, Index] = {}
        self._lock = Lock()

    def index(self, key: int | None, state: Mapping[str, Any]) -> tuple[int, Index]:
        """The index that had `key`, or else that of the files as they are now. A key is good in one process."""
        with self._lock:
            if key in self._indexes:
                return key, self._keep(key, self._indexes[key])
        files, lacking = self._read(state)
        fresh = hash(frozenset(files.items()))
        if (index := self._indexes.get(fresh)) is None:
            # A source that the backend lacks is left out, or it would be looked for on this disk.
            index = self._index(files, [source for source in self._sources if source not in lacking])
            warn_of_skill_dirs(index, lacking)
        with self._lock:
            # A conversation from another process goes on under its old key until its next message.
            return fresh, self._keep(fresh, index if key is None else self._keep(key, index))

    def _keep(self, key: int, index: Index) -> Index:
        self._indexes.pop(key, None)
        self._indexes[key] = index
        if len(self._indexes) > _INDEXES_KEPT:
            del self._indexes[next(iter(self._indexes))]
        return index

    def _index(self, files: Mapping[str, bytes], sources: Sequence[str]) -> Index:
        options = dict(self._options)
        options["skill_dirs"] = [*map(self._from_root, [*sources, *options.get("skill_dirs", ())])]
        return Index.from_files(files, self._root, **options)

    def _from_root(self, folder: str) -> str:
        """Below the root `/`, an absolute path that the files lack would be looked for on this disk."""
        return (os.fspath(folder).lstrip("/") or ".") if self._root == "/" else folder

    def _read(self, state: Mapping[str, Any]) -> tuple[dict[str, bytes], list[str]]:
        """The files, and the sources outside the root that the backend lacks."""
        options, root = self.empty._options(), self._root
        folders = (posixpath.normpath(posixpath.join(root, each)) for each in options["skill_dirs"])
        inside = [posixpath.relpath(folder, root) for folder in folders if is_within(folder, root)]
        found = files_below(self._backend, root, options["containers"], inside, state)
        if not found and (error := self._backend.ls(root).error):
            raise SourceError(f"the backend cannot list {root} ({error}); pass the project's path in it as mount")
        paths = list(filter(self._is_in_container, found))
        outside = {
            each: files_below(self._backend, each, (), ["."], state)
            for each in self._sources
            if each not in self._inside
        }
        paths += (path for files in outside.values() for path in files)
        if ignore_files := [path for path in found if path.endswith("/.gitignore")]:
            above = {path[:at] for path in paths for at, mark in enumerate(path) if mark == "/"}
            paths += (path for path in ignore_files if path.rpartition("/")[0] in above)
        # Of a bundled file only the name is needed.
        files = dict.fromkeys(paths, b"")
        files.update(self._download([path for path in files if path.rpartition("/")[2] in READ_BY_DISCOVERY]))
        return files, [source for source, paths in outside.items() if not paths]

    def _is_in_container(self, path: str) -> bool:
        return (
            self._root in self._inside
            or self.empty._container_around(path.removeprefix(self._root).lstrip("/")) is not None
        )

    def _download(self, paths: list[str]) -> Iterator[tuple[str, bytes]]:
        """A file that cannot be had is empty, so that it is a diagnostic and costs no other skill."""
        for path, response in zip(paths, self._backend.download_files(paths) if paths else (), strict=True):
            yield path, response.content or b""
