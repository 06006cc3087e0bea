"""How often each skill was announced, suggested and loaded, kept on the user's machine.

A project has one file, shared by its linked worktrees, with a line for each event: the time, the host, the kind and the
skill's id, with tabs between. Lines are only ever appended, so hooks need no lock. A full file becomes the project's
older file, in place of the one before.
"""

from __future__ import annotations

import os
import time
from binascii import crc32

from .. import _core
from ..base.folders import state_home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..settings.events import Event

KINDS = ("announced", "suggested", "loaded")
MAX_FILE_BYTES = 2 << 20
MAX_FILES = 100
_VERSION = 1
# An injected skill was not chosen by anyone, so it does not count as loaded.
_COUNTED_AS = {kind: kind for kind in KINDS} | {"injected": "announced"}
_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)


class UsageLog:
    """One project's file of events."""

    def __init__(self, root: str, host: str = "") -> None:
        self._root, self._host = root, host
        self._file = ""

    def record(self, event: Event) -> None:
        """Appends an event, as `on_event`. A failure loses this one line, and nothing else."""
        if kind := _COUNTED_AS.get(event.kind):
            line = f"{time.time():.0f}\t{self._host}\t{kind}\t".encode() + event.skill.id.encode("unicode_escape")
            try:
                self._append(line + b"\n")
            except OSError:
                return

    def events(self) -> Iterator[tuple[int, str, str]]:
        """The time, the kind and the id of each. A line that a full disk cut short is skipped."""
        for path in filter(os.path.isfile, (f"{self._path()}.older", self._path())):
            with open(path, "rb") as file:
                lines = file.read().split(b"\n")[:-1]
            for line in lines:
                try:
                    when, _, kind, skill = (field.decode("unicode_escape") for field in line.split(b"\t"))
                    event = int(when), KINDS[KINDS.index(kind)], skill
                except ValueError:
                    continue
                yield event

    def _path(self) -> str:
        if not self._file:
            project = os.fsencode(_core.main_worktree(self._root) or self._root)
            name = f"{crc32(project):08x}{crc32(project[::-1]):08x}.v{_VERSION}"
            self._file = os.path.join(state_home(), "usage", name)
        return self._file

    def _append(self, line: bytes) -> None:
        path = self._path()
        try:
            is_full = os.stat(path).st_size >= MAX_FILE_BYTES
        except FileNotFoundError:
            _make_room(os.path.dirname(path))
        else:
            if is_full:
                os.replace(path, f"{path}.older")
                _make_room(os.path.dirname(path))
        descriptor = os.open(path, _APPEND, 0o600)
        try:
            os.write(descriptor, line)
        finally:
            os.close(descriptor)


def _make_room(folder: str) -> None:
    """Deletes the files that were written longest ago, so that a new one stays within the limit."""
    os.makedirs(folder, mode=0o700, exist_ok=True)
    for entry in sorted(os.scandir(folder), key=lambda entry: -entry.stat().st_mtime)[MAX_FILES - 1 :]:
        os.remove(entry.path)
