"""A session's own view of the tree: an index that follows the disk, and walks it only when it must."""

from __future__ import annotations

import os

from .. import _core
from ..base.log import log
from ..base.paths import is_nameable
from ..settings.options import for_core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from .._core import Index, Skill
    from ..settings.types import StrPath


class View:
    def __init__(
        self, index: Index, live: bool, is_trusted: Callable[[Skill], bool] | None = None, may_walk: bool = True
    ) -> None:
        self.index = index
        self._live = live
        self._is_trusted = is_trusted
        self._may_walk = may_walk

    def check(self, paths: Iterable[str]) -> None:
        """Reads again the root and the ancestors of `paths`."""
        if self._live:
            self.index = self.index.refresh(".", *filter(is_nameable, paths))

    def walk(self, again: bool = False) -> tuple[Skill, ...]:
        if not self._may_walk:
            self.index = self.index if self.index.walked else self.index.refresh(".")
        elif not self.index.walked or (again and self._live):
            from .walk import findings

            self.index = self.index.refresh()
            log(lambda: findings(self.index))
        return self.index.skills

    def covering(self, place: str) -> list[Skill]:
        """`skills_for`, except that an untrusted skill shadows nothing."""
        if self._is_trusted is None:
            return self.index.skills_for(place)
        skills = []
        nearest: dict[str, Skill] = {}
        for skill in self.index.skills_for(place, shadowed=True):
            if skill.name not in nearest or not self._is_trusted(nearest[skill.name]):
                nearest[skill.name] = skill
                skills.append(skill)
        return skills

    def everywhere(self) -> list[Skill]:
        """The root's skills, then the global ones that they do not replace."""
        return self.covering(".")

    def by_id(self, skill_id: str) -> Skill | None:
        """The skill with this id, or `.:name`, as it is on disk now."""
        if not is_nameable(skill_id.replace("\0", "")):
            return None
        # A name may hold colons too, so each is tried as the one after the scope.
        scopes = [".", *(skill_id[:at] for at, character in enumerate(skill_id[:4096]) if character == ":")][:8]
        self.check(scopes)
        candidates = (skill for scope in scopes for skill in self.index.skills_in(None if scope == "~" else scope))
        return next((skill for skill in candidates if skill_id in (skill.id, skill.qualified_name)), None)

    def by_name(self, name: str, nearby: list[str]) -> Iterator[Skill]:
        """Every skill of this name, best first: root and global, those that cover `nearby`, then the whole tree's."""
        self.check(nearby)
        yield from (skill for place in (".", *nearby) for skill in self.covering(place) if skill.name == name)
        for again in (False, True) if self.index.walked else (False,):
            for skill in self.ranked(skill for skill in self.walk(again) if skill.name == name):
                if (current := self.by_id(skill.id)) is not None:
                    yield current

    def ranked(self, skills: Iterable[Skill]) -> list[Skill]:
        """Deepest scope first, then by container rank, then in path order."""
        ranks = {container: rank for rank, container in enumerate(self.index._options()["containers"])}
        return sorted(skills, key=lambda skill: (-depth(skill), ranks.get(skill.container, 0), skill.location))


def index_of(source: Index | StrPath) -> Index:
    """An index as it is; for a root, an unwalked one with the global skills."""
    return source if isinstance(source, _core.Index) else _core.unwalked(source, for_core({"global_skills": True}))


def depth(skill: Skill) -> int:
    """Levels below the root; -1 for a global skill."""
    scope = skill.scope
    return -1 if scope is None else 0 if scope == "." else scope.count("/") + 1


def built_in_skills() -> list[Skill]:
    """Skills that ship with the package. They are for the user to invoke, and are in no index."""
    file = os.path.join(os.path.dirname(os.path.dirname(__file__)), "builtin", "create-skill", "SKILL.md")
    return [skill for skill in _core.read_skill(file, "lenient")[:1] if skill]
