"""Editing a user's JSON file, with or without comments, so that every other byte stays as it was."""

from __future__ import annotations

import json
import os
import re
from typing import TYPE_CHECKING

from ..base.atomic import remove_leftovers, write_atomically
from ..errors import SkillError
from . import empties

if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, TypeAlias

    Keys: TypeAlias = Sequence[str | int]

MAX_BYTES = 4 * 1024 * 1024
_SPACE = " \t\r\n"
_GAP = re.compile(r"(?:[ \t\r\n]++|//[^\r\n]*+|/\*(?s:.*?)\*/)*+")
_DECODER = json.JSONDecoder()


class JsonFileError(SkillError, ValueError):
    """A file is not what an edit needs it to be. It is left as it is."""


class _Node:
    def __init__(self, value: Any, start: int, end: int, children: list[_Node] | None = None) -> None:
        self.value, self.start, self.end = value, start, end
        self.children = children or []
        self.key: str | int = ""
        self.lead = 0
        """Where its key starts; in a list, where it does."""
        self.comma: int | None = None
        """Where the comma after it stands."""


class JsonFile:
    """A JSON object on disk. A missing or blank file is an empty one. Nothing is written before `save`."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._saved = self._read()
        self._newline = "\r\n" if "\r\n" in self._saved else "\n"
        self._parse(self._saved)
        self._was_empty = _is_empty(self._top.value)

    @property
    def value(self) -> dict[str, Any]:
        return dict(self._top.value)

    @property
    def has_byte_order_mark(self) -> bool:
        return self._saved.startswith("\ufeff")

    def append(self, keys: Sequence[str], item: Any) -> None:
        """Add `item` to the list at `keys`, which is made if it is missing."""
        node = self._top
        for depth, key in enumerate(keys):
            if key not in node.value:
                return self.set(keys, [item])
            node = self._node(keys[: depth + 1])
            kind, wanted = (list, "a list") if depth == len(keys) - 1 else (dict, "an object")
            if not isinstance(node.value, kind):
                raise self._error(f"{'.'.join(keys[: depth + 1])} must be {wanted}")
        return self._insert(node, "", item)

    def set(self, keys: Keys, value: Any) -> None:
        """Give `keys` a value. The objects on the way are made if they are missing."""
        for depth, key in enumerate(keys):
            node = self._node(keys[:depth])
            if isinstance(key, str) and not isinstance(node.value, dict):
                raise self._error(f"{'.'.join(map(str, keys[:depth]))} must be an object")
            if isinstance(key, str) and key not in node.value:
                for inner in reversed(keys[depth + 1 :]):
                    value = {inner: value}
                return self._insert(node, f"{json.dumps(key)}: ", value)
        return self.replace(keys, value)

    def replace(self, keys: Keys, value: Any) -> None:
        node = self._node(keys)
        self._parse(self._text[: node.start] + json.dumps(value, ensure_ascii=False) + self._text[node.end :])

    def remove(self, keys: Keys) -> None:
        """Remove the value at `keys`, and each list or object around it that has nothing else, not even a comment."""
        parent, node, text = self._node(keys[:-1]), self._node(keys), self._text
        before = text[: node.lead].rstrip(_SPACE)
        after = text[node.end :]
        if node.comma is not None:
            after = text[node.end : node.comma] + text[node.comma + 1 :]
        elif len(parent.children) > 1 and (comma := parent.children[-2].comma):
            before = before[:comma] + before[comma + 1 :]
        if len(before) == parent.start + 1 and after.lstrip(_SPACE) == text[parent.end - 1 :]:
            if keys[:-1]:
                return self.remove(keys[:-1])
            after = after.lstrip(_SPACE)
        elif not after.startswith(("\r", "\n")) and self._follows_line_comment(parent, node):
            before += self._newline
        return self._parse(before + after)

    def save(self) -> bool:
        """Whether anything had changed. A file with nothing left in it is deleted, unless the user had it so."""
        remove_leftovers(self.path)
        if self._text == self._saved or not (self._saved or self.value):
            return False
        data = self._text.encode(errors="surrogateescape")
        if self._was_empty:
            had = self._saved.encode(errors="surrogateescape") if os.path.exists(self.path) else None
            empties.note_file(self.path, had)
            self._was_empty = False
        if self._text.strip(_SPACE) == "{}":
            empties.remove_file(self.path, data)
        else:
            write_atomically(self.path, data)
        self._saved = self._text
        return True

    def _read(self) -> str:
        if not os.path.exists(self.path):
            return ""
        if not os.path.isfile(self.path) or os.path.getsize(self.path) > MAX_BYTES:
            raise self._error(f"it is not a regular file of at most {MAX_BYTES >> 20} MiB")
        with open(self.path, encoding="utf-8", errors="surrogateescape", newline="") as file:
            return file.read()

    def _parse(self, text: str) -> None:
        start = _skip(text, int(text.startswith("\ufeff")))
        if start == len(text):
            if "/" in text and not text.endswith("\n"):
                text += self._newline  # It may end in a line comment.
            start, text = len(text), f"{text}{{}}{self._newline}"
        try:
            top = _read_node(text, start)
            if (end := _skip(text, top.end)) < len(text):
                raise json.JSONDecodeError("Extra data", text, end)
        except (RecursionError, ValueError) as error:
            raise self._error(f"it is not valid JSON in UTF-8 ({error})") from None
        if not isinstance(top.value, dict):
            raise self._error("it must hold a JSON object")
        self._text, self._top = text, top

    def _error(self, problem: str) -> JsonFileError:
        return JsonFileError(f"{self.path} was left as it is: {problem}. Mend it, then try again.")

    def _node(self, keys: Keys) -> _Node:
        node = self._top
        for key in keys:
            # Of a repeated key, the last counts.
            node = {child.key: child for child in node.children}[key]
        return node

    def _insert(self, parent: _Node, label: str, value: Any) -> None:
        text, last = self._text, parent.children[-1] if parent.children else None
        at = len(text[: parent.end - 1].rstrip(_SPACE))
        if last and "\n" not in text[parent.start : parent.end]:
            new = f" {label}{json.dumps(value, ensure_ascii=False)}"
        else:
            step = (self._top.children and self._indent(self._top.children[0].lead)) or "  "
            outer = self._indent(parent.start)
            indent = self._indent(last.lead) if last else outer + step
            lines = f"\n{label}{json.dumps(value, ensure_ascii=False, indent=step)}"
            new = lines.replace("\n", self._newline + indent)
            new += self._newline + outer if at == parent.end - 1 == parent.start + 1 else ""
        if last and last.comma is None:
            self._parse(f"{text[: last.end]},{text[last.end : at]}{new}{text[at:]}")
        else:
            self._parse(f"{text[:at]}{new}{',' if last else ''}{text[at:]}")

    def _follows_line_comment(self, parent: _Node, node: _Node) -> bool:
        gap_start = max([parent.start, *(child.comma or 0 for child in parent.children if child.end < node.lead)]) + 1
        gap = self._text[gap_start : node.lead].rstrip(_SPACE)
        return _skip(f"{gap}x", 0) > len(gap)

    def _indent(self, position: int) -> str:
        line = self._text[self._text.rfind("\n", 0, position) + 1 : position]
        return line.removesuffix(line.lstrip(" \t"))


def _is_empty(value: object) -> bool:
    """Whether a value holds nothing but empty lists and objects."""
    return all(map(_is_empty, value.values())) if isinstance(value, dict) else value == []


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _read_node(text: str, start: int) -> _Node:
    closer = {"{": "}", "[": "]"}.get(text[start : start + 1])
    if closer is None:
        value, end = _DECODER.raw_decode(text, start)
        return _Node(value, start, end)
    children: list[_Node] = []
    at = _skip(text, start + 1)
    while not text.startswith(closer, at):
        if children and children[-1].comma is None:
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, at)
        lead, key = at, len(children)
        if closer == "}":
            key, at = _DECODER.raw_decode(text, at)
            if text[lead] != '"' or not text.startswith(":", at := _skip(text, at)):
                raise json.JSONDecodeError("Expecting a key and ':'", text, lead)
            at = _skip(text, at + 1)
        children.append(child := _read_node(text, at))
        child.key, child.lead = key, lead
        if text.startswith(",", at := _skip(text, child.end)):
            child.comma, at = at, _skip(text, at + 1)
    values = {child.key: child.value for child in children}
    return _Node(values if closer == "}" else list(values.values()), start, at + 1, children)
