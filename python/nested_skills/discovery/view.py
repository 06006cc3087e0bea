"""A session's own view of the tree: an index that follows the disk, and walks it only when it must."""

from __future__ import annotations

import os
import time

from .. import _core
from ..base.log import log
from ..base.paths import is_nameable
from ..settings.options import for_core, index_settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from .._core import Diagnostic, Index, Skill
    from ..settings.types import StrPath


class _OneReading:
    """A `with` block within which the whole tree is read at most once. Blocks may be nested."""

    def __init__(self) -> None:
        self.depth = 0
        self.is_done = False

    def __enter__(self) -> None:
        self.depth += 1

    def __exit__(self, *exception: object) -> None:
        self.depth -= 1
        if not self.depth:
            self.is_done = False


class View:
    """Holds the latest index of a tree, and reads as little of the disk as each question needs.

    A view that is not `live` never reads a file again. One that may not walk reads only the ancestors of paths.
    """

    def __init__(
        self, index: Index, live: bool, is_trusted: Callable[[Skill], bool] | None = None, may_walk: bool = True
    ) -> None:
        self.index = index
        self.may_walk = may_walk
        self._live = live
        self._is_trusted = is_trusted
        self.one_reading = _OneReading()
        self._recent_until = 0.0

    def check(self, paths: Iterable[str]) -> None:
        """Reads again the root and the ancestors of `paths`."""
        if self._live and not self.one_reading.is_done:
            self.index = self.index.refresh(".", *filter(is_nameable, paths))

    def walk(self) -> tuple[Skill, ...]:
        """Every skill. The tree is walked only if it never was."""
        if not self.index.walked:
            self.read_all()
        return self.index.skills

    def read_all(self) -> None:
        """Reads the whole tree again, where that is allowed."""
        if self.one_reading.is_done or (self.index.walked and not self._live):
            return
        if not self.may_walk:
            self.index = self.index.refresh(".")
            return
        from .walk import findings

        before, self.index = self.index, self.index.refresh()
        self.one_reading.is_done = self.one_reading.depth > 0
        if self.index is not before:
            log(lambda: findings(self.index))

    def note_recent(self, until: float) -> None:
        """Notes that the whole tree was just read for this index. `until` is a time of `time.monotonic`."""
        self._recent_until = until

    def read_all_unless_recent(self) -> None:
        """As `read_all`, but the first call makes do with a recent reading, so that a first message need not wait."""
        if time.monotonic() > self._recent_until:
            self.read_all()
        self._recent_until = 0.0

    def fix(self) -> None:
        """Reads all that is still unread, bodies too, so that a view that is not live never needs the disk again."""
        if not self.index.walked:
            self.read_all()
        self.index = self.index._fixed()

    def at(self, key: tuple[str, str]) -> Skill | None:
        """The skill with a scope and a name, as last read. The scope of a global skill is `""`."""
        return self.index._skill(key[0] or None, key[1])

    def gated(self, place: str) -> list[Skill]:
        """The skills that a touch of `place` reveals, the deepest first."""
        return self.unshadowed(self.index._gated_for(place))

    def everywhere(self) -> list[Skill]:
        """The root's skills that wait for no touch, then the global ones that they do not replace."""
        return self.unshadowed(skill for skill in self.index.skills_for(".", shadowed=True) if not skill.is_gated)

    def unshadowed(self, deepest_first: Iterable[Skill]) -> list[Skill]:
        """The skills that no deeper namesake hides. An untrusted skill hides nothing."""
        skills = []
        nearest: dict[str, Skill] = {}
        for skill in deepest_first:
            if skill.name not in nearest or (self._is_trusted and not self._is_trusted(nearest[skill.name])):
                nearest[skill.name] = skill
                skills.append(skill)
        return skills

    def by_id(self, skill_id: str) -> Skill | None:
        """The skill with this id, or `.:name`, as it is on disk now."""
        if not is_nameable(skill_id.replace("\0", "")):
            return None
        # A name may hold colons too, so each is tried as the one after the scope.
        scopes = [".", *(skill_id[:at] for at, character in enumerate(skill_id[:4096]) if character == ":")][:8]
        self.check(scopes)
        stored = {self._as_stored(scope): scope for scope in scopes}
        wanted = {skill_id, *(scope + skill_id[len(typed) :] for scope, typed in stored.items() if scope != typed)}
        candidates = (skill for scope in stored for skill in self.index.skills_in(None if scope == "~" else scope))
        return next((skill for skill in candidates if skill.id in wanted or skill.qualified_name in wanted), None)

    def _as_stored(self, scope: str) -> str:
        """A scope as the disk spells it, if the disk also takes the spelling that was typed."""
        place = self.index.locate(scope) if is_nameable(scope) else None
        return place if place and _core.folded(place) == _core.folded(scope.replace(os.sep, "/")) else scope

    def ranked(self, skills: Iterable[Skill]) -> list[Skill]:
        """The skills in order: the deepest scope first, then by the container's rank, then by path."""
        ranks = {container: rank for rank, container in enumerate(index_settings(self.index).containers)}
        return sorted(skills, key=lambda skill: (-depth(skill), ranks.get(skill.container, 0), skill.location))


def index_of(source: Index | StrPath) -> Index:
    """An index as it is; for a root, an unwalked one with the global skills."""
    return source if isinstance(source, _core.Index) else _core.unwalked(source, for_core({"global_skills": True}))


def faults_of_skill_dirs(index: Index) -> list[Diagnostic]:
    """Those that show a path in `skill_dirs` to be wrong: it is missing, is no folder, or is one skill's own."""
    patterns = index._skill_dirs()

    def is_of_a_named_folder(fault: Diagnostic) -> bool:
        is_own = fault.code == "loose-file" and fault.path.name == "SKILL.md"
        return fault.code == "missing-folder" or any(map((fault.path.parent if is_own else fault.path).match, patterns))

    return list(filter(is_of_a_named_folder, index.diagnostics)) if patterns else []


def warn_of_skill_dirs(index: Index, missing: Iterable[str] = ()) -> None:
    """Tells a program that it named a folder of skills in vain, because it may never look at the diagnostics."""
    reasons = {str(fault.path): fault.message for fault in faults_of_skill_dirs(index)}
    for path, reason in (reasons | dict.fromkeys(missing, "is not there; mend its path")).items():
        # Imported only here, so that a session with nothing to warn of starts sooner.
        import warnings

        warnings.warn(f"no skills are read from {path}, which {reason}", stacklevel=3)


def depth(skill: Skill) -> int:
    """How many levels below the root the skill's scope is; -1 for a global skill."""
    if skill.scope is None:
        return -1
    return 0 if skill.scope == "." else skill.scope.count("/") + 1


def built_in_skills() -> list[Skill]:
    """Skills that ship with the package. They are for the user to invoke, and are in no index."""
    file = os.path.join(os.path.dirname(os.path.dirname(__file__)), "builtin", "create-skill", "SKILL.md")
    skill, _ = _core.read_skill(file, "lenient")
    return [skill] if skill else []
