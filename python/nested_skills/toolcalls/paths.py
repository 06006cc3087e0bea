"""From a path as a model or a user wrote it to one on this disk."""

from __future__ import annotations

import os
from collections.abc import Iterable

from ..base.mount import NO_MOUNT, Mount
from ..base.paths import is_nameable, real_path

MAX_PATH = 4096
ON_WINDOWS = os.name == "nt"
_STREAMS = ("/dev/null", "/dev/std", "/dev/fd/", "/dev/tty")


def with_drive(path: str) -> str:
    """On Windows, the path `C:/a` for Git Bash's `/c/a`."""
    is_drive = ON_WINDOWS and path[:1] == "/" and path[1:2].isalpha() and path[2:3] in ("", "/")
    return f"{path[1].upper()}:/{path[3:]}" if is_drive else path


def joined(directory: str, path: str) -> str:
    """The path from `directory`, with `..` kept unless it is overlong. After a link, that is not the level above."""
    # On Windows a join would put a stream on a drive, where it would pass for a file.
    whole = path if path.startswith(_STREAMS) else os.path.join(directory, with_drive(path))
    return whole if len(whole) <= MAX_PATH else resolve(directory, path)


def resolve(directory: str, path: str) -> str:
    # What is too long to be a path stays so, but is cut: it may be joined to thousands of words.
    return os.path.normpath(os.path.join(directory, with_drive(path)))[: MAX_PATH + 1]


def absolute(directory: str, path: str, mount: Mount = NO_MOUNT) -> str:
    path = mount.on_disk(path)
    if path == "~" or path.startswith(("~/", "~" + os.sep)):
        path = os.path.expanduser("~") + path[1:]
    return joined(directory, path)


def exists(path: str) -> bool:
    return os.path.lexists(os.path.normpath(path)) or (".." in path and os.path.lexists(path))


def first_existing(directory: str, candidates: Iterable[str], mount: Mount = NO_MOUNT) -> list[str]:
    for candidate in dict.fromkeys(candidates):
        if candidate and (mount.may_hold(path := absolute(directory, candidate, mount)) or exists(path)):
            return [path]
    return []


def both_meanings(paths: Iterable[str]) -> list[str]:
    """The paths tidied, and also as written where that leads elsewhere.

    To a tool that tidies paths, `link/..` is the link's folder. To the system it is above the link's target.
    """
    meanings = []
    for path in usable(paths):
        meanings.append(tidy := os.path.normpath(path))
        if ".." in path and real_path(path) != real_path(tidy):
            meanings.append(path)
    return usable(meanings)


def usable(paths: Iterable[str]) -> list[str]:
    """Drop repeats, streams such as /dev/null, and text that no file could be called."""
    return [
        path
        for path in dict.fromkeys(paths)
        if len(path) <= MAX_PATH and is_nameable(path) and not path.replace(os.sep, "/").startswith(_STREAMS)
    ]
