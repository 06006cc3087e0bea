"""Reading the skills of a backend whose files are not on this disk: a sandbox, a store or the graph's state."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from threading import Lock
from typing import Any

from deepagents.backends.protocol import BackendProtocol

from ..._core import Index
from ...errors import SourceError

# A pattern with no slash is the only kind that reaches into hidden directories at any depth.
_WHAT_DISCOVERY_READS = "{SKILL.md,skill.md,Skill.md,SKILL.MD,openai.yaml,.gitignore}"
_NEVER_SCOPES = ("node_modules", ".git", ".venv")
_INDEXES_KEPT = 32


class RemoteSkills:
    """Makes indexes of a backend's files. Conversations that have the same files share one."""

    def __init__(self, backend: BackendProtocol, root: str, sources: Sequence[str], options: Mapping[str, Any]) -> None:
        self._backend, self._root, self._options = backend, root, dict(options)
        self._sources = [posixpath.normpath(posixpath.join(root, source)) for source in sources]
        self._inside = [source for source in self._sources if _is_within(source, root)]
        self.empty = self._index({}, self._inside)
        self._indexes: dict[int, Index] = {}
        self._lock = Lock()

    def index(self, key: int | None) -> tuple[int, Index]:
        """The index that had `key`, or else that of the files as they are now. A key is good in one process."""
        with self._lock:
            if key in self._indexes:
                return key, self._keep(key, self._indexes[key])
        files, sources = self._read()
        fresh = hash(frozenset(files.items()))
        index = self._indexes.get(fresh) or self._index(files, sources)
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
        options["skill_dirs"] = [*sources, *options.get("skill_dirs", ())]
        return Index.from_files(files, self._root, **options)

    def _read(self) -> tuple[dict[str, bytes], list[str]]:
        """The files, and the sources that the backend has. Any other source would be looked for on this disk."""
        found = list(self._find(self._root))
        wanted = [path for path in found if self._is_in_container(path)]
        # Of a bundled file only the name is needed.
        bundled = self._glob(self._all_in_containers(), self._root)[0] if wanted else []
        outside = {source: list(self._find(source)) for source in self._sources if source not in self._inside}
        for source, paths in outside.items():
            wanted += paths
            bundled += self._glob("*", source)[0] if paths else []
        if ignore_files := [path for path in found if path.endswith("/.gitignore")]:
            holders = {path.rpartition("/")[0] for path in wanted}
            above = {holder[:at] for holder in holders for at, mark in enumerate(holder) if mark == "/"}
            wanted += (path for path in ignore_files if path.rpartition("/")[0] in above)
        files = dict.fromkeys(bundled, b"") | dict(self._download(dict.fromkeys(wanted)))
        return files, [source for source in self._sources if outside.get(source, True)]

    def _is_in_container(self, path: str) -> bool:
        return self.empty._container_around(path.removeprefix(self._root).lstrip("/")) is not None

    def _all_in_containers(self) -> str:
        options = self.empty._options()
        folders = (posixpath.normpath(posixpath.join(self._root, each)) for each in options["skill_dirs"])
        inside = [posixpath.relpath(folder, self._root) for folder in folders if _is_within(folder, self._root)]
        return f"{{{','.join([*(f'**/{each}' for each in options['containers']), *inside, '.agents/skills'])}}}/**"

    def _find(self, directory: str) -> Iterator[str]:
        """A sandbox cuts a long search short, so that is made again for each subdirectory."""
        paths, is_whole = self._glob(_WHAT_DISCOVERY_READS, directory)
        if is_whole:
            yield from paths
            return
        for entry in self._backend.ls(directory).entries or ():
            name = posixpath.basename(entry["path"].rstrip("/"))
            if entry.get("is_dir") and name not in _NEVER_SCOPES:
                yield from self._find(posixpath.join(directory, name))
            elif name in _WHAT_DISCOVERY_READS.strip("{}").split(","):
                yield posixpath.join(directory, name)

    def _glob(self, pattern: str, directory: str) -> tuple[list[str], bool]:
        result = self._backend.glob(pattern, directory)
        if result.error and (directory == self._root or "not_found" not in result.error):
            raise SourceError(f"the backend could not search {directory} for skills: {result.error}")
        is_cut = result.truncated and result.truncation_reason != "unreadable"
        return [match["path"] for match in result.matches or ()], not is_cut

    def _download(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """A file that cannot be had is empty, so that it is a diagnostic and costs no other skill."""
        paths = list(paths)
        for path, response in zip(paths, self._backend.download_files(paths) if paths else (), strict=True):
            yield path, response.content or b""


def _is_within(path: str, folder: str) -> bool:
    return posixpath.join(path, "").startswith(posixpath.join(folder, ""))
