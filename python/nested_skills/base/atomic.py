"""Writing a file so that no reader ever sees half of it, and no writer loses another's change."""

from __future__ import annotations

import os
import sys
import time

from .._core import Lock
from .paths import is_link, real_path, upward

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    Result = TypeVar("Result")

_LEFTOVER = r"\.[0-9a-f]{12}\.tmp"
_HAS_BUSY_FILES = sys.platform == "win32"
_PATIENCE = 2  # seconds


def patiently(action: Callable[[], Result]) -> Result:
    """Runs `action`, and on Windows tries again for a while if it is refused.

    Windows refuses to replace a file that another process has open, or to open one that is being replaced.
    """
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            return action()
        except PermissionError:
            if not _HAS_BUSY_FILES or time.monotonic() > deadline:
                raise
        time.sleep(0.002)


def write_atomically(path: str | os.PathLike[str], data: bytes, *, mode: int = 0o666, durable: bool = True) -> None:
    """Writes through a link, as dotfile managers expect, and keeps an existing file's owner and permissions.

    `durable` is for a user's own files: the data survives a power cut, and a kill leaves no copy behind for good.
    Without it the call is much quicker.
    """
    target = real_path(path)
    os.makedirs(os.path.dirname(target), exist_ok=True)
    if durable:
        remove_leftovers(target)
        with Uninterrupted():
            _replace(target, data, mode, durable)
    else:
        _replace(target, data, mode, durable)


def _replace(target: str, data: bytes, mode: int, durable: bool) -> None:
    temporary = temporary_name(target)
    old = os.stat(target) if os.path.exists(target) else None
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if old else mode)) as file:
            if durable and sys.platform != "win32":
                import fcntl

                # This tells `remove_leftovers` that the file is in use. On Windows, its being open does.
                fcntl.flock(file, fcntl.LOCK_EX)
            file.write(data)
            file.flush()
            if old:
                _keep_owner(file.fileno(), old, target)
                os.chmod(temporary, old.st_mode & 0o777)
            if durable:
                os.fsync(file.fileno())
            if sys.platform == "win32":
                file.close()  # An open file cannot be renamed there.
            patiently(lambda: os.replace(temporary, target))
    finally:
        if os.path.exists(temporary):
            os.remove(temporary)


def _keep_owner(descriptor: int, old: os.stat_result, target: str) -> None:
    new = os.fstat(descriptor)
    if sys.platform != "win32" and (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
        try:
            os.fchown(descriptor, old.st_uid, old.st_gid)
        except OSError as error:
            problem = "left as it is, because writing it would change its owner or group; run this as its owner"
            raise PermissionError(error.errno, problem, target) from None


def temporary_name(path: str) -> str:
    return f"{path}.{os.urandom(6).hex()}.tmp"


def leftovers(folder: str, name: str) -> list[str]:
    """What `temporary_name` made in `folder`, for the names that the regular expression `name` matches."""
    import re

    entries = os.listdir(folder) if os.path.isdir(folder) else []
    paths = (os.path.join(folder, entry) for entry in entries if re.fullmatch(name + _LEFTOVER, entry))
    return [path for path in paths if not is_link(path)]


def remove_leftovers(path: str) -> None:
    """Deletes the temporary copies of a file whose writers were killed."""
    import re
    from contextlib import suppress

    folder, name = os.path.split(real_path(path))
    for leftover in leftovers(folder, re.escape(name)):
        with suppress(OSError):
            Lock(leftover, wait=False).close()
            os.remove(leftover)


def why_not_writable(folder: str) -> str | None:
    """Why no file can be written in `folder`, or where that would be made; `None` if one can. It leaves no file."""
    from tempfile import TemporaryFile

    try:
        with TemporaryFile(dir=next(filter(os.path.lexists, upward(folder)), folder), buffering=0) as file:
            file.write(b"0")
    except OSError as error:
        return error.strerror or str(error)
    return None


class Uninterrupted:
    """A `with` block that holds back Ctrl-C and requests to end the process until it is over, except on Windows."""

    def __enter__(self) -> None:
        if sys.platform != "win32":
            import signal

            ending = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
            self._blocked_before = signal.pthread_sigmask(signal.SIG_BLOCK, ending)

    def __exit__(self, *_: object) -> None:
        if sys.platform != "win32":
            import signal

            signal.pthread_sigmask(signal.SIG_SETMASK, self._blocked_before)
