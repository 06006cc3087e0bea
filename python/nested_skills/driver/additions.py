"""What goes to the model along with a user's message."""

from __future__ import annotations

from .._core import Skill
from ..base.printable import one_line
from ..base.wording import counted
from ..text.announcement import Announcement, joined


class Additions:
    def __init__(self) -> None:
        self.invoked: dict[Skill, str] = {}
        """Each skill that the message invokes, with the text for the model; "" where the host sends that itself."""
        self.news: Announcement | None = None
        """The skills of the paths that the message mentions."""
        self.suggestion: Announcement | None = None
        """The skills that fit its words."""

    @property
    def announcement(self) -> Announcement | None:
        """`news` and `suggestion` as one."""
        return joined(self.news, self.suggestion)

    @property
    def text(self) -> str:
        told = self.announcement
        return "\n\n".join(filter(None, [*self.invoked.values(), told.text if told else ""]))

    @property
    def attached(self) -> str:
        """For the user: which skills their message invoked; `""` if none."""
        ids = [one_line(skill.id) for skill, text in self.invoked.items() if text]
        return f"{counted(len(ids), 'skill')} attached: {', '.join(ids)}" if ids else ""
