"""The text of an announcement: entries in blocks, each under a heading that says why they are shown."""

from __future__ import annotations

import os

from ..base.printable import one_line, size
from ..base.wording import counted
from .entry import Entry
from .escaping import attribute, without_tags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import Literal

    Occasion = Literal["touch", "write", "search", "suggestion"]


# The blank line before a block, and one byte for a verb that is longer in the singular.
_AROUND_A_BLOCK = len("\n\n") + 1


class Layout:
    """Lays entries out for one occasion.

    `by_path` is for a host with no skill tool of ours. Its text has no tags, which some such hosts mangle.
    """

    def __init__(self, occasion: Occasion, by_path: bool) -> None:
        self._occasion = occasion
        self._by_path = by_path

    def _block_of(self, entry: Entry) -> str | None:
        """The scope whose block the entry goes in; or `None`, where all the entries are in one block."""
        return (entry.skill.scope or "~") if self._occasion in ("touch", "write") else None

    def in_order(self, entries: Iterable[Entry]) -> list[Entry]:
        """The entries in the order in which the text will have them."""
        blocks = self._grouped(entries).values()
        return [entry for folders in blocks for folder in folders.values() for entry in folder]

    def _grouped(self, entries: Iterable[Entry]) -> dict[str | None, dict[str, list[Entry]]]:
        blocks: dict[str | None, dict[str, list[Entry]]] = {}
        for entry in entries:
            blocks.setdefault(self._block_of(entry), {}).setdefault(entry.folder, []).append(entry)
        return blocks

    def headings(self, entries: Sequence[Entry]) -> list[int]:
        """For each entry, at least the bytes of the headings that it is the first to need."""
        sizes = []
        seen: set[object] = set()
        for entry in entries:
            block, folder = self._block_of(entry), entry.folder
            new = 0 if block in seen else size(self._block(block, len(entries), [""], False)) + _AROUND_A_BLOCK
            sizes.append(new + (0 if (block, folder) in seen or not folder else size(_files_in(folder)) + 1))
            seen |= {block, (block, folder)}
        return sizes

    def render(self, entries: Sequence[Entry], note: str = "", contents: Mapping[Entry, str] | None = None) -> str:
        """The text. `note` ends the last block, and `contents` has the bodies to inject."""
        contents = contents or {}
        texts: list[str] = []
        blocks = self._grouped(entries)
        for block, folders in blocks.items():
            # Those that need no file come first, so that no folder's heading stands above them.
            lines = [entry.line() for entry in folders.get("", ())]
            for folder in filter(None, folders):
                lines += [_files_in(folder), *(entry.line() for entry in folders[folder])]
            members = [entry for folder in folders.values() for entry in folder]
            lines += [f"\n{contents[entry]}" for entry in members if entry in contents]
            if note and len(texts) == len(blocks) - 1:
                lines.append(note)
            texts.append(self._block(block, len(members), lines, all(entry in contents for entry in members)))
        return "\n\n".join(texts) or note

    def _block(self, scope: str | None, count: int, lines: list[str], is_injected: bool) -> str:
        text = "\n".join([self._heading(scope, count, is_injected), "", *lines])
        if self._by_path:
            return text
        about = f' scope="{attribute(scope)}"' if scope else ""
        return f"<nested-skills{about}>\n{text}\n</nested-skills>"

    def _heading(self, scope: str | None, count: int, is_injected: bool) -> str:
        skills, load = counted(count, "skill"), "read the file of" if self._by_path else "load by name"
        if self._occasion == "suggestion":
            # Asked to judge each, models load the right skill and leave the wrong ones. Ordered to load, they load all.
            return f"{skills} may fit this request. First say yes or no to each, then {load} each yes."
        advice = f"Before going on, {load} each one that fits the task"
        if self._occasion == "search":
            return f"{skills} {'matches' if count == 1 else 'match'} the search, the best first. {advice}."
        if is_injected:
            advice = "The instructions follow: use those that fit the task"
        if self._occasion == "write":
            advice += ", and check the file that you just wrote against them"
        where = {"~": "every project", ".": "this project"}.get(scope or "", f"the files in {attribute(scope or '')}")
        return f"{skills} {'covers' if count == 1 else 'cover'} {where}. {advice}."


def _files_in(folder: str) -> str:
    separator = "/" if folder.startswith("/") else os.sep
    return without_tags(one_line(f"Each is in {separator.join([folder, 'NAME', 'SKILL.md'])}"))
