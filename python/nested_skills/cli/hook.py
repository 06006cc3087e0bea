"""`hook`. Whatever goes wrong its status is 0, because any other blocks the tool or spoils its result."""

from __future__ import annotations

import json
import os
import sys

from ..base.printable import one_line
from ..hosts.abilities import HOOK_HOSTS
from ..hosts.hooks import hook_host
from ..hosts.hooks.answer import answer
from ..hosts.hooks.event import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from typing import Any

_MAX_EVENT_BYTES = 64 * 1024 * 1024


def configure_hook(parser: ArgumentParser) -> None:
    from .flags import add_root

    parser.add_argument("host", nargs="*", metavar="HOST", help=f"the agent that sends it: {', '.join(HOOK_HOSTS)}")
    add_root(parser)


def run_hook(arguments: Namespace) -> int:
    hook([*arguments.host, *(["--root", arguments.root] if arguments.root else [])])
    return 0


def hook(words: list[str]) -> None:
    event = None
    try:
        event = _read_event(words)
        if reply := answer(event):
            _write(1, event.host.encoded(reply))
    except (Exception, KeyboardInterrupt) as error:
        message = one_line(f"nested-skills hook: {error or type(error).__name__}")
        _write(2, message)
        # Most hosts do not show stderr. A start is rare enough not to nag.
        if event and event.name == "SessionStart":
            _write(1, event.host.encoded({"systemMessage": message}))


def _read_event(words: list[str]) -> Event:
    root = words[2] if len(words) == 3 and words[1] in ("--root", "--within") else None
    if not words or words[0] not in HOOK_HOSTS or (len(words) > 1 and not root):
        raise ValueError(f"call it with one of {', '.join(HOOK_HOSTS)}, and at most --root DIR after that")
    if sys.stdin is None or sys.stdin.isatty():
        raise ValueError(f"it reads an agent's event on stdin. To set that up: nested-skills install {words[0]}")
    text = sys.stdin.buffer.read(_MAX_EVENT_BYTES + 1)
    if len(text) > _MAX_EVENT_BYTES:
        raise ValueError(f"the event is larger than {_MAX_EVENT_BYTES >> 20} MiB")
    try:
        fields: Any = json.loads(text.decode(errors="surrogateescape").removeprefix("\ufeff"))
    except ValueError as error:
        raise ValueError(f"the event on stdin is not JSON: {error}") from None
    if not isinstance(fields, dict):
        raise ValueError("the event on stdin is not a JSON object")
    return Event(hook_host(words[0]), fields, root, only_inside="--within" in words[1:2])


def _write(descriptor: int, line: str) -> None:
    data = f"{line}\n".encode(errors="replace")
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    except OSError:
        # The host has stopped listening.
        return
