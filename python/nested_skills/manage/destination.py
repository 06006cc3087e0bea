"""Where a new skill goes, and putting it there whole or not at all."""

from __future__ import annotations

import os
import shutil
from contextlib import contextmanager, suppress

from .. import _core
from ..base.folders import global_container
from ..base.paths import is_within, upward
from ..discovery.view import index_of
from ..errors import InvalidSkillError, SkillExistsError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..settings.types import StrPath

CONTAINER = os.path.join(".agents", "skills")


def check_name(name: str) -> None:
    if problem := _core.name_problem(name.encode(errors="replace").decode()):
        raise InvalidSkillError(f"the name {name[:200]!r} {problem}")


class Destination:
    """The `.agents/skills` of one scope, or the global one for `None`."""

    def __init__(self, root: _core.Index | StrPath, scope: StrPath | None) -> None:
        self._index = index = index_of(root)
        self._scope = None if scope is None else index.locate(scope)
        if scope is None:
            self.container = global_container()
        elif self._scope is None:
            raise InvalidSkillError(f"the scope {os.fspath(scope)} is outside the root, {index.location}")
        elif not os.path.isdir(os.path.join(index.location, self._scope)):
            raise InvalidSkillError(f"the scope {os.fspath(scope)} is not a directory; create it first")
        else:
            self.container = os.path.normpath(os.path.join(index.location, self._scope, CONTAINER))

    def namesake(self, name: str) -> _core.Skill | None:
        """The scope's skill of this name, in whichever container it is."""
        return next((skill for skill in self._neighbours() if skill.name == name), None)

    def folder_for(self, name: str) -> str:
        """A namesake's own folder if there is one, as only one of the two would load."""
        check_name(name)
        if namesake := self.namesake(name):
            return os.path.dirname(namesake.location)
        folder = os.path.join(self.container, name)
        if not os.path.islink(folder) and any(_is_grouped_in(folder, skill) for skill in self._neighbours()):
            raise SkillExistsError(f"{folder} is a group of other skills, and is never replaced; move it first")
        return folder

    def _neighbours(self) -> list[_core.Skill]:
        self._index = self._index.refresh(self._scope or ".")
        return self._index.skills_in(self._scope)

    def why_not_found(self) -> str | None:
        """Why discovery would pass over a skill that is put here, if it would."""
        if self._scope is None:
            return None
        if CONTAINER not in map(os.path.normpath, self._index._options()["containers"]):
            return f"{CONTAINER} is not among the configured containers"
        return None if self._scope == "." else self._index._why_no_scope(self._scope)


def check_free(folder: str, name: str, remedy: str) -> None:
    if os.path.lexists(folder):
        raise SkillExistsError(f"a skill named {name} already exists at {folder}; {remedy}")


def files_in(folder: str) -> list[str]:
    """Every file and link that deleting `folder` would delete, hidden ones too. Of a link, none."""
    walk = () if os.path.islink(folder) else os.walk(folder)
    paths = (os.path.join(parent, name) for parent, folders, files in walk for name in folders + files)
    return [path for path in paths if os.path.islink(path) or not os.path.isdir(path)]


def real_entry(path: str) -> str:
    """`path` with every link resolved but its own."""
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def _is_grouped_in(folder: str, skill: _core.Skill) -> bool:
    return is_within(os.path.dirname(os.path.dirname(skill.location)), folder)


@contextmanager
def staged(folder: str, *, force: bool = False) -> Iterator[str]:
    """An empty folder to fill, which then becomes `folder`. After a failure, everything is as it was."""
    container, name = os.path.split(folder)
    missing = [path for path in upward(container) if not os.path.lexists(path)]
    # In the container, so that a rename stays on one file system; in node_modules, so that no agent reads it early.
    stage = os.path.join(container, f".{name}.{os.urandom(6).hex()}.tmp")
    new, old = os.path.join(stage, "node_modules", name), os.path.join(stage, "node_modules", ".replaced")
    try:
        os.makedirs(new)
        yield new
        if os.path.lexists(folder):
            if not force:
                raise SkillExistsError(f"{folder} was created in the meantime, and is left as it is")
            os.rename(folder, old)
        os.rename(new, folder)
    finally:
        if os.path.lexists(old) and not os.path.lexists(folder):
            os.rename(old, folder)
        shutil.rmtree(stage, ignore_errors=True)
        with suppress(OSError):
            for path in filter(os.path.isdir, missing):
                os.rmdir(path)
