"""Putting a skill's folder in place, or taking it away, whole or not at all, even if the process is killed."""

from __future__ import annotations

import errno
import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .. import _core
from ..base.atomic import Uninterrupted, leftovers, temporary_name
from ..base.paths import is_link, upward, walk
from ..errors import SkillExistsError

# A stage is in the container, so that a rename stays on one file system. No agent looks for skills below this name.
_UNSEEN = "node_modules"
_REPLACED = os.path.join(_UNSEEN, ".replaced")
_LOCK = ".lock"


@contextmanager
def staged(folder: str, *, replace: bool = False) -> Iterator[str]:
    """An empty folder to fill, which then becomes `folder`. After a failure, everything is as it was."""
    container, name = os.path.split(folder)
    missing = [path for path in upward(container) if not os.path.lexists(path)]
    stage = temporary_name(os.path.join(container, f".{name}"))
    new = os.path.join(stage, _UNSEEN, name)
    try:
        os.makedirs(stage)
        with _core.Lock(os.path.join(stage, _LOCK)):
            os.makedirs(new)
            yield new
            with Uninterrupted():
                if not (replace and _core.exchange(new, folder)):
                    if replace and os.path.lexists(folder):
                        os.rename(folder, os.path.join(stage, _REPLACED))
                    _rename_unless_taken(new, folder)
    finally:
        _clear(stage, folder)
        with suppress(OSError):
            for path in filter(os.path.isdir, missing):
                os.rmdir(path)


def discard(folder: str) -> None:
    """Deletes a skill's folder; of a link, only the link. It is moved out of sight first, so no half of it stays."""
    if is_link(folder):
        os.unlink(folder)
        return
    recover(folder)
    container, name = os.path.split(folder)
    stage = temporary_name(os.path.join(container, f".{name}"))
    os.mkdir(stage)
    try:
        with _core.Lock(os.path.join(stage, _LOCK)):
            os.mkdir(os.path.join(stage, _UNSEEN))
            os.rename(folder, os.path.join(stage, _UNSEEN, name))
    finally:
        _delete(stage)


def recover(folder: str) -> None:
    """Clears away what a killed process had staged for `folder`, and puts back a skill that it had moved aside."""
    container, name = os.path.split(folder)
    for stage in leftovers(container, re.escape(f".{name}")):
        # Its owner takes the lock before it makes this folder.
        if os.path.isdir(os.path.join(stage, _UNSEEN)):
            with suppress(OSError):
                _core.Lock(os.path.join(stage, _LOCK), wait=False).close()
                _clear(stage, folder)


def _rename_unless_taken(new: str, folder: str) -> None:
    """Renames a folder, which fails if the new name holds anything. So of several processes only one succeeds."""
    try:
        os.rename(new, folder)
    except OSError as error:
        if error.errno in (errno.EEXIST, errno.ENOTEMPTY, errno.ENOTDIR):
            raise SkillExistsError(f"{folder} was created in the meantime, and is left as it is") from None
        raise


def _clear(stage: str, folder: str) -> None:
    old = os.path.join(stage, _REPLACED)
    if os.path.lexists(old) and not os.path.lexists(folder):
        os.rename(old, folder)
    with suppress(OSError):
        _delete(stage)


def _delete(folder: str) -> None:
    """Deletes a folder, also what is read-only in it, as git's objects are. It follows no link or junction."""
    shutil.rmtree(folder, ignore_errors=True)
    if os.path.lexists(folder):
        for parent, folders, files in walk(folder):
            # Windows keeps a read-only file, and other systems whatever is in a read-only folder.
            for path in (os.path.join(parent, name) for name in (folders + files if os.name == "nt" else folders)):
                if not is_link(path):
                    os.chmod(path, stat.S_IRWXU)
        shutil.rmtree(folder)
