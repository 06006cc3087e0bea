"""What one conversation has seen, as plain data. It reads no file."""

from __future__ import annotations

from binascii import a2b_base64, b2a_base64, crc32

from .._core import Skill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

Key = tuple[str, str]
"""A skill's scope, `""` if it is global, and its name."""

_MOST_LOADS_KEPT = 10


def key_of(skill: Skill) -> Key:
    return skill.scope or "", skill.name


def checksum(text: str) -> int:
    return crc32(text.encode(errors="surrogatepass"))


class Marks:
    """A set of facts about skills. Each is a checksum of the skill's key beside one of the fact, 8 bytes in all.

    A hook reads and writes its state for every tool call, so this stays packed until it is used.
    """

    def __init__(self, packed: str = "") -> None:
        self._bytes = a2b_base64(packed, strict_mode=True) if packed else b""
        if len(self._bytes) % 8:
            raise ValueError("its marks are cut short")
        self._marks: set[int] | None = None

    def _all(self) -> set[int]:
        if self._marks is None:
            self._marks = set(memoryview(self._bytes).cast("Q"))
        return self._marks

    def has(self, key: Key, fact: int) -> bool:
        return _subject(key) << 32 | fact in self._all()

    def add(self, key: Key, fact: int) -> None:
        if not self.has(key, fact):
            self._all().add(mark := _subject(key) << 32 | fact)
            self._bytes += mark.to_bytes(8, "little")

    def forget(self, keys: Iterable[Key]) -> list[Key]:
        """Removes all that is known of `keys`, and returns those of which anything was."""
        subjects = {_subject(key): key for key in keys}
        if not subjects or not (forgotten := {mark for mark in self._all() if mark >> 32 in subjects}):
            return []
        self._marks = self._all() - forgotten
        self._bytes = b"".join(mark.to_bytes(8, "little") for mark in sorted(self._marks))
        known = {mark >> 32 for mark in forgotten}
        return [key for subject, key in subjects.items() if subject in known]

    def packed(self) -> str:
        return b2a_base64(self._bytes, newline=False).decode()


def _subject(key: Key) -> int:
    return checksum("\0".join(key))


# Beside these, the checksum of a skill's description marks that the skill, so described, is no news.
DESCRIBED = 1
"""The description is in the history."""
IN_OPENING = 2
"""The description was in the opening message."""
POINTED_AT = 3
"""Of a scope: a survey's pointer has named it."""


class SessionState:
    """All that a session must remember, and so all that is saved of its conversation."""

    def __init__(self) -> None:
        self.names: dict[str, dict[str, str]] = {}
        """By scope, each skill that has been shown, with the name that it was shown under; `""` for its own."""
        self.touched: dict[str, None] = {}
        """The deepest scope of each touch, the most recent last."""
        self.woken: dict[Key, None] = {}
        """The skills whose globs a touch has matched."""
        self.loaded: dict[Key, None] = {}
        self.suggested: dict[Key, None] = {}

        # A compaction starts the rest again.
        self.marks = Marks()
        self.spent = 0
        """The bytes that announcements have taken of their budget."""
        self.rows: dict[Key, str] = {}
        """The catalog's skills in order. If it is fixed, each has the description that it shows."""
        self.note: str | None = None
        """The end of a fixed catalog; `None` for a growing one."""
        self.reminder = ""
        """What the catalog says of the skills that were loaded before the last compaction."""
        self.start_checksum = 0
        """Of the root's and the global skills when they were last looked at."""
        self.policy = 0
        """A checksum of the trust and permissions that the start was made under."""
        self.is_opened = False
        """Whether the model has had the start, as a catalog or as an opening message."""
        self.scope_table: str | None = None

    def start_again(self) -> None:
        self.marks, self.spent, self.rows, self.note, self.is_opened = Marks(), 0, {}, None, False

    def touch(self, scope: str) -> None:
        self.touched.pop(scope, None)
        self.touched[scope] = None
        self.names.setdefault(scope, {})

    def load(self, skill: Skill) -> None:
        keys = [*(key for key in self.loaded if key != key_of(skill)), key_of(skill)]
        self.loaded = dict.fromkeys(keys[-_MOST_LOADS_KEPT:])

    def knows(self, skill: Skill) -> bool:
        """Whether the model has been told of the skill, with the description that it has now."""
        return self.marks.has(key_of(skill), checksum(skill.description))

    def tell(self, skill: Skill) -> None:
        self.marks.add(key_of(skill), checksum(skill.description))

    def to_json(self) -> dict[str, Any]:
        # Some stores sort the keys of an object, so whatever has an order is a list.
        return {
            "names": {scope: dict(names) for scope, names in self.names.items()},
            "touched": list(self.touched),
            **{name: list(map(list, getattr(self, name))) for name in _LISTS_OF_KEYS},
            "marks": self.marks.packed(),
            "rows": [[*key, description] for key, description in self.rows.items()],
            **{name: getattr(self, name) for name in _PLAIN},
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> SessionState:
        """The state that `to_json` gave. Raises `KeyError`, `TypeError` or `ValueError`."""
        state = cls()
        state.names = {scope: dict(names) for scope, names in dict(data["names"]).items()}
        state.touched = dict.fromkeys(data["touched"])
        for name in _LISTS_OF_KEYS:
            setattr(state, name, dict.fromkeys((scope, skill) for scope, skill in data[name]))
        state.marks = Marks(data["marks"])
        state.rows = {(scope, name): description for scope, name, description in data["rows"]}
        for name, kind in _PLAIN.items():
            if not isinstance(data[name], kind):
                raise TypeError(f"its {name} is {data[name]!r}")
            setattr(state, name, data[name])
        keys = (*state.woken, *state.loaded, *state.suggested, *state.rows)
        # `join` refuses all but text, and is much quicker than a loop.
        "".join([*state.touched, *state.rows.values(), *map("".join, keys)])
        "".join(map("".join, map(dict.values, state.names.values())))
        return state


_LISTS_OF_KEYS = ("woken", "loaded", "suggested")
_PLAIN: dict[str, Any] = {
    "spent": int,
    "note": str | None,
    "reminder": str,
    "start_checksum": int,
    "policy": int,
    "is_opened": bool,
    "scope_table": str | None,
}
