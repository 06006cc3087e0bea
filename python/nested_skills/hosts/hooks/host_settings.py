"""Reading a host's own settings files. Each is read at most once, and only when something is asked of it."""

from __future__ import annotations

import json
import os

from ... import _core
from ...errors import SkillFileError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any, TypeVar

    T = TypeVar("T")


class HostSettings:
    """Some settings files, the strongest first. One that is missing or damaged says nothing, as it does to the host."""

    def __init__(self, files: Iterable[str]) -> None:
        self._files = list(dict.fromkeys(files))
        self._parsed: dict[str, object] = {}

    def each(self, key: str, kind: type[T]) -> Iterator[tuple[str, T]]:
        """Each file that gives the dotted `key` a value of this kind, with the value, strongest first."""
        for file in self._files:
            if file not in self._parsed:
                self._parsed[file] = _parsed(file)
            value: Any = self._parsed[file]
            for part in key.split("."):
                value = value.get(part) if isinstance(value, dict) else None
            if isinstance(value, kind):
                yield file, value

    def where(self, key: str, flag: bool) -> str | None:
        """The key and its file, for a message, if the strongest file that has this switch sets it to `flag`."""
        file, value = next(self.each(key, bool), ("", None))
        return f"{key} in {file}" if value is flag else None

    def listed(self, key: str) -> dict[str, str]:
        """The strings in any file's list at `key`, each with the key and its file."""
        lists = self.each(key, list)
        return {item: f"{key} in {file}" for file, items in lists for item in items if isinstance(item, str)}


def _parsed(file: str) -> object:
    if not os.path.isfile(file):
        return None
    try:
        text = _core.read_text(file)
        if file.endswith(".toml"):
            return _core.parse_toml(text)
        if "/*" in text or "//" in text.replace("://", ""):
            from ...policy.host_entries import plain_json

            text = plain_json(text)
        return json.loads(text)
    except (OSError, RecursionError, SkillFileError, ValueError):
        return None
