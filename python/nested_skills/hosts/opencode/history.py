"""A conversation's state is kept in opencode's own history, so it survives a resume, a fork and an undo.

opencode stores a mark beside each text of ours, and does not send it to the model. The first holds the whole state.
Each later one holds only how the state differs from that, so losing a mark spoils no other.
"""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from ...session.session import Session
    from ..serve.service import Json


class History:
    """Reads a conversation's state from the marks in its messages, and makes the next marks."""

    def __init__(self, messages: Iterable[Json]) -> None:
        self.state: Json | None = None
        """The latest that the messages hold."""
        self.is_summarised = False
        """Whether they have been summarised since."""
        self._base: Json | None = None
        for message in messages:
            # Parallel tool calls are stored in the order in which they began.
            for mark in sorted((mark for mark in message["marks"] if "at" in mark), key=lambda mark: mark["at"]):
                self._read(mark)
            if message.get("summary"):
                self.is_summarised = True
                self.summarised()

    def _read(self, mark: Json) -> None:
        if "state" in mark:
            self._base, self.state, self.is_summarised = mark, mark["state"], False
        elif self._base and mark.get("base") == self._base["at"]:
            self.state, self.is_summarised = _patched(self._base["state"], mark["patch"]), False

    def summarised(self) -> None:
        """Makes the next mark a whole one, because opencode 2 shows us none from before a summary."""
        self._base = None

    def mark(self, session: Session) -> Json:
        """A new mark that holds the session's state."""
        state = session.conversation_state()
        now = time.time_ns() // 1000
        if self._base:
            return {"at": now, "base": self._base["at"], "patch": _difference(self._base["state"], state)}
        self._base = {"at": now, "state": state}
        return self._base


def _difference(old: Any, new: Any) -> Json:
    if isinstance(old, dict) and isinstance(new, dict):
        changed = {key: _difference(old.get(key), new[key]) for key in new if key not in old or old[key] != new[key]}
        return {"change": changed, "drop": [key for key in old if key not in new]}
    if isinstance(old, list | str) and type(new) is type(old):
        same = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
        return {"keep": same, "add": new[same:]}
    return {"set": new}


def _patched(old: Any, patch: Json) -> Any:
    if "change" in patch:
        kept = {key: value for key, value in old.items() if key not in patch["drop"]}
        return kept | {key: _patched(old.get(key), inner) for key, inner in patch["change"].items()}
    return old[: patch["keep"]] + patch["add"] if "keep" in patch else patch["set"]
