"""The empty settings files and folders that the user had before `install`, so that `uninstall` leaves them.

Otherwise a file or folder that held only our entries is deleted. Each note is a file in the state folder, named for the
path, with the bytes that the user's file had.
"""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress

from ..base.atomic import write_atomically
from ..base.folders import state_home
from ..base.paths import is_link, real_path


def note_file(path: str, content: bytes | None) -> None:
    """Notes what a file holds before our first entry goes into it. `content` is `None` if there is no file yet."""
    _set_note(path, content)
    folder = os.path.dirname(path)
    if not os.path.isdir(folder):
        _set_note(folder, None)
    elif not os.listdir(folder):
        _set_note(folder, b"")


def remove_file(path: str, emptied: bytes) -> None:
    """Restores or deletes a file once our last entry has left it. A link stays, and gets `emptied`."""
    content = _note(path)
    if content is None and not is_link(path):
        os.remove(path)
    else:
        write_atomically(path, emptied if content is None else content)
        _set_note(path, None)


def remove_folder(folder: str) -> None:
    """Deletes a folder of settings if it is empty, and was not so before."""
    if _note(folder) is None:
        with suppress(OSError):
            os.rmdir(folder)


def _note(path: str) -> bytes | None:
    with suppress(OSError), open(_note_file(path), "rb") as file:
        return file.read()
    return None


def _set_note(path: str, content: bytes | None) -> None:
    if content is None:
        with suppress(OSError):
            os.remove(_note_file(path))
    else:
        write_atomically(_note_file(path), content, mode=0o600)


def _note_file(path: str) -> str:
    return os.path.join(state_home(), "empties", hashlib.sha256(os.fsencode(real_path(path))).hexdigest())
