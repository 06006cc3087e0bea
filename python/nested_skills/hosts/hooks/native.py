"""The skills that a host lists or announces itself, and that we therefore do not repeat."""

from __future__ import annotations

import os

from ... import _core
from ...base.paths import is_within, upward

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..._core import Skill
    from ...driver.project import Project
    from .dialects import Dialect


def host_has(host: Dialect, project: Project, skill: Skill, opened: Sequence[str] = ()) -> bool:
    """`opened` are the paths that the host has just seen through one of its revealing tools."""
    if skill.scope is None:
        return _is_among(host, skill, host.user_containers(), os.path.expanduser("~"))
    scope = os.path.normpath(os.path.join(project.root, skill.scope))
    if not _is_among(host, skill, [os.path.join(scope, container) for container in host.containers], scope):
        return False
    if scope in (upward(project.directory, project.root) if host.lists_upward else [project.directory]):
        return True
    is_opened = is_within(scope, project.directory) and any(is_within(os.path.realpath(path), scope) for path in opened)
    return is_opened and not _core.is_git_ignored(scope)


def _is_among(host: Dialect, skill: Skill, containers: list[str], owner: str) -> bool:
    """People link or copy a skill into each host's container, and we keep only the first of those."""
    folder = skill.folder_location
    if host.lists_groups:
        inner = os.path.relpath(folder, os.path.join(owner, skill.container))
    else:
        inner = os.path.basename(folder)
    return any(os.path.isfile(os.path.join(container, inner, "SKILL.md")) for container in containers)
