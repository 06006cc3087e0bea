"""What was found, hidden and revealed: to the `nested_skills` logger, and to the file in `NESTED_SKILLS_LOG`."""

from __future__ import annotations

import os
import sys
import time

from .printable import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

_INFO = 20
_WARNED: dict[Any, int] = {}


def log(messages: Callable[[], Iterable[str]]) -> None:
    """Writes each message as one line. `messages` is called only if someone is listening."""
    file = os.environ.get("NESTED_SKILLS_LOG")
    # A program that has not imported `logging` has set up no handler, and importing it here would slow every hook.
    logging = sys.modules.get("logging")
    logger = logging.getLogger("nested_skills") if logging and hasattr(logging, "getLogger") else None
    if not file and not (logger and logger.isEnabledFor(_INFO)):
        return
    lines = [one_line(message) for message in messages()]
    if logger:
        for line in lines:
            logger.info("%s", line)
    if file and lines:
        stamp = f"{time.strftime('%Y-%m-%dT%H:%M:%S')} [{os.getpid()}]"
        try:
            with open(file, "a", encoding="utf-8") as stream:
                stream.write("".join(f"{stamp} {line}\n" for line in lines))
        except OSError as error:
            import warnings

            warnings.warn_explicit(f"cannot be written: {error}", UserWarning, "NESTED_SKILLS_LOG", 0, registry=_WARNED)
