"""Whether a write would change what an agent is told, or who decides that."""

from __future__ import annotations

import os
from functools import lru_cache

from .. import _core
from ..base.folders import PROJECT_FILE, global_container, trust_file, user_file, user_folder
from ..base.paths import is_nameable, is_within, upward
from ..discovery.view import index_of
from ..settings import hints

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

_MAX_LINKS_IN_A_PATH = 40
_MAX_FOLDERS_SEARCHED = 10_000
# By name too, for a shell's `$XDG_CONFIG_HOME/…`, whose value a hook cannot know.
_OUR_FILES = (f"/{PROJECT_FILE}", "/nested-skills/config.toml", "/nested-skills/trust.json")


def is_protected(path: hints.StrPath, source: _core.Index | hints.StrPath = ".") -> bool:
    """Whether writing to `path` would create or change a skill, its bundled files, or our configuration or trust.

    `source` is the project's root, where a relative path starts, or its index. Links and `..` are followed.
    """
    return _is_guarded(path, index_of(source), or_holds=True)


def lies_in_protected(path: str, index: _core.Index) -> bool:
    """As `is_protected`, but not for a directory that merely holds a container or our files."""
    return _is_guarded(path, index, or_holds=False)


def _is_guarded(path: hints.StrPath, index: _core.Index, or_holds: bool) -> bool:
    root = index.location
    absolute = os.path.join(root, path)
    if not is_nameable(absolute):
        return False
    real = os.path.realpath(absolute)
    # Hosts read the usual containers themselves, so a project's options cannot take one out.
    containers = {*_core.DEFAULT_CONTAINERS, *map(os.path.normpath, index._options()["containers"])}
    spellings = {os.path.normpath(absolute), real, *_through_links(absolute)}
    if any(_is_by_name(spelling, root, containers, or_holds) for spelling in spellings):
        return True

    # What is left is reached from a container or our own files through a link, or holds one of them.
    if _may_be_linked_skill(real, root):
        index = index.refresh()
    place = index.locate(real)
    scopes = upward(os.path.normpath(os.path.join(root, place or ".")), root)
    above = (os.path.join(scope, container) for scope in scopes for container in containers)
    near = [global_container(), *filter(os.path.lexists, above)]
    ours = (user_folder(), user_file(), trust_file(), os.path.join(root, PROJECT_FILE))
    for guarded in (*map(os.path.realpath, ours), *_reached_from(near), *_reached_from_index(index)):
        if _is_within(real, guarded) or (or_holds and _is_within(guarded, real) and os.path.lexists(guarded)):
            return True
    return or_holds and os.path.isdir(real) and _holds_skills(index, "." if is_within(root, real) else place)


def _through_links(path: str) -> Iterator[str]:
    """The path with more and more of its links resolved, because a container may lie between two of them."""
    for _ in range(_MAX_LINKS_IN_A_PATH):
        link = next(filter(os.path.islink, reversed(list(upward(path)))), None)
        if link is None:
            return
        path = os.path.join(os.path.dirname(link), os.readlink(link)) + path.removeprefix(link)
        yield os.path.normpath(path)


def _is_by_name(path: str, root: str, containers: Iterable[str], or_holds: bool) -> bool:
    """Letter case is ignored, as some file systems ignore it."""
    # A project may itself lie in a container, when it is a skill under development.
    text = path.removeprefix(root.rstrip(os.sep) if is_within(path, root) else "").replace(os.sep, "/").casefold()
    for container in containers:
        segments = container.casefold().split(os.sep)
        leads_to_it = (text.endswith("/" + "/".join(segments[:length])) for length in range(1, len(segments) + 1))
        if f"/{'/'.join(segments)}/" in f"{text}/" or (or_holds and any(leads_to_it)):
            return True
    return text.endswith(_OUR_FILES)


def _may_be_linked_skill(real: str, root: str) -> bool:
    """Only a walk finds the links to a folder, so one is made only for a folder that looks like a skill's."""
    # A `SKILL.md` at the root would make every write a walk.
    folders = (folder for folder in upward(real, root) if not is_within(root, folder))
    return os.path.basename(real).casefold() == "skill.md" or any(
        os.path.exists(os.path.join(folder, name)) for folder in folders for name in ("SKILL.md", "skill.md")
    )


@lru_cache(maxsize=1)
def _reached_from_index(index: _core.Index) -> set[str]:
    """Kept, because a walked index of a large tree has thousands of folders to search."""
    places = {(skill.scope, skill.container) for skill in index.skills if skill.scope is not None}
    # A dangling link or a broken skill is one write away from being a skill.
    faulty = (index.locate(fault.path) for fault in index.diagnostics if fault.code != "ignored-package")
    places.update(filter(None, map(index._container_around, filter(None, faulty))))
    return _reached_from(os.path.join(index.location, *place) for place in places)


def _reached_from(containers: Iterable[str]) -> set[str]:
    """The real path of each container, and of every link in or beyond one."""
    reached = set(map(os.path.realpath, containers))
    pending = list(reached)
    for searched, folder in enumerate(pending):
        try:
            entries = list(os.scandir(folder)) if searched < _MAX_FOLDERS_SEARCHED else []
        except OSError:
            continue
        for entry in entries:
            if not entry.is_symlink():
                pending += [entry.path] if entry.is_dir() and entry.name not in ("node_modules", ".git") else []
            elif (target := os.path.realpath(entry.path)) not in reached:
                reached.add(target)
                pending.append(target)
    return reached


def _holds_skills(index: _core.Index, directory: str | None) -> bool:
    if directory is None or (directory != "." and index._why_no_scope(directory)):
        return False
    options = index._options() | {"global_skills": False}
    return bool(_core.discover(os.path.join(index.location, directory), options).skills)


def _is_within(path: str, folder: str) -> bool:
    return is_within(path.casefold(), folder.casefold())
