"""Hosts that start a command of ours for each event in a conversation. Each is one file, named as in `HOOK_HOSTS`.

This code runs around every tool call, so it imports next to nothing.
"""

from __future__ import annotations

from .host import HookHost


def hook_host(name: str) -> HookHost:
    host: HookHost = __import__(f"{__name__}.{name}", fromlist=["HOST"]).HOST
    return host
