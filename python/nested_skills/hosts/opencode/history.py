"""A conversation's state is kept in opencode's own history, so it survives a resume, a fork and an undo."""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from ...session.session import Session


def mark(session: Session) -> dict[str, Any]:
    """Metadata for the part that carries an announcement. opencode stores it, and does not send it to the model."""
    return {"state": session.state(), "at": time.time()}


def replay(messages: Iterable[dict[str, Any]]) -> tuple[dict[str, Any] | None, bool]:
    """The latest state, and whether the history has been summarised since."""
    state, is_summarised = None, False
    for message in messages:
        # Parallel tool calls are stored in the order in which they began.
        if marks := [mark for mark in message["marks"] if "state" in mark]:
            state, is_summarised = max(marks, key=lambda mark: mark["at"])["state"], False
        is_summarised = is_summarised or bool(message.get("summary"))
    return state, is_summarised
