"""The skills that a hook host lists, announces and loads by itself."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from ... import _core
from ..._core import Skill
from ...base.folders import home_folder
from ...base.paths import is_within, real_path, upward
from ...driver.host_skills import HostSkills
from ...driver.project import Project
from ...toolcalls.touches import Touches
from .host import HookHost


class OwnSkills(HostSkills):
    """Works out from a host's containers and settings which skills it handles itself."""

    def __init__(self, host: HookHost, project: Project) -> None:
        self._host = host
        self._root, self._start = project.root, project.directory
        self._lists_skills: bool | None = None

    def shows(self, skill: Skill, call: Touches | None) -> bool:
        if not self._finds(skill, call):
            return False
        is_held_back = self._host.honours_paths and skill.paths and "paths" in skill.frontmatter
        if is_held_back and not (call and self._host.announces_after(call)):
            return False
        if self._lists_skills is None:
            folders = [self._start, self._root] if self._host.lists_upward else [self._start]
            self._lists_skills = self._host.lists_skills(self._host.settings(folders))
        return self._lists_skills

    def _finds(self, skill: Skill, call: Touches | None) -> bool:
        """Whether the host knows of the skill: from the start, or because of `call`."""
        host = self._host
        if skill.scope is None:
            return self._is_among(skill, host.user_containers(), home_folder())
        scope = os.path.normpath(os.path.join(self._root, skill.scope))
        if not self._is_among(skill, [os.path.join(scope, container) for container in host.containers], scope):
            return False
        if scope in (upward(self._start, self._root) if host.lists_upward else [self._start]):
            return True
        if call is None or not host.announces_after(call) or not is_within(scope, self._start):
            return False
        return any(is_within(real_path(path), scope) for path in call.paths) and not _core.is_git_ignored(scope)

    def _is_among(self, skill: Skill, containers: list[str], owner: str) -> bool:
        """Whether one of `containers` has the skill. People copy it for each host, and an index has only one."""
        holder = os.path.normpath(os.path.join(owner, skill.container))
        inner = skill.folder_location.removeprefix(os.path.join(holder, ""))
        inner = inner if self._host.lists_groups else os.path.basename(inner)
        return any(os.path.isfile(os.path.join(container, inner, "SKILL.md")) for container in containers)

    def expands(self, skill: Skill, name: str, message: str) -> bool:
        sigil = self._host.sigil
        return sigil is not None and f"{sigil}{name}" in message and self._finds(skill, None)

    def invocations_in(self, message: str) -> str:
        sigil = self._host.sigil
        return message if sigil in (None, "/") else message.replace(sigil, "@")

    def file_loaded_by(self, call: Touches, scopes: Iterable[str]) -> str | None:
        tool, key = self._host.skill_tool or (None, "")
        wanted = call.arguments.get(key)
        if call.tool != tool or not isinstance(wanted, str):
            return None
        scope, _, name = wanted.strip().removeprefix("/").rpartition(":")
        if scope:
            owners = [os.path.join(self._start, scope), os.path.join(self._root, scope)]
        else:
            owners = [*upward(self._start, self._root), *(os.path.join(self._root, each) for each in scopes)]
        containers = [os.path.join(owner, container) for owner in owners for container in self._host.containers]
        containers += [] if scope else self._host.user_containers()
        return next((file for container in containers for file in _files_named(name, container)), None)


def _files_named(name: str, container: str) -> Iterator[str]:
    """The skill files in a container that a host knows by this name, which is their folder's or their own."""
    from ...driver.loading import as_far_as_read

    for folder in sorted(os.listdir(container)) if os.path.isdir(container) else ():
        file = os.path.join(container, folder, "SKILL.md")
        if os.path.isfile(file) and name in (folder, *(skill.name for skill in as_far_as_read(file))):
            yield file
