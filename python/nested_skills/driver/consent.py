"""What the user has agreed to in one conversation."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..base.paths import real_path

_DOUBT = r"\w|[^,.:;!\n]*\?|\W*(?:no|nope|not|never)\b"


def allows_changes(message: str) -> bool:
    """Whether a message starts with the phrase of consent, and neither asks about it nor takes it back."""
    from ..toolcalls.mentions import ALLOW_CHANGES

    text = message.lstrip()[:10_000].casefold()
    return text.startswith(ALLOW_CHANGES) and not re.match(_DOUBT, text[len(ALLOW_CHANGES) :])


class Consent:
    """What the user has allowed. The main agent and its subagents share one, so a subagent may do that and no more."""

    def __init__(self, invoked: Iterable[str] = (), allows_changes: bool = False, scopes: Iterable[str] = ()) -> None:
        self.invoked = set(invoked)
        """The real paths of the skill files that the user asked for. This lasts for the conversation."""
        self.allows_changes = allows_changes
        """Whether the guard lets changes to skills through. This lasts until the user's next message."""
        self.scopes = dict.fromkeys(scopes)
        """The scopes that any of the agents has touched. What their skills link to is guarded too."""

    def begin_turn(self, message: str) -> None:
        self.allows_changes = allows_changes(message)

    def invoke(self, file: str) -> None:
        self.invoked.add(real_path(file))

    def has_invoked(self, file: str) -> bool:
        return real_path(file) in self.invoked
