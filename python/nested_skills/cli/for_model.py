"""The session behind `--by model`. A model picks the flags and the directory, so neither may loosen a rule."""

from __future__ import annotations

import os

from .. import _core
from ..base.folders import PROJECT_FILE
from ..base.paths import real_path, upward
from ..driver.project import Project
from ..hosts.switches import HostSwitch
from ..policy.permissions import permission
from ..policy.trust import trust_rules
from ..settings.checks import VERDICTS
from .dispatch import UsageError
from .flags import settings_of
from .project import root_of, start_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from ..session.session import Session


def model_session(arguments: Namespace, host: str | None = None, has_catalog: bool = True) -> Session:
    """What an installed agent would have here. The switches of `host` hold too, or with none, those of every host."""
    if settings_of(arguments).given():
        raise UsageError(f"--by model takes no options for discovery or the session; set them in {PROJECT_FILE}")
    root, here = root_of(arguments), real_path(".")
    project = Project(start_in(root), root).checked()
    project.settings = project.settings.replace(host_switch=HostSwitch(host, project.root, project.directory))
    return project.session(permissions=_OtherProjects(project.root, here), has_catalog=has_catalog)


class _OtherProjects:
    """The rules of each other trusted project that holds a skill, which is known there by another id."""

    def __init__(self, root: str, here: str) -> None:
        self._root, self._here = root, here
        self._around: dict[str, list[Project]] = {}
        self._projects: dict[str, Project | None] = {root: None}

    def __call__(self, skill: _core.Skill) -> str:
        scope = None if skill.scope is None else os.path.normpath(os.path.join(self._root, skill.scope))
        verdicts = []
        for project in self._projects_around(scope or self._here):
            there = scope and os.path.relpath(scope, project.root).replace(os.sep, "/")
            known = _core.restore_skill(skill.name, "", there, skill.container, skill.location, skill.model_invocable)
            verdicts.append(permission(project.settings.permissions, known))
        return max(verdicts, key=VERDICTS.index, default="allow")

    def _projects_around(self, directory: str) -> list[Project]:
        if directory not in self._around:
            self._around[directory] = list(filter(None, map(self._project_at, upward(directory))))
        return self._around[directory]

    def _project_at(self, folder: str) -> Project | None:
        if folder not in self._projects:
            is_root = _core.is_worktree(folder) or os.path.isfile(os.path.join(folder, PROJECT_FILE))
            # With no repository, the agent most likely started in the folder that the user trusted.
            is_root = is_root or (not _core.worktree_around(self._root) and folder in trust_rules())
            project = Project(folder, folder) if is_root else None
            self._projects[folder] = project.checked() if project and project.trusted else None
        return self._projects[folder]
