"""Builds the floor crate and calls it through ctypes, so that no process start is timed. Linux only."""

import ctypes
import os
import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path

import peers
from trees import CACHE

_SKIP = "/".join(peers.SKIP_LIST).encode()
_DEFAULT_IGNORES = "/".join(peers.DEFAULT_IGNORES).encode()
_Receiver = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t)


def count_skills(root: Path) -> int:
    """Make the system calls that discovery needs, and return how many SKILL.md files were read."""
    return _library().count_skills(os.fsencode(root), _SKIP, _cores())


def stat_pass(root: Path) -> Callable[[], int]:
    """Return a function that asks once for the status of each directory, ignore file and SKILL.md."""
    paths = [os.fsencode(path) for path in peers.stamped_paths(root)]
    array = (ctypes.c_char_p * len(paths))(*paths)
    return lambda: _library().count_present(os.fsencode(root), array, len(array), _cores())


def with_ignore_crate(root: Path) -> peers.Found:
    listings = []
    receive = _Receiver(lambda start, size: listings.append(ctypes.string_at(start, size)))
    _library().list_with_ignore(os.fsencode(root), _DEFAULT_IGNORES, _cores(), receive)
    return peers.with_libyaml(root, peers.paths_in(listings[0]))


def _cores() -> int:
    return len(os.sched_getaffinity(0))


@cache
def _library() -> ctypes.CDLL:
    target = CACHE.resolve() / "floor"
    command = ["cargo", "build", "--quiet", "--release", "--locked", "--target-dir", target]
    subprocess.run(command, cwd=Path(__file__).parent, check=True)
    library = ctypes.CDLL(target / "release" / "libfloor.so")
    library.count_skills.argtypes = (ctypes.c_char_p, ctypes.c_char_p, ctypes.c_size_t)
    library.count_skills.restype = ctypes.c_size_t
    library.count_present.argtypes = (ctypes.c_char_p, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t)
    library.count_present.restype = ctypes.c_size_t
    library.list_with_ignore.argtypes = (ctypes.c_char_p, ctypes.c_char_p, ctypes.c_size_t, _Receiver)
    library.list_with_ignore.restype = None
    return library
