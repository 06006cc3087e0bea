"""Hooks may be installed in several places, and a host runs them all. The first to get an event answers it."""

from __future__ import annotations

import os
import sys
import time
from binascii import crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .event import HookEvent

_STARTED = time.time() - time.process_time()
_KEPT_FOR = 30  # seconds; longer than a few hooks in a row may take


def is_answered(event: HookEvent, folder: str) -> bool:
    """Whether another hook has answered the event. If not, this one claims it. Hold the lock of `folder` for the call.

    Equal events that reach one command are two happenings, unless they are for one tool call and overlap in time.
    """
    what, who = (f"{crc32(ascii(each).encode()):08x}" for each in (event.fields, (sys.orig_argv, event.host.origin())))
    now, call = time.time(), event.text("tool_use_id")
    with open(os.path.join(folder, "answered"), "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.seek(0)
        claims = file.read().decode(errors="replace").splitlines()
        # Times are written with a fixed width, so they compare as text.
        recent = [claim for claim in claims if claim > _stamp(now - _KEPT_FOR)]
        for when, _, by in (claim.partition(f" {what} ") for claim in recent):
            if by and (by != who or (call and when > _stamp(_STARTED))):
                return True
        if not recent or len(claims) > 2 * len(recent) + 100:
            file.truncate(0)
            file.write("".join(f"{claim}\n" for claim in recent).encode())
        file.write(f"{_stamp(now)} {what} {who}\n".encode())
    return False


def _stamp(seconds: float) -> str:
    return f"{seconds:016.3f}"
