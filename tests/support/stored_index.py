"""What the tests of the stored index share."""

import contextlib
import ctypes
import os
import struct
import sys
import time
from pathlib import Path

import pytest

from fixtures import skill

needs_stamps = pytest.mark.skipif(sys.platform not in ("linux", "darwin"), reason="only these systems give stamps")
NOBODY = 65534
# A small tree or scope is not stored, so a test adds these.
MANY_DIRECTORIES = {f"wide/{n}/": "" for n in range(70)}
MANY_SKILLS = {path: text for n in range(70) for path, text in skill(f".codex/skills/s{n}").items()}


def settle():
    """Waits until the last change is old enough for its stamp to be trusted."""
    time.sleep(0.04)


def contents(index):
    return index.skills, index.diagnostics, index._outside()


def cache_files(pattern="*"):
    return sorted(Path(os.environ["XDG_CACHE_HOME"], "nested-skills").glob(pattern))


def edit_in_disguise(path, old, new):
    """Keeps the file's identity, size and modification time."""
    before = path.stat()
    with path.open("r+b") as file:
        text = file.read().replace(old.encode(), new.encode())
        file.seek(0)
        file.write(text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size


@contextlib.contextmanager
def unprivileged():
    """Permissions do not bind root, so root becomes another user for a while."""
    user = os.geteuid()
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)


@contextlib.contextmanager
def reads_below(root):
    """Gives a set that afterwards holds each file that was read and each directory that was listed, as Linux saw it."""
    if sys.platform != "linux":
        pytest.skip("needs inotify")
    in_access, header = 1, struct.Struct("iIII")
    libc = ctypes.CDLL(None)
    directories = [Path(directory) for directory, _, _ in os.walk(root)]
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as queue:
        watched = {libc.inotify_add_watch(queue.fileno(), bytes(path), in_access): path for path in directories}
        paths = set()
        yield paths
        events = queue.read() or b""
    while events:
        watch, _, _, length = header.unpack_from(events)
        name, events = events[header.size : header.size + length], events[header.size + length :]
        paths.add((watched[watch] / os.fsdecode(name.rstrip(b"\0"))).relative_to(root).as_posix())
