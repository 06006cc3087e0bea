"""Whether a write would change what an agent is told, or who decides that."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from .. import _core
from ..base.folders import PROJECT_FILE, global_container, state_home, trust_file, user_file, user_folder
from ..base.paths import is_link, is_nameable, is_within, real_path, upward
from ..discovery.view import index_of
from ..settings import hints
from ..settings.options import index_settings
from .host_entries import HOST_FILES, OWN_FILES, has_our_entries

_MAX_LINKS_IN_A_PATH = 40
# These go by name, for a shell's `$XDG_CONFIG_HOME/…`, whose value a hook cannot know.
_OURS_BY_NAME = (
    f"/{PROJECT_FILE}/",
    "/nested-skills/config.toml/",
    "/nested-skills/trust.json/",
    "/hooks/nested-skills.json/",
    "/hooks/nested-skills.local.json/",
    "opencode/nested-skills.js/",
    "/.cache/nested-skills/",
    "/caches/nested-skills/",
    "_home/nested-skills/",
    "_home}/nested-skills/",
)
_PLUGINS = (".opencode/nested-skills.js", "opencode/nested-skills.js")
_HOST_FILE_NAMES = ("hooks.json", "opencode.json", "opencode.jsonc", "settings.json", "settings.local.json")
_HOST_FILE_ENDINGS = ("codex/config.toml", "opencode/config.json")


def is_protected(path: hints.StrPath, source: _core.Index | hints.StrPath = ".") -> bool:
    """Whether writing to `path` would create or change a skill, its bundled files, or our configuration or trust.

    `source` is the project's root, where a relative path starts, or its index. Links and `..` are followed.
    """
    index = index_of(source)
    absolute, places = os.path.join(index.location, path), Protected(index)
    return is_nameable(absolute) and (
        places.includes(absolute) or places.leads_to_container(absolute) or places.lie_below(absolute)
    )


def is_host_file(path: str) -> bool:
    """Whether a file is of a kind in which hosts keep our entries."""
    text = _comparable(path)[:-1]
    return text.rpartition("/")[2] in _HOST_FILE_NAMES or text.endswith(_HOST_FILE_ENDINGS)


class Protected:
    """The protected places, for the length of one check: it looks at each folder once, and walks at most once.

    `scopes` are those that have been touched. What their skills link to is protected too.
    """

    def __init__(self, index: _core.Index, scopes: Iterable[str] = ()) -> None:
        self._index, self._root, self._scopes = index, index.location, list(scopes)
        self._has_walked = False
        # Hosts read the usual containers themselves, so a project's options cannot take one out.
        self._containers = {*_core.DEFAULT_CONTAINERS, *map(os.path.normpath, index_settings(index).containers)}
        self._names = [_comparable(os.sep + container) for container in self._containers]
        self._skill_dirs = [_comparable(pattern).split("/")[:-1] for pattern in index._skill_dirs()]
        self._spellings: dict[str, list[str]] = {}
        self._seen_folders: set[str] = set()
        self._searched: set[str] = set()
        self._links: set[str] = set()
        self._ours = self._our_places()

    def spellings(self, path: str) -> list[str]:
        """The path with more and more of its links resolved, as a container may lie between two. The last is real."""
        if path not in self._spellings:
            folder, name = os.path.split(path)
            if folder == path or name in ("", ".", "..") or is_link(path) or path.count(os.sep) > 200:
                found = [os.path.normpath(path), *_through_links(path), real_path(path)]
            else:
                found = [os.path.join(spelling, name) for spelling in self.spellings(folder)]
                if os.path.lexists(path):
                    found.append(real_path(found[-1]))
            self._spellings[path] = list(dict.fromkeys(reversed(found)))[::-1]
        return self._spellings[path]

    def below_container(self, path: str) -> str | None:
        """What follows the container in a spelling of the path, as `"name/file/"`; `""` for the container itself."""
        parts = (self._inner(spelling).partition(name) for spelling in self.spellings(path) for name in self._names)
        in_skill_dirs = (rest for spelling in self.spellings(path) for rest in self._below_skill_dirs(spelling))
        return next((rest for _, name, rest in parts if name), next(in_skill_dirs, None))

    def _below_skill_dirs(self, path: str) -> Iterator[str]:
        names = _comparable(path).split("/")[:-1]
        for pattern in self._skill_dirs:
            if len(names) < len(pattern) or not all(map(_core.wildcard_matches, pattern, names)):
                continue
            # A folder of skills that is the project, or holds it, must leave the project's other files alone.
            holds_root = is_within(path, self._root) and len(pattern) < len(_comparable(self._root).split("/"))
            below_root = (folder for folder in upward(path, self._root) if folder != self._root)
            if not holds_root or names[-1] == "skill.md" or any(map(has_skill_file, below_root)):
                yield "".join(f"{name}/" for name in names[len(pattern) :])

    def is_bundled_elsewhere(self, path: str) -> bool:
        """Whether it is a skill's bundled file in an index from files, of which this disk knows nothing."""
        skills = () if self._index.on_disk else self._index.skills
        around = (skill for skill in skills if is_within(path, skill.folder_location))
        return any(path in map(str, skill.resources()) for skill in around)

    def is_setting(self, path: str) -> bool:
        """Whether it is our configuration, trust, state or cache, or a file that `install` writes whole."""
        spellings = list(map(_comparable, self.spellings(path)))
        is_named = any(name in spelling for spelling in spellings for name in _OURS_BY_NAME)
        return is_named or spellings[-1].startswith(self._ours)

    def includes(self, path: str) -> bool:
        """Whether it is a container, lies in one or is linked from one, or is a setting."""
        if self.below_container(path) is not None or self.is_setting(path):
            return True
        real = self.spellings(path)[-1]
        self._follow_links_around(real)
        return any(_comparable(folder) in self._links for folder in upward(real))

    def leads_to_container(self, path: str) -> bool:
        """Whether it is the start of a container's name, as `.agents` is."""
        starts = [name[: at + 1] for name in self._names for at in range(1, len(name)) if name[at] == "/"]
        return any(self._inner(spelling).endswith(tuple(starts)) for spelling in self.spellings(path))

    def lie_below(self, path: str) -> bool:
        """Whether a directory holds skills, what they link to, or our settings."""
        real = self.spellings(path)[-1]
        if not self._index.on_disk:
            return self._holds_known_skills(os.path.normpath(path))
        if not os.path.isdir(real):
            return False
        self._follow_links_around(real)
        if self._skill_dirs and self._holds_known_skills(real):
            return True
        owners = list(upward(real))[:3]
        near = [
            os.path.normpath(os.path.join(owner, name))
            for owner in owners
            for name in (*self._containers, *OWN_FILES, *_PLUGINS)
        ]
        held = [
            each
            for each in (*near, global_container(), user_file(), trust_file())
            if is_within(each, real) and _has_content(each)
        ]
        is_linked = any(link.startswith(_comparable(real)) for link in self._links)
        return bool(held) or is_linked or self._holds_host_entries(real, owners) or self._holds_skills(real)

    def _holds_known_skills(self, folder: str) -> bool:
        return any(is_within(skill.location, folder) for skill in self._index)

    def _holds_host_entries(self, real: str, owners: list[str]) -> bool:
        files = (os.path.normpath(os.path.join(owner, name)) for owner in owners for name in HOST_FILES)
        return any(has_our_entries(file) for file in files if is_within(file, real))

    def _holds_skills(self, real: str) -> bool:
        directory = "." if is_within(self._root, real) else self._index.locate(real)
        if directory is None or (directory != "." and self._index._why_no_scope(directory)):
            return False
        options = self._index._options() | {
            "global_skills": False,
            "cache": False,
            "skill_dirs": [],
            "superproject": False,
        }
        return bool(len(_core.discover(os.path.join(self._root, directory), options)))

    def _inner(self, path: str) -> str:
        """The comparable path from the root, if it is inside. A project may itself lie in a container."""
        return _comparable(path.removeprefix(self._root.rstrip(os.sep) if is_within(path, self._root) else ""))

    def _our_places(self) -> tuple[str, ...]:
        ours = [user_folder(), user_file(), trust_file(), state_home(), os.path.join(self._root, PROJECT_FILE)]
        if os.path.isabs(caches := os.environ.get("XDG_CACHE_HOME", "")):
            ours.append(os.path.join(caches, "nested-skills"))
        return tuple(_comparable(real_path(path)) for path in ours)

    def _follow_links_around(self, real: str) -> None:
        """Learns where the containers that could link to a path lead."""
        if not self._seen_folders:
            if self._skill_dirs or _core.superproject(self._root):
                # Only the core knows which folders these give the root, and a guard's index starts out unread.
                self._index = self._index.refresh(".")
            touched = (os.path.normpath(os.path.join(self._root, scope)) for scope in self._scopes)
            owners = {owner for scope in touched for owner in upward(scope, self._root)}
            near = (f"{owner}{os.sep}{container}" for owner in owners for container in self._containers)
            self._follow_links_in([global_container(), *near, *_containers_of(self._index)])
        is_in_skill = os.path.basename(real).casefold() == "skill.md"
        for folder in dict.fromkeys([self._root, *upward(real, self._root)]):
            if folder not in self._seen_folders:
                self._seen_folders.add(folder)
                if is_within(folder, self._root):
                    self._follow_links_in(os.path.join(folder, container) for container in self._containers)
                # A `SKILL.md` at the root would make every write a walk.
                is_in_skill |= not is_within(self._root, folder) and has_skill_file(folder)
        if is_in_skill and not self._has_walked:
            # Only a walk finds every link to a folder, so it is made only for one that looks like a skill's.
            self._has_walked = True
            self._follow_links_in(_containers_of(self._index.refresh()))

    def _follow_links_in(self, containers: Iterable[str]) -> None:
        new = set(map(os.path.normpath, containers)) - self._searched
        self._searched |= new
        targets, dangling = _core.links_in(list(new))
        self._links.update(map(_comparable, [*targets, *map(real_path, dangling)]))


def has_skill_file(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in ("SKILL.md", "skill.md"))


def _has_content(path: str) -> bool:
    try:
        return bool(os.listdir(path))
    except OSError:
        return os.path.isfile(path)


def _containers_of(index: _core.Index) -> list[str]:
    """The containers that hold the index's skills or its faults."""
    places = {(skill.scope, skill.container) for skill in index.skills if skill.scope is not None}
    places.update((".", skill.container) for skill in index.skills_in(None) if os.path.isabs(skill.container))
    # A dangling link or a broken skill is one write away from being a skill.
    faulty = (index.locate(fault.path) for fault in index.diagnostics if fault.code != "ignored-package")
    places.update(filter(None, map(index._container_around, filter(None, faulty))))
    # The links in a folder of skills that is the whole project are not all skills'.
    return [os.path.join(index.location, *place) for place in places if place[1] != "."]


def _through_links(path: str) -> Iterator[str]:
    """The path after each of its links is resolved in turn, from the top."""
    for _ in range(_MAX_LINKS_IN_A_PATH):
        link = next(filter(is_link, reversed(list(upward(path)))), None)
        if link is None:
            return
        path = os.path.join(os.path.dirname(link), os.readlink(link)) + path.removeprefix(link)
        yield os.path.normpath(path)


def _comparable(path: str) -> str:
    """The path with a slash after each level, and without letter case or Unicode form, which some disks ignore."""
    # On Windows, `name::$DATA` is another way to write the file `name`.
    return _core.folded(path.replace(os.sep, "/")).removesuffix("::$data").rstrip("/") + "/"
