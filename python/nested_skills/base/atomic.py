"""Writing a file so that no reader ever sees half of it, and no writer loses another's change."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO


def lock(path: str) -> BinaryIO:
    """Waits to be the only holder of a lock file, until the result is closed or the process ends.

    Importing `filelock` would take longer than all else that a command does.
    """
    file = open(path, "ab")  # noqa: SIM115
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
    except BaseException:
        file.close()
        raise
    return file


def write_atomically(path: str | os.PathLike[str], data: bytes, *, mode: int = 0o666, durable: bool = True) -> None:
    """Writes through a link, as dotfile managers expect, and keeps an existing file's permissions.

    Without `durable` the data may not survive a power cut, and the call is much quicker.
    """
    target = os.path.realpath(path)
    os.makedirs(os.path.dirname(target), exist_ok=True)
    temporary = f"{target}.{os.urandom(6).hex()}.tmp"
    existing = os.stat(target).st_mode & 0o777 if os.path.exists(target) else None
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, existing or mode)) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if existing is not None:
            os.chmod(temporary, existing)
        os.replace(temporary, target)
    finally:
        if os.path.exists(temporary):
            os.remove(temporary)
