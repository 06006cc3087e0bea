"""Writing a user's file."""

import os
import signal
import subprocess
import sys

import pytest

from nested_skills.base.atomic import lock, temporary_name, write_atomically

KILLED_WHILE_WRITING = """
import os, sys
from nested_skills.base.atomic import write_atomically

os.fsync = lambda _: os.kill(os.getpid(), int(sys.argv[1]))
write_atomically("settings", b"new")
"""


@pytest.fixture
def file(root):
    (root / "settings").write_text("old")
    return root / "settings"


@pytest.mark.skipif(os.name == "nt" or os.getuid() != 0, reason="only root can give a file away")
def test_the_owner_and_permissions_are_kept_or_nothing_is_written(file, monkeypatch):
    os.chown(file, 1234, 5678)
    file.chmod(0o640)
    write_atomically(file, b"new")
    assert (file.stat().st_uid, file.stat().st_gid, file.stat().st_mode & 0o777) == (1234, 5678, 0o640)

    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "fchown", refuse)
    with pytest.raises(PermissionError, match="run this as its owner"):
        write_atomically(file, b"newer")
    assert (file.read_text(), os.listdir(file.parent)) == ("new", ["settings"])


def test_a_request_to_end_waits_for_the_write(root, file):
    assert subprocess.call([sys.executable, "-c", KILLED_WHILE_WRITING, str(signal.SIGTERM.value)], cwd=root) < 0
    assert (file.read_text(), os.listdir(root)) == ("new", ["settings"])


def test_the_next_write_removes_a_killed_writers_copy_and_no_live_ones(root, file):
    subprocess.call([sys.executable, "-c", KILLED_WHILE_WRITING, str(signal.SIGKILL.value)], cwd=root)
    assert (file.read_text(), len(os.listdir(root))) == ("old", 2)
    with lock(temporary_name(str(file))) as live:
        write_atomically(file, b"new")
    assert sorted(map(str, root.iterdir())) == [str(file), live.name]
