"""What goes to the model along with a user's message."""

from __future__ import annotations

from .._core import Skill
from ..text.announcement import Announcement


class Additions:
    def __init__(self) -> None:
        self.invoked: dict[Skill, str] = {}
        """Each skill that the message invokes, with the text for the model; "" where the host sends that itself."""
        self.news: Announcement | None = None
        """The skills of the paths that the message mentions."""

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, [*self.invoked.values(), self.news.text if self.news else ""]))
