"""The lists of plugins in opencode's configuration files."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator

from .._core import wildcard_matches
from ..errors import SkillError
from ..hosts.opencode.native import config_folder
from .git_files import is_tracked
from .jsonc import JsonFile

_NAMES = ("opencode.json", "opencode.jsonc")
# Both versions read `plugin`, and opencode 2 reads `plugins` too.
_KEYS = ("plugin", "plugins")


class PluginLists:
    """The plugin lists of the project at `root`, or the user's own. Our entry is the one that leads to `plugin`."""

    def __init__(self, root: str | None, plugin: str) -> None:
        self._root, self._plugin = root, plugin
        if root is None:
            self._paths = [os.path.join(config_folder(), name) for name in (*_NAMES, "config.json")]
        else:
            owners = (os.path.abspath(root), os.path.dirname(plugin))
            self._paths = [os.path.join(owner, name) for owner in owners for name in _NAMES]
        # Beside a .json file, the .jsonc one is the better to add to.
        existing = sorted(filter(os.path.exists, self._paths), key=lambda p: (p.count(os.sep), not p.endswith("c")))
        self._files = list(map(JsonFile, existing))
        if root is None:
            # A project's lists are joined, but one global list replaces the others.
            self._files = [file for file in self._files if "plugin" in file.value][:1] or self._files

    def specs(self) -> list[tuple[str, str]]:
        """What each entry names, after the path of its file."""
        return [(file.path, spec) for file in self._files for _, _, spec in _entries(file)]

    def has_entry(self) -> bool:
        return any(map(self._ours, self._files))

    def file_for_entry(self, shared: bool) -> JsonFile:
        """The file that has our entry, or else the best one for it. A personal entry goes in none that git tracks."""
        if listing := next(filter(self._ours, self._files), None):
            return listing
        paths = [*(file.path for file in self._files), *self._paths]
        if self._root is None:
            return JsonFile(paths[0])
        if shared:
            return JsonFile(next(filter(is_tracked, paths), paths[0]))
        # A second file beside a tracked one would be easy to mistake for it, so `.opencode/` is tried first.
        taken = {os.path.dirname(path) for path in paths if is_tracked(path)}
        free = sorted((path for path in paths if not is_tracked(path)), key=lambda p: os.path.dirname(p) in taken)
        if not free:
            raise SkillError("git tracks every file that opencode reads its settings from. Add --shared or --global.")
        return JsonFile(free[0])

    def holds_only_entry(self, file: JsonFile) -> bool:
        """Whether an untracked file has only our entry, apart from the `$schema` that opencode adds by itself."""
        is_bare = file.value.keys() <= {"$schema", "plugin"} and len(self._ours(file)) == len(list(_entries(file)))
        return is_bare and not (self._root and is_tracked(file.path))

    def add_entry(self, shared: bool) -> JsonFile:
        """Adds our entry if it is missing, and returns its file, which is yet to be saved."""
        file = self.file_for_entry(shared)
        if not self._ours(file):
            relative = os.path.relpath(self._plugin, os.path.dirname(file.path))
            file.append(["plugin"], "./" + relative.replace(os.sep, "/"))
        return file

    def remove_entries(self) -> list[str]:
        lines = []
        for file in self._files:
            for key, at in reversed(self._ours(file)):
                lines.append(f"Removed {json.dumps(file.value[key][at])} from {file.path}.")
                file.remove([key, at])
            file.save()
        return lines

    def turned_off_in(self) -> str | None:
        """The file whose later entry, such as `-*`, removes our plugin in opencode 2, if there is one."""
        for file in self._files:
            later = list(_entries(file))
            if ours := self._ours(file):
                later = later[[entry[:2] for entry in later].index(ours[-1]) :]
                if any(spec[:1] == "-" and wildcard_matches(spec[1:], "nested-skills.copy") for *_, spec in later):
                    return file.path
        return None

    def _ours(self, file: JsonFile) -> list[tuple[str, int]]:
        def target(spec: str) -> str:
            return os.path.normpath(os.path.join(os.path.dirname(file.path), spec.removeprefix("file://")))

        return [(key, at) for key, at, spec in _entries(file) if target(spec) == os.path.normpath(self._plugin)]


def _entries(file: JsonFile) -> Iterator[tuple[str, int, str]]:
    """Each entry's key, position and name. An entry is a string, a string with options, or an object with `package`."""
    for key in _KEYS:
        entries = file.value.get(key)
        for at, entry in enumerate(entries if isinstance(entries, list) else ()):
            spec = entry.get("package") if isinstance(entry, dict) else entry
            yield key, at, str(spec[0] if spec and isinstance(spec, list) else spec)
