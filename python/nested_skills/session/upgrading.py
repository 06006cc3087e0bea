"""A conversation that was saved in version 1, brought to version 2."""

from __future__ import annotations

from typing import Any

from .state import DESCRIBED, Key, Marks, SessionState


def from_version_1(old: dict[str, Any]) -> SessionState:
    """Converts a conversation. Version 1 knew skills by their ids, and kept a checksum of each description told."""
    state = SessionState()
    revealed = dict(old["revealed"])
    for skill_id, shown in ({skill_id: name for name, skill_id in old["names"].items()} | revealed).items():
        scope, name = _key(skill_id)
        state.names.setdefault(scope, {})[name] = "" if shown == name else shown
    for scope in old["touched"]:
        state.touch(scope)
    state.marks = marks_from_version_1(old["told"])
    for key in map(_key, old["told"]):
        if key[0] not in ("", "."):
            state.marks.add(key, DESCRIBED)
    if old["frozen"] is None:
        state.rows = dict.fromkeys(map(_key, revealed), "")
    else:
        state.rows = {_key(skill_id): " ".join(text.split()) for skill_id, text in old["frozen"]}
        state.note = ""
        # Those that the budget had left out have no description, so the catalog is made again to hold them.
        if not all(state.rows.values()):
            state.note = None
    state.is_opened, state.scope_table = True, old["scope_table"]
    return SessionState.from_json(state.to_json())


def marks_from_version_1(checksums: dict[str, int]) -> Marks:
    marks = Marks()
    for skill_id, checksum in checksums.items():
        marks.add(_key(skill_id), checksum)
    return marks


def _key(skill_id: str) -> Key:
    if skill_id.startswith("./"):
        scope, _, name = skill_id[2:].partition("/:")
        return scope, name
    scope, colon, name = skill_id.partition(":")
    return ("" if scope == "~" else scope, name) if colon else (".", skill_id)
