"""Skills that do not load, and so can be named only by their folders."""

from __future__ import annotations

import os

from .. import _core
from ..base.folders import global_container
from ..base.paths import is_within
from ..errors import AmbiguousSkillError

_FAULTS_OF_A_FOLDER = ("dangling-link", "link-not-followed", "no-skill-file")


class BrokenSkill:
    """Its attributes are those of a `Skill`. Nothing need exist at `location`."""

    def __init__(self, location: str, scope: str | None, container: str) -> None:
        self.location, self.scope, self.container = location, scope, container
        self.name = os.path.basename(os.path.dirname(location))
        self.id = f"{scope or '~'}:{self.name}"


def broken_skill(name: str, index: _core.Index) -> BrokenSkill | None:
    """The one that a folder's name, an id or a folder's absolute path means."""
    found = {os.path.dirname(skill.location): skill for fault in index.diagnostics if (skill := _at(fault, index))}
    matches = {
        folder: skill
        for folder, skill in found.items()
        if name in (skill.name, skill.id, folder) and not any(is_within(each.location, folder) for each in index.skills)
    }
    if len(matches) > 1:
        ids = [skill.id for skill in matches.values()]
        raise AmbiguousSkillError(name, ids if len(set(ids)) == len(ids) else list(matches))
    return next(iter(matches.values()), None)


def _at(fault: _core.Diagnostic, index: _core.Index) -> BrokenSkill | None:
    if fault.path.name.lower() == "skill.md":
        file = fault.path
    elif fault.code in _FAULTS_OF_A_FOLDER:
        file = fault.path / "SKILL.md"
    else:
        return None
    if file.parent.parent.is_relative_to(global_container()):
        return BrokenSkill(str(file), None, _core.GLOBAL_CONTAINER)
    if not file.parent.parent.is_relative_to(index.root):
        return None
    place = index._container_around(file.parent.relative_to(index.root))
    return BrokenSkill(str(file), *place) if place and file.parent != index.root.joinpath(*place) else None
