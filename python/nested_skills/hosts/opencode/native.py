"""The skills that opencode finds by itself. Those that no index of ours holds are served under the same rules."""

from __future__ import annotations

import os

from ... import _core
from ...base.folders import expand_home, project_root
from ...base.paths import is_within, real_path
from ...discovery.walk import find_skill_dirs
from ...text.content import content_block

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from ...driver.project import Project
    from ...session.session import Session

BUILT_IN = {1: ["customize-opencode"], 2: ["opencode", "report", "browser"]}
"""By opencode's major version."""


def config_folder() -> str:
    """Where opencode keeps the user's configuration, on every platform."""
    return os.path.join(os.environ.get("XDG_CONFIG_HOME") or expand_home("~/.config"), "opencode")


def _global_folders() -> list[str]:
    owners = [config_folder(), expand_home("~/.opencode"), os.environ.get("OPENCODE_CONFIG_DIR")]
    folders = [os.path.join(owner, name) for owner in owners if owner for name in ("skill", "skills")]
    return [*folders, expand_home("~/.claude/skills"), expand_home("~/.agents/skills")]


class NativeSkill:
    """An entry of opencode's registry."""

    def __init__(self, name: str, location: str, description: str | None = None) -> None:
        self.name, self.location, self.description = name, location, description
        self._real = real_path(location) if os.path.isabs(location) else location
        self._file = _core.read_skill(location, "lenient")[0] if os.path.isfile(location) else None
        model_invocable = self._file is None or self._file.model_invocable
        self.skill = _core.restore_skill(name, description or "", None, "", location, model_invocable)
        """The same as a global skill, for our permissions and our catalog."""

    def is_trusted(self, project: Project) -> bool:
        is_global = any(is_within(self.location, folder) for folder in _global_folders())
        worktree = project_root(project.directory)
        is_inside = any(is_within(path, worktree) for path in (self.location, self._real))
        return is_global or not is_inside or project.trusts(self.location)

    def permission(self, project: Project, session: Session) -> str:
        return session.permission(self.skill) if self.is_trusted(project) else "deny"

    def content(self, body: str) -> str:
        files = [str(path) for path in self._file.resources()] if self._file else []
        return content_block(self.name, body, os.path.dirname(self.location) or ".", files)


def expected(directory: str, paths: Iterable[str], major: int) -> Iterator[NativeSkill]:
    """What opencode will find globally and in `skills.paths`. Its registry cannot be read while it starts."""
    yield from (NativeSkill(name, "<built-in>") for name in BUILT_IN[major])
    for folder in [*_global_folders(), *(os.path.join(directory, expand_home(path)) for path in paths)]:
        for found in find_skill_dirs(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else ():
            location = os.path.normpath(os.path.join(folder, found.relative_to(real_path(folder)), "SKILL.md"))
            if os.path.isfile(location) and (skill := _core.read_skill(location, "lenient")[0]):
                yield NativeSkill(skill.name, location)


def foreign(natives: Iterable[NativeSkill], project: Project, index: _core.Index) -> dict[str, NativeSkill]:
    """Those of `natives` that the index neither has nor replaces."""
    index = index if index.walked else index.refresh(".", project.directory)
    folders = {skill.folder_location for skill in index.skills}
    replaced = {skill.name for skill in index.skills_for(".") if skill.scope is None or project.trusts(skill.location)}
    nearby = {skill.name for skill in index.skills_for(project.directory)}

    def is_ours(native: NativeSkill) -> bool:
        if native.name in replaced or (native.name in nearby and is_within(native.location, project.root)):
            return True
        return os.path.dirname(native.location) in folders

    return {native.name: native for native in natives if not is_ours(native)}
