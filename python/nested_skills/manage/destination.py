"""Where a new skill goes, and what is there now."""

from __future__ import annotations

import os

from .. import _core
from ..base.folders import global_container, home_folder, require_home
from ..base.paths import is_link, is_within, real_path, upward, walk
from ..discovery.view import index_of
from ..errors import InvalidSkillError, SkillError, SkillExistsError
from ..settings import hints
from ..settings.options import index_settings
from .staging import recover

CONTAINER = os.path.join(".agents", "skills")
_DEVICE_NAMES = {"con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(1, 10))}


def check_name(name: str) -> None:
    if problem := _core.name_problem(name.encode(errors="replace").decode()):
        raise InvalidSkillError(f"the name {name[:200]!r} {problem}")
    if os.name == "nt" and name in _DEVICE_NAMES:
        raise InvalidSkillError(f"the name {name!r} is reserved for a device on Windows; choose another")


class Destination:
    """The `.agents/skills` of one scope, or the global one for `None`."""

    def __init__(self, root: _core.Index | hints.StrPath, scope: hints.StrPath | None) -> None:
        self._index = index = index_of(root)
        self._scope = None if scope is None else index.locate(scope)
        if scope is None:
            self.container = global_container()
            require_home(self.container)
        elif self._scope is None:
            raise InvalidSkillError(f"the scope {os.fspath(scope)} is outside the root, {index.location}")
        elif not os.path.isdir(os.path.join(index.location, self._scope)):
            raise InvalidSkillError(f"the scope {os.fspath(scope)} is not a directory; create it first")
        else:
            self.container = os.path.normpath(os.path.join(index.location, self._scope, CONTAINER))

    def namesake(self, name: str) -> _core.Skill | None:
        """The scope's skill of this name, in whichever container it is."""
        return next((skill for skill in self._neighbours() if skill.name == name), None)

    def folder_for(self, name: str, folder_name: str) -> str:
        """The folder for a new skill: a namesake's own if there is one, as only one of the two would load."""
        folder = os.path.join(self.container, folder_name)
        recover(folder)
        if namesake := self.namesake(name):
            recover(namesake.folder_location)
            return namesake.folder_location
        if not is_link(folder) and any(_is_grouped_in(folder, skill) for skill in self._neighbours()):
            raise SkillExistsError(f"{folder} is a group of other skills, and is never replaced; move it first")
        return folder

    def check_replaceable(self, folder: str) -> None:
        check_not_behind_link(folder, self._scope, self._index)

    def _neighbours(self) -> list[_core.Skill]:
        self._index = self._index.refresh(self._scope or ".")
        return self._index.skills_in(self._scope)

    def why_not_found(self) -> str | None:
        """Why discovery would pass over a skill that is put here, if it would."""
        if self._scope is None:
            return None
        if CONTAINER not in map(os.path.normpath, index_settings(self._index).containers):
            return f"{CONTAINER} is not among the configured containers"
        return None if self._scope == "." else self._index._why_no_scope(self._scope)


def check_free(folder: str, name: str, remedy: str) -> None:
    if os.path.lexists(folder):
        raise SkillExistsError(f"a skill named {name} already exists at {folder}; {remedy}")


def files_in(folder: str) -> list[str]:
    """Every file and link that deleting `folder` would delete, hidden ones too. Of a link, none."""
    paths = (os.path.join(parent, name) for parent, folders, files in walk(folder) for name in folders + files)
    return [path for path in paths if is_link(path) or not os.path.isdir(path)]


def real_entry(path: str) -> str:
    """`path` with every link resolved but its own."""
    return os.path.join(real_path(os.path.dirname(path)), os.path.basename(path))


def _is_grouped_in(folder: str, skill: _core.Skill) -> bool:
    return is_within(os.path.dirname(os.path.dirname(skill.location)), folder)


def check_not_behind_link(folder: str, scope: str | None, index: _core.Index) -> None:
    """Refuses a folder in a linked scope, container or group. A link among a scope's own containers is none."""
    holder = os.path.dirname(folder)
    top = home_folder() if scope is None else None
    link = next((path for path in upward(holder, top) if path != top and is_link(path)), None)
    containers = () if scope is None else index_settings(index).containers
    own = (os.path.normpath(os.path.join(index.location, scope or "", container)) for container in containers)
    if link and not any(is_within(real_path(holder), container) for container in own):
        raise SkillError(
            f"{os.path.basename(folder)} is reached through the link {link}, and a link's target is never deleted; "
            f"remove that link, or {real_entry(folder)}"
        )
