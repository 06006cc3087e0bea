"""The `<available_skills>` block, and what of it fits in a budget."""

from __future__ import annotations

from ..base.printable import one_line, size
from ..base.wording import counted
from .escaping import xml

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from .._core import Skill


class Entry:
    """A skill under the name that one conversation knows it by."""

    __slots__ = ("cost", "description", "file", "name", "skill", "xml_description", "xml_name")

    def __init__(self, skill: Skill, name: str, description: str | None = None) -> None:
        self.skill = skill
        self.name = name
        self.file = skill.location
        """As the model knows it."""
        self.description = description or skill.description + _preference(skill, name)
        self.xml_name, self.xml_description = xml(name), xml(self.description).strip()
        self.cost = size(self.xml_name) + size(self.xml_description)

    @property
    def markup(self) -> str:
        return (
            f"<skill><name>{self.xml_name}</name><description>{self.xml_description}</description>"
            f"<location>{xml(self.file)}</location></skill>"
        )


def _preference(skill: Skill, name: str) -> str:
    return f" (Prefer this one in {skill.scope}.)" if name != one_line(skill.name) and skill.is_nested else ""


def fit(entries: Iterable[Entry], budget: int) -> tuple[list[Entry], list[Entry]]:
    """The entries that are listed, and the rest.

    Listing ends at the first entry that does not fit, so that earlier ones have first claim and later ones never
    change what stands before them. One that could never fit ends nothing.
    """
    listed: list[Entry] = []
    omitted: list[Entry] = []
    room, full = budget, False
    for entry in entries:
        if not full and entry.cost <= room:
            listed.append(entry)
            room -= entry.cost
        else:
            omitted.append(entry)
            full = full or entry.cost <= budget
    return listed, omitted


def names_that_fit(entries: Iterable[Entry], room: int) -> list[str]:
    names = []
    for entry in entries:
        room -= size(entry.xml_name) + len(", ")
        if room < 0:
            break
        names.append(entry.name)
    return names


def render(listed: Sequence[Entry], omitted: Sequence[Entry], budget: int) -> str:
    if not listed and not omitted:
        return ""
    lines = ["<available_skills>", *(entry.markup for entry in listed)]
    if omitted:
        names = names_that_fit(omitted, budget - sum(entry.cost for entry in listed))
        among = f", among them {xml(', '.join(names))}" if names else ""
        lines.append(
            f"<note>{counted(len(omitted), 'more skill')} did not fit{among}. Each still loads by name.</note>"
        )
    return "\n".join([*lines, "</available_skills>"])
