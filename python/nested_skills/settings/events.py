"""What happened to which skill, as the option `on_event` is given it."""

from __future__ import annotations

from .._core import Skill
from . import hints


class Event:
    """`kind` is `"announced"`, `"suggested"`, `"injected"`, `"loaded"` or `"refused"`, and `cause` says why."""

    __slots__ = ("cause", "kind", "skill")

    def __init__(self, kind: hints.EventKind, skill: Skill, cause: str) -> None:
        self.kind = kind
        self.skill = skill
        self.cause = cause

    def to_json(self) -> dict[str, str]:
        """The event as plain JSON data, in which the skill is its id."""
        return {"kind": self.kind, "skill": self.skill.id, "cause": self.cause}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Event) and (self.kind, self.skill, self.cause) == (
            other.kind,
            other.skill,
            other.cause,
        )

    def __hash__(self) -> int:
        return hash((self.kind, self.skill, self.cause))

    def __repr__(self) -> str:
        return f"<Event {self.kind} {self.skill.id}: {self.cause}>"
