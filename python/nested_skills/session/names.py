"""The names under which a conversation knows skills. A name that has been shown keeps its meaning."""

from __future__ import annotations

from collections.abc import Container, Iterable

from .._core import Skill
from ..base.printable import one_line
from ..discovery.view import View
from ..policy.access import Access
from ..settings.options import Settings
from .state import Key, SessionState, key_of

_EVERYWHERE = ("", ".")
"""The scopes of the global skills and the root's, as a key has them."""
_THE_HOSTS = ("", "")
"""The key that stands for any skill of the host's own."""


class Names:
    """Chooses a name for each skill that is shown: its own if that is free, and else its id."""

    def __init__(self, view: View, access: Access, state: SessionState, settings: Settings) -> None:
        self._view = view
        self._access = access
        self._records = state.names
        self._state = state
        self._host_names = frozenset(settings.host_skills)
        self._may_override = settings.on_conflict == "override"
        self._meanings: dict[str, Key] | None = None

    def meanings(self) -> dict[str, Key]:
        """The skill behind each name that has been shown. A nested one has a root skill's name only by an override."""
        if self._meanings is None:
            self._meanings = {
                shown or name: (scope, name)
                for scope in sorted(self._records, key=lambda scope: scope not in _EVERYWHERE)
                for name, shown in self._records[scope].items()
            }
        return self._meanings

    def shown(self, key: Key) -> str | None:
        """The name under which a skill has been shown, if it has."""
        shown = self._records.get(key[0], {}).get(key[1])
        return None if shown is None else shown or key[1]

    def is_reserved(self, name: str) -> bool:
        """Whether a root, global or host skill has the name, whether or not that has been shown."""
        return self._reserved_for(name) is not None

    def _reserved_for(self, name: str) -> Key | None:
        if name in self._host_names:
            return _THE_HOSTS
        for key in ((".", name), ("", name)):
            if (skill := self._view.at(key)) and not self._access.why_hidden(skill):
                return key
        return None

    def propose(self, skills: Iterable[Skill], may_override: bool = True) -> dict[Skill, str]:
        """The names that `skills` would be shown under, less those skills whose name an override has taken."""
        proposed = dict.fromkeys(skills, "")
        taken: dict[str, Key] = {}
        # Root and global skills choose first.
        for skill in sorted(proposed, key=lambda skill: skill.is_nested):
            key = key_of(skill)
            name = proposed[skill] = self.shown(key) or self._free_name(skill, key, taken, may_override)
            if skill.is_nested or not self._may_override or self.meanings().get(name, key) == key:
                taken[name] = key
        return {skill: name for skill, name in proposed.items() if taken.get(name) == key_of(skill)}

    def _free_name(self, skill: Skill, key: Key, taken: dict[str, Key], may_override: bool) -> str:
        name = one_line(key[1]).strip()
        holder = taken.get(name) or self.meanings().get(name)
        if holder is None and (skill.scope != "." or name in self._host_names):
            holder = self._reserved_for(name)
        overrides = may_override and self._may_override and skill.is_nested and holder and holder[0] in _EVERYWHERE
        # A name with a colon could pass for another skill's id.
        if name and ":" not in name and (holder in (None, key) or overrides):
            return name
        name = one_line(skill.qualified_name).strip()
        # Ids that differ only in what cannot be printed.
        while (taken.get(name) or self.meanings().get(name, key)) != key:
            name += "'"
        return name

    def bind(self, skill: Skill, name: str) -> None:
        """Records that the skill has been shown under this name."""
        scope, own = key = key_of(skill)
        self._records.setdefault(scope, {})[own] = "" if name == own else name
        self.meanings()[name] = key

    def for_load(self, skill: Skill) -> str:
        """Binds and returns the name of a skill that is being loaded. A load never overrides another skill's name."""
        name = self.propose([skill], may_override=False).get(skill)
        if name is None:
            return skill.qualified_name
        self.bind(skill, name)
        return name

    def overrides(self) -> list[Key]:
        """The nested skills that have taken the name of a root, global or host skill."""
        meanings = self.meanings().items() if self._may_override else ()
        return [key for name, key in meanings if key[0] not in _EVERYWHERE and self.is_reserved(name)]

    def end_overrides(self, present: Container[Key]) -> None:
        """Gives each name back if the skill that took it is not `present`."""
        ended = [key for key in self.overrides() if key not in present]
        for scope, name in ended:
            del self._records[scope][name]
            self._state.rows.pop((scope, name), None)
            self._meanings = None
        self._state.marks.forget(ended)
