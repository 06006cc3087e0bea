"""Builds the floor crate and calls it through ctypes, so that no process start is timed. Linux only."""

import ctypes
import os
import subprocess
from functools import cache
from pathlib import Path

from peers import SKIP_LIST
from trees import CACHE

_SKIP = "/".join(SKIP_LIST).encode()


def count_skills(root: Path) -> int:
    """Make the system calls that discovery needs, and return how many SKILL.md files were read."""
    return _library().count_skills(os.fsencode(root), _SKIP, len(os.sched_getaffinity(0)))


@cache
def _library() -> ctypes.CDLL:
    target = CACHE.resolve() / "floor"
    command = ["cargo", "build", "--quiet", "--release", "--locked", "--target-dir", target]
    subprocess.run(command, cwd=Path(__file__).parent, check=True)
    library = ctypes.CDLL(target / "release" / "libfloor.so")
    library.count_skills.argtypes = (ctypes.c_char_p, ctypes.c_char_p, ctypes.c_size_t)
    library.count_skills.restype = ctypes.c_size_t
    return library
