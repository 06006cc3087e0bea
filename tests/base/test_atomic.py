"""Writing a user's file."""

import os
import signal
import subprocess
import sys
import threading

import pytest

from fixtures import only_on_unix
from nested_skills._core import Lock
from nested_skills.base.atomic import temporary_name, write_atomically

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


@only_on_unix("signals that can be held back")
def test_a_request_to_end_waits_for_the_write(root, file):
    assert subprocess.call([sys.executable, "-c", KILLED_WHILE_WRITING, str(signal.SIGTERM.value)], cwd=root) < 0
    assert (file.read_text(), os.listdir(root)) == ("new", ["settings"])


def test_the_next_write_removes_a_killed_writers_copy_and_no_live_ones(root, file):
    subprocess.call([sys.executable, "-c", KILLED_WHILE_WRITING, "9"], cwd=root)
    assert (file.read_text(), len(os.listdir(root))) == ("old", 2)
    with Lock(live := temporary_name(str(file))):
        write_atomically(file, b"new")
    assert sorted(map(str, root.iterdir())) == [str(file), live]


def test_a_write_outlasts_a_reader_that_has_the_file_open(file):
    with file.open() as reader:
        threading.Timer(0.05, reader.close).start()
        write_atomically(file, b"new", durable=False)
    assert file.read_text() == "new"


def test_a_lock_has_one_holder_and_passes_to_the_next(root):
    with Lock(root / "lock"):
        with pytest.raises(BlockingIOError):
            Lock(root / "lock", wait=False)
        waiting = threading.Thread(target=lambda: Lock(root / "lock").close())
        waiting.start()
        waiting.join(0.05)
        assert waiting.is_alive()
    waiting.join()
