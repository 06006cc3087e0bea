"""Paths as strings, for code that runs in hooks and cannot afford to import `pathlib`.

Paths are compared as text, so each goes through `real_path` first. `os.path.realpath` would not do: on a Mac it keeps
the letter case that was typed, and on Windows it can write a drive in another way than the core does.
"""

from __future__ import annotations

import os

from .. import _core
from .._core import real_path as real_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator


def upward(path: str, top: str | None = None) -> Iterator[str]:
    """`path`, then each folder above it, as far as `top`."""
    yield path
    while path != top and (parent := os.path.dirname(path)) != path:
        yield (path := parent)


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it, by their text alone."""
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def is_nameable(path: str) -> bool:
    """Whether a file could have this path. A model's JSON may hold NUL, or half of a surrogate pair."""
    try:
        return b"\0" not in os.fsencode(path)
    except UnicodeError:
        return False


def real_among_siblings(path: str, resolve: Callable[[str], str]) -> str:
    """`resolve(path)`. Where `resolve` has a cache, the paths in one folder share most of the work."""
    parent, name = os.path.split(path)
    # Windows also resolves junctions, short names and letter case.
    if name in ("", ".", "..") or os.name == "nt" or os.path.islink(path):
        return resolve(path)
    return os.path.join(resolve(parent), name)


def is_link(path: str) -> bool:
    """Unlike `os.path.islink`, true for a junction too."""
    return is_nameable(path) and _core.is_link(path)


def walk(top: str) -> Iterator[tuple[str, list[str], list[str]]]:
    """As `os.walk`, but it enters no link: neither a junction, nor `top` itself."""
    if is_link(top):
        return
    for parent, folders, files in os.walk(top):
        yield parent, folders, files
        folders[:] = [name for name in folders if not is_link(os.path.join(parent, name))]
