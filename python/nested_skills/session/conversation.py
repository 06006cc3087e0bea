"""What one conversation has seen. It reads no file, and all of it is plain data."""

from __future__ import annotations

from binascii import crc32

from ..base.printable import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable
    from typing import Any

    from .._core import Skill


class Conversation:
    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        """Each name that has been shown, and the id that it means."""
        self.revealed: dict[str, str] = {}
        """The ids that have been revealed, in the catalog's order, each with the name it was shown under."""
        self.touched: dict[str, None] = {}
        """The deepest scope of each touch, the most recent last."""
        self.told: dict[str, int] = {}
        """The ids that the model has been told of, each with a checksum of the description it was given."""
        self.frozen: dict[str, str] | None = None
        """Under `stable_prompt`, the catalog's ids and descriptions; `""` for those that the budget left out."""
        self.scope_table: str | None = None

    def touch(self, scope: str) -> None:
        self.touched.pop(scope, None)
        self.touched[scope] = None

    def knows(self, skill: Skill) -> bool:
        return self.told.get(skill.id) == checksum(skill)

    def tell(self, skill: Skill) -> None:
        self.told[skill.id] = checksum(skill)

    def reveal(self, skill: Skill, host_names: Container[str], override: bool) -> str:
        """The name under which the skill is shown, from now on."""
        if skill.id not in self.revealed:
            self.revealed[skill.id] = self.bind(skill, host_names, override)
        return self.revealed[skill.id]

    def bind(self, skill: Skill, host_names: Container[str], override: bool) -> str:
        name = one_line(skill.name).strip()
        holder = self.names.get(name, name if name in host_names else skill.id)
        overrides = override and skill.is_nested and holder in (name, f"~:{name}")
        # A name with a colon could pass for another skill's id.
        if not name or ":" in name or (holder != skill.id and not overrides):
            name = one_line(skill.qualified_name).strip()
            # Ids that differ only in what cannot be printed.
            while self.names.get(name, skill.id) != skill.id:
                name += "'"
        self.names[name] = skill.id
        return name

    def is_overridden(self, skill_id: str) -> bool:
        return self.names[self.revealed[skill_id]] != skill_id

    def overridden(self) -> dict[str, str]:
        """The ids whose names a nested skill has taken, with those names."""
        return {key: name for key, name in self.revealed.items() if self.names[name] != key}

    def end_overrides(self, present: Container[str]) -> None:
        """Gives each name back if the skill that took it is not `present`."""
        for key, name in self.overridden().items():
            if (taker := self.names[name]) not in present:
                self.names[name] = key
                for record in (self.revealed, self.told, self.frozen or {}):
                    record.pop(taker, None)

    def reorder(self, ids: Iterable[str]) -> None:
        """Any other skill goes to the end if it is revealed again, under the name that it had."""
        self.revealed = self.overridden() | {key: self.revealed[key] for key in ids}

    def to_json(self) -> dict[str, Any]:
        # Order matters, and some stores sort the keys of an object, so ordered parts are lists.
        return {
            "names": dict(self.names),
            "revealed": [list(pair) for pair in self.revealed.items()],
            "touched": list(self.touched),
            "told": dict(self.told),
            "frozen": None if self.frozen is None else [list(pair) for pair in self.frozen.items()],
            "scope_table": self.scope_table,
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Conversation:
        conversation = cls()
        conversation.names = dict(data["names"])
        conversation.revealed = dict(data["revealed"])
        conversation.touched = dict.fromkeys(data["touched"])
        conversation.told = dict(data["told"])
        conversation.frozen = None if data["frozen"] is None else dict(data["frozen"])
        conversation.scope_table = data["scope_table"]
        texts = [*conversation.names.values(), *conversation.revealed, *conversation.touched]
        texts += [*(conversation.frozen or {}).values(), conversation.scope_table or ""]
        is_whole = conversation.names.keys() >= set(conversation.revealed.values())
        is_whole &= conversation.revealed.keys() >= (conversation.frozen or {}).keys()
        if not is_whole or not all(isinstance(text, str) for text in texts):
            raise ValueError("its parts do not agree")
        return conversation


def checksum(skill: Skill) -> int:
    """Of the description, so that a changed one is announced again. Saved states hold it."""
    return crc32(skill.description.encode())
