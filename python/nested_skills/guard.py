"""Whether a write would change what an agent is told, or who decides that."""

from __future__ import annotations

import os

from . import _core
from .config import PROJECT_FILE, global_container, trust_file, user_file, user_folder
from .options import for_core
from .paths import is_within, upward

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from .options import StrPath


def is_protected(path: StrPath, source: _core.Index | StrPath = ".") -> bool:
    """Whether writing to `path` would create or change a skill, its bundled files, or our configuration or trust.

    `source` is the project's root, where a relative path starts, or its index. Links and `..` are followed.
    """
    index = source if isinstance(source, _core.Index) else _core.unwalked(source, for_core({"global_skills": True}))
    absolute = os.path.join(index.location, path)
    if "\0" in absolute:
        return False
    real = os.path.realpath(absolute)
    containers = index._options()["containers"]
    spellings = {os.path.normpath(absolute), real, *_through_links(absolute)}
    if any(_is_by_name(spelling, index.location, containers) for spelling in spellings):
        return True

    # What is left is reached from a container or our own files through a link, or holds one of them.
    place = index.locate(real) or "."
    if _may_be_linked_skill(real, index.location):
        index = index.refresh()
    index = index.refresh(place)
    guarded = [user_folder(), user_file(), trust_file(), os.path.join(index.location, PROJECT_FILE), global_container()]
    guarded += _containers_above(os.path.join(index.location, place), index.location, containers)
    guarded += _skill_paths(index)
    if any(_is_within(real, os.path.realpath(path)) for path in set(guarded)):
        return True
    if not os.path.isdir(real):
        return False
    holds_guarded = any(_is_within(os.path.realpath(path), real) for path in set(guarded) if os.path.lexists(path))
    return holds_guarded or (place != "." and _holds_skills(index, place))


def _through_links(path: str) -> Iterator[str]:
    """The path with more and more of its links resolved, because a container may lie between two of them."""
    for _ in range(40):
        head, tail = path, []
        while os.path.realpath(os.path.dirname(head)) != os.path.dirname(head):
            head, name = os.path.split(head)
            tail.insert(0, name)
        if os.path.islink(head):
            head = os.path.join(os.path.dirname(head), os.readlink(head))
        else:
            head = os.path.normpath(head)
        if (following := os.path.join(head, *tail)) == path:
            return
        path = following
        yield os.path.normpath(path)


def _is_by_name(path: str, root: str, containers: Iterable[str]) -> bool:
    """Letter case is ignored, as some file systems ignore it."""
    # A project may itself lie in a container, when it is a skill under development.
    text = path.removeprefix(root if _is_within(path, root) else "").replace(os.sep, "/").casefold()
    for container in containers:
        segments = os.path.normpath(container).casefold().split(os.sep)
        leads_to_it = (text.endswith("/" + "/".join(segments[:length])) for length in range(1, len(segments) + 1))
        if f"/{'/'.join(segments)}/" in text or any(leads_to_it):
            return True
    return text.endswith(f"/{PROJECT_FILE}")


def _may_be_linked_skill(real: str, root: str) -> bool:
    """Only a walk finds the links to a folder, so one is made only for a folder that looks like a skill's."""
    names = ("SKILL.md", "skill.md")
    folders = upward(real, root)
    return os.path.basename(real).casefold() == "skill.md" or any(
        os.path.exists(os.path.join(folder, name)) for folder in folders for name in names
    )


def _containers_above(path: str, root: str, containers: list[str]) -> Iterator[str]:
    candidates = (os.path.join(folder, container) for folder in upward(path, root) for container in containers)
    return filter(os.path.lexists, candidates)


def _skill_paths(index: _core.Index) -> Iterator[str]:
    for skill in index.skills:
        yield from (skill.location, os.path.dirname(skill.location))
        if skill.scope is not None:
            yield os.path.join(index.location, skill.scope, skill.container)


def _holds_skills(index: _core.Index, directory: str) -> bool:
    options = index._options() | {"global_skills": False}
    is_walked = index._why_no_scope(directory) is None
    return is_walked and bool(_core.discover(os.path.join(index.location, directory), options).skills)


def _is_within(path: str, folder: str) -> bool:
    return is_within(path.casefold(), folder.casefold())
