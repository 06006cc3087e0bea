"""Which settings files and folders `install` made, so that `uninstall` deletes none that the user had.

Each is noted by an empty file in the state folder. If a note is lost, the worst is that an empty file or folder stays.
"""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress

from ..base.atomic import write_atomically
from ..base.folders import state_home


def write_noted(path: str, data: bytes) -> None:
    """Writes a file, and notes it and its folder if they are new."""
    new = [each for each in (path, os.path.dirname(path)) if not os.path.lexists(each)]
    write_atomically(path, data)
    for each in new:
        with suppress(OSError):
            write_atomically(_note(each), b"", durable=False)


def is_ours(path: str) -> bool:
    return os.path.exists(_note(path)) and not os.path.islink(path)


def disown(path: str) -> None:
    with suppress(OSError):
        os.remove(_note(path))


def remove_noted(path: str) -> None:
    """Deletes a file, and its folder if we made that and it is now empty."""
    os.remove(path)
    disown(path)
    if is_ours(folder := os.path.dirname(path)) and not os.listdir(folder):
        os.rmdir(folder)
        disown(folder)


def _note(path: str) -> str:
    return os.path.join(state_home(), "created", hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest())
