"""Run a command where the only network is loopback, because agents contact outside hosts by default.

`isolated(command)` runs this file in new namespaces; it brings `lo` up and then becomes the command.
"""

import ctypes
import fcntl
import functools
import os
import shutil
import socket
import struct
import subprocess
import sys

SIOCSIFFLAGS = 0x8914
IFF_UP = 1
PR_CAP_AMBIENT = 47
PR_CAP_AMBIENT_CLEAR_ALL = 4


def isolated(command: list[str]) -> list[str]:
    """Wrap a command line. Its own process namespace ends whatever the command leaves running."""
    # An ordinary user keeps their id: Codex names a folder in /tmp after it, and root's may be there already.
    user = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
    unshare = [shutil.which("unshare") or "unshare", *user, "--net", "--pid", "--mount-proc", "--kill-child"]
    return [*unshare, sys.executable, "-I", __file__, *command]


@functools.cache
def why_not_isolated() -> str | None:
    """The reason that this machine cannot run an isolated command, or None if it can."""
    if not shutil.which("unshare"):
        return "cannot isolate the network: that needs Linux and the unshare program"
    probe = subprocess.run(isolated([sys.executable, "-c", ""]), env={}, capture_output=True, text=True)
    return f"cannot isolate the network: {probe.stderr.strip()}" if probe.returncode else None


def bring_loopback_up() -> None:
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def drop_kept_capabilities() -> None:
    """They were only for `lo`; the command should have no more power than its user."""
    ctypes.CDLL(None).prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)


if __name__ == "__main__":
    bring_loopback_up()
    drop_kept_capabilities()
    os.execv(sys.argv[1], sys.argv[1:])
