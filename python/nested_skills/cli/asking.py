"""Questions for the user. They go to stderr, so that a command's result can still be piped."""

from __future__ import annotations

import os
import sys

from ..base.printable import one_line


def can_ask() -> bool:
    return os.isatty(0) and os.isatty(2)


def ask(question: str) -> str | None:
    """The user's answer; `None` if they end the input."""
    sys.stdout.flush()
    print(one_line(question), end=" ", file=sys.stderr, flush=True)
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        print(file=sys.stderr)
    return os.fsdecode(line).strip() if line else None


def agrees(question: str) -> bool:
    return (ask(f"{question} [y/N]") or "").lower() in ("y", "yes")
