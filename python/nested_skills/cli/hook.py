"""`hook`. Whatever goes wrong its status is 0, because any other blocks the tool or spoils its result."""

from __future__ import annotations

import _thread
import json
import os
import re
import sys
import time

from ..base.printable import one_line
from ..driver.verdict import undecided
from ..hosts.abilities import HOOK_HOSTS
from ..hosts.hooks import hook_host
from ..hosts.hooks.event import HookEvent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from typing import Any

    from ..hosts.hooks.host import Json

_MAX_EVENT_BYTES = 64 * 1024 * 1024
_END_BYTES = 1024 * 1024
_PATIENCE = 6  # seconds, of the 10 that a host gives a hook
_LAST_WORD = _thread.allocate_lock()
"""Whichever thread takes this writes the one reply."""


def configure_hook(parser: ArgumentParser) -> None:
    from .flags import add_root

    parser.add_argument("host", nargs="*", metavar="HOST", help=f"the agent that sends it: {', '.join(HOOK_HOSTS)}")
    add_root(parser)


def run_hook(arguments: Namespace) -> int:
    hook([*arguments.host, *(["--root", arguments.root] if arguments.root else [])])
    return 0


def hook(words: list[str], is_whole_process: bool = False) -> None:
    """Answers the event on stdin. A failure goes to stderr, and a tool call is then judged by its words alone."""
    event = None
    try:
        event = _read_event(words)
        if not event.name:
            return
        if event.kind == "before" and is_whole_process:
            _answer_in_time(event)
        from ..hosts.hooks.answer import answer

        reply = answer(event)
    except (Exception, KeyboardInterrupt) as error:
        why = one_line(str(error) or type(error).__name__)
        message = f"nested-skills hook: {why}"
        _write(2, message)
        event = error.event if isinstance(error, _UnreadableEvent) else event
        if event is None:
            return
        # Most hosts do not show stderr. A start is rare enough not to nag.
        reply = {"systemMessage": message} if event.name == "SessionStart" else _undecided(event, why)
    if is_whole_process:
        _LAST_WORD.acquire()
    if reply:
        _write(1, event.host.encoded(reply))


def _undecided(event: HookEvent, why: str) -> Json:
    from ..hosts.hooks.before import reply_for

    call = [event.tool, event.arguments] if event.tool else str(event.arguments)
    return reply_for(event, undecided(call, why)) if event.kind == "before" else {}


def _answer_in_time(event: HookEvent) -> None:
    """Starts a thread that answers if this one has not in time, because a host runs the tool if its hook is late."""

    def stand_in() -> None:
        time.sleep(_PATIENCE)
        if _LAST_WORD.acquire(blocking=False):
            if reply := _undecided(event, f"it took over {_PATIENCE} s"):
                _write(1, event.host.encoded(reply))
            os._exit(0)

    _thread.start_new_thread(stand_in, ())


class _UnreadableEvent(ValueError):
    """The input is no event. `event` has the name that its text shows, and that text in place of a tool's arguments."""

    def __init__(self, why: str, host: str, text: bytes) -> None:
        super().__init__(why)
        # A tool's paths stand before or after its content.
        ends = (text[:_END_BYTES] + text[_END_BYTES:][-_END_BYTES:]).decode(errors="replace")
        name = re.search(r'"hook_event_name"\s*:\s*"(\w+)', ends)
        self.event = HookEvent(
            hook_host(host), {"hook_event_name": name and name[1], "tool_input": ends, "cwd": os.sep}
        )


def _read_event(words: list[str]) -> HookEvent:
    root = words[2] if len(words) == 3 and words[1] in ("--root", "--within") else None
    if not words or words[0] not in HOOK_HOSTS or (len(words) > 1 and not root):
        raise ValueError(f"call it with one of {', '.join(HOOK_HOSTS)}, and at most --root DIR after that")
    if sys.stdin is None or sys.stdin.isatty():
        raise ValueError(f"it reads an agent's event on stdin. To set that up: nested-skills install {words[0]}")
    text = sys.stdin.buffer.read(_MAX_EVENT_BYTES + 1)
    if len(text) > _MAX_EVENT_BYTES:
        while more := sys.stdin.buffer.read(_END_BYTES):
            text = text[:_END_BYTES] + text[-_END_BYTES:] + more
        raise _UnreadableEvent(f"the event is larger than {_MAX_EVENT_BYTES >> 20} MiB", words[0], text)
    try:
        fields: Any = json.loads(text.decode(errors="surrogateescape").removeprefix("\ufeff"))
    except (RecursionError, ValueError) as error:
        raise _UnreadableEvent(f"the event on stdin is not JSON: {error}", words[0], text) from None
    if not isinstance(fields, dict):
        raise ValueError("the event on stdin is not a JSON object")
    return HookEvent(hook_host(words[0]), fields, root, only_inside="--within" in words[1:2])


def _write(descriptor: int, line: str) -> None:
    data = f"{line}\n".encode(errors="replace")
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    except OSError:
        # The host has stopped listening.
        return
