"""One skill as one line, in the catalog or an announcement."""

from __future__ import annotations

import os

from .._core import Skill
from ..base.printable import one_line, size
from .escaping import without_tags, xml


class Entry:
    """A skill under the name that a conversation knows it by. With no `description`, only the name is shown.

    `file` is for a model that loads a skill by reading it, and is the `SKILL.md` as that model knows it. Such lines
    go to hosts that mangle tags, so they are escaped less.
    """

    __slots__ = ("description", "file", "name", "skill")

    def __init__(self, skill: Skill, name: str, description: str, file: str = "") -> None:
        self.skill = skill
        self.name = name
        self.description = description
        self.file = file

    def by_name_alone(self) -> Entry:
        return Entry(self.skill, self.name, "", self.file)

    @property
    def folder(self) -> str:
        """The folder that holds the skill's folder. It is stated once for all the skills in it."""
        return os.path.dirname(os.path.dirname(self.file))

    def line(self) -> str:
        text = f"- {self.name}: {self.description}" if self.description else f"- {self.name}"
        if not self.file:
            return xml(text)
        inner = self.file[len(self.folder) + 1 :].replace(os.sep, "/")
        return without_tags(text if inner == f"{self.name}/SKILL.md" else f"{text} (in {one_line(inner)})")

    def size(self) -> int:
        return size(self.line()) + len("\n")


def description_of(skill: Skill, name: str) -> str:
    """All that a line says after the name."""
    text = f"{skill.description} {skill.when_to_use}" if skill.when_to_use else skill.description
    if skill.is_nested and name != one_line(skill.name):
        text += f" (Prefer this one in {skill.scope}.)"
    return one_line(text).strip()
