"""Which folders the user trusts to put skills in front of a model.

The store maps real folders to true or false, and the nearest rule above a path decides. A rule for a repository stops
at another repository inside it, unless that is its submodule. A linked worktree goes by its main worktree's rules.
"""

from __future__ import annotations

import errno
import json
import os
import time

from .. import _core
from ..base.folders import global_container, holds_home, require_home, trust_file, user_folder
from ..base.paths import is_nameable, is_within, real_path, upward
from ..errors import SkillFileError, TrustStoreError
from ..settings import hints

_VERSION = 1
_REMEMBERED_FOR = 0.01  # seconds: long enough for thousands of calls, and shorter than it takes to run `trust`


def trust_rules() -> dict[str, bool]:
    """Each folder that was trusted or revoked. Raises `TrustStoreError` if the store is damaged."""
    return _respelled(_written_rules())


def _respelled(written: dict[str, bool]) -> dict[str, bool]:
    """The rules with each folder spelled as on the disk. Where two spellings meet, a revocation wins.

    Links are not followed: a folder's trust must not pass to the target of a link that takes its place.
    """
    rules: dict[str, bool] = {}
    for spelling, trusted in written.items():
        folder = _core.as_stored(spelling)
        rules[folder] = trusted and rules.get(folder, True)
    return rules


def _last_name(folder: str) -> str:
    """The folder's own name, in a form that is the same for all its spellings."""
    return _core.folded(os.path.basename(folder))


def _written_rules() -> dict[str, bool]:
    try:
        store = json.loads(_core.read_text(trust_file()))
        if store["version"] != _VERSION:
            raise ValueError(f"it has version {store['version']!r}, and this release reads {_VERSION}")
        rules = {os.path.normpath(folder): trusted for folder, trusted in store["folders"].items()}
        if not all(os.path.isabs(folder) and isinstance(trusted, bool) for folder, trusted in rules.items()):
            raise ValueError("each rule must be an absolute path with true or false")
    except FileNotFoundError:
        return {}
    except (AttributeError, KeyError, OSError, RecursionError, TypeError, ValueError) as error:
        cause = error.diagnostic.message if isinstance(error, SkillFileError) else error
        raise TrustStoreError(
            f"{trust_file()} is damaged ({cause}), so nothing is trusted. Mend it, or delete it and trust again."
        ) from None
    return {folder: trusted for folder, trusted in rules.items() if is_nameable(folder)}


def trust(folder: hints.StrPath) -> str:
    """Trust a folder and what is below it. Returns the path that was stored."""
    if not os.path.isdir(folder):
        raise NotADirectoryError(errno.ENOTDIR, "Only an existing directory can be trusted", os.fspath(folder))
    return _store(folder, True)


def revoke_trust(folder: hints.StrPath) -> str:
    """Distrust a folder, even inside a trusted one. Returns the path that was stored."""
    return _store(folder, False)


def _store(folder: hints.StrPath, trusted: bool) -> str:
    from ..base.atomic import write_atomically

    stored = real = real_path(folder)
    worktree = _core.worktree_around(real)
    if worktree and (main := _core.main_worktree(worktree)) and not is_within(main, worktree):
        stored = main + real.removeprefix(worktree)
        # Naming a worktree of a dotfiles repository is not naming the home folder.
        stored = real if holds_home(stored) else stored
    require_home(user_folder())
    os.makedirs(user_folder(), exist_ok=True)
    with _core.Lock(f"{trust_file()}.lock"):
        rules = trust_rules()
        # A rule from before the folder was a linked worktree would be nearer, and win.
        rules.pop(real, None)
        store = {"version": _VERSION, "folders": dict(sorted((rules | {stored: trusted}).items()))}
        write_atomically(trust_file(), f"{json.dumps(store, indent=2)}\n".encode(), mode=0o600)
    Trust.changes += 1
    return stored


def is_trusted(path: hints.StrPath) -> bool:
    """Whether the nearest rule above `path`, with links resolved, trusts it. A damaged store trusts nothing."""
    check = Trust()
    trusted = check.covers(real_path(path))
    if check.problem:
        import warnings

        warnings.warn(check.problem, stacklevel=2)
    return trusted


def folder_to_trust(root: str, directory: str) -> str | None:
    """What to trust for a project that the user has not named: its root, unless that holds the home folder.

    Then it is `directory`, where the user is, as below a dotfiles repository; or `None` if that holds it too.
    """
    return next((folder for folder in (root, directory) if not holds_home(folder)), None)


def untrusted_folders(index: _core.Index) -> list[str]:
    """The folders to trust before all of an index's skills can reach a model, such as clones inside the project."""
    return Trust().suppose_all_trusted(index)


class _Folder:
    """What git says of one folder."""

    def __init__(self, path: str) -> None:
        self.is_repository = _core.is_worktree(path)
        self.is_submodule = self.is_repository and _core.superproject(path) is not None
        main = _core.main_worktree(path) if self.is_repository else None
        self.main = None if main and is_within(main, path) else main
        """If it is a linked worktree, the main one. A repository that lies inside its own worktree has none."""


class Trust:
    """The `trusted` option of a session that obeys the store. A change to the store takes effect at once."""

    changes = 0
    """How often this process has written the store."""

    def __init__(self) -> None:
        self.problem: str | None = None
        """What is wrong with the store, if anything."""
        self.withheld: dict[str, None] = {}
        """The folders whose skills were refused, other than those that the user revoked."""
        self._rules: dict[str, bool] = {}
        self._ruled_names: set[str] = set()
        self._unchecked: dict[str, dict[str, bool]] = {}
        """The rules as written, by last name. Others' folders may be on a slow share, so the disk is asked late."""
        self._supposed: dict[str, bool] = {}
        self._answers: dict[str, bool] = {}
        self._store_stamp: object = "not read"
        self._changes_seen = -1
        self._expires = 0.0
        self._folders: dict[str, _Folder] = {}
        self._holders: dict[str, tuple[bool, str | None]] = {}
        """For a container or group: whether its path is a real one, and what it lacks."""

    def __reduce__(self) -> tuple[object, ...]:
        """Pickles only what was withheld, so that a copy reads the store for itself."""
        return Trust, (), {"withheld": dict(self.withheld)}

    def __call__(self, location: str) -> bool:
        """Whether a skill file is trusted. Through a link, both the link's place and its target must be."""
        self._refresh()
        holder, _, name = location.rpartition(os.sep)[0].rpartition(os.sep)
        if (known := self._holders.get(holder)) is None:
            known = self._holders[holder] = real_path(holder) == holder, self._lacking(holder)
        is_real, lacking = known
        # Nearly every skill shares the answer of its container. A link, a clone or a rule of its own may change that.
        if not (holder and is_real) or _core.folded(name) in self._ruled_names or not _core.is_plain_skill(location):
            lacking = self._lacking_for_skill(location)
        if lacking and self._is_undecided(lacking):
            self.withheld[lacking] = None
        return lacking is None

    def lacking(self, real: str) -> str | None:
        """The folder that lacks trust for a real path to have it; `None` if the path is trusted.

        That is the revoked folder or the repository around the path, or else the path itself.
        """
        self._refresh()
        return self._lacking(real)

    def covers(self, real: str) -> bool:
        """Whether a real path is trusted."""
        return self.lacking(real) is None

    def remembered(self, location: str) -> bool:
        """As a call, but each answer is kept until the store changes, whatever happens to the skill's links."""
        self._refresh()
        if location not in self._answers:
            self._answers[location] = self(location)
        return self._answers[location]

    def suppose_all_trusted(self, index: _core.Index) -> list[str]:
        """Takes as trusted, in this object alone, each folder that the skills of `index` lack. Returns those."""
        for skill in index.skills:
            # A folder may link to further ones, so the skill is checked again as if that folder were trusted.
            while skill.scope is not None and not self(skill.location) and self.withheld:
                folder = self.withheld.popitem()[0]
                if self._is_undecided(self.lacking(index.location)):
                    folder = index.location
                self._suppose_trusted(folder)
        return sorted(self._supposed)

    def _is_undecided(self, lacking: str | None) -> bool:
        """Whether a folder lacks trust only because the user has said nothing of it."""
        return lacking is not None and not self._has_rule(lacking)

    def _has_rule(self, folder: str) -> bool:
        if self._unchecked and (written := self._unchecked.pop(_last_name(folder), None)):
            self._rules |= _respelled(written) | self._supposed
        return folder in self._rules

    def _suppose_trusted(self, folder: str) -> None:
        self._supposed[folder] = self._rules[folder] = True
        self._ruled_names.add(_last_name(folder))
        self._holders = {}

    def _lacking_for_skill(self, location: str) -> str | None:
        real, folder = real_path(location), os.path.dirname(location)
        if real == location:
            return self._lacking(folder)
        place = next((above for above in upward(folder) if real_path(above) == above), real_path(folder))
        lacking = self._lacking(place)
        # The bundled files come from the folder, which may be elsewhere than a linked `SKILL.md`.
        for target in dict.fromkeys([real_path(folder), os.path.dirname(real)]):
            lacking = lacking or self._lacking_for_link(target, location, place)
        return lacking

    def _lacking_for_link(self, target: str, location: str, place: str) -> str | None:
        """The folder that lacks trust for a link in `place` to bring in `target`; `None` if none does.

        It is what the link brings in, and not a repository around that, which may hold much more.
        """
        lacking = None if is_within(target, real_path(global_container())) else self._lacking(target)
        if lacking is None or self._has_rule(lacking):
            return lacking
        link = next((folder for folder in upward(location) if os.path.dirname(folder) == place), location)
        linked = real_path(link)
        linked = linked if is_within(target, linked) and not holds_home(linked) else target
        return lacking if is_within(lacking, linked) and self._folder(lacking).is_repository else linked

    def _lacking(self, real: str) -> str | None:
        crossed: list[str] = []  # the repositories on the way up that no superproject answers for
        mains: list[str] = []
        folders = upward(real)
        while folder := next(folders, None):
            if self._has_rule(folder):
                return self._stopped_at(crossed, folder, folder in mains) if self._rules[folder] else folder
            found = self._folder(folder)
            if found.main and found.main not in mains:
                mains.append(found.main)
                real = found.main + real.removeprefix(folder)
                folders = upward(real)
            elif found.is_repository and not found.is_submodule:
                crossed.append(folder)
        return next((folder for folder in crossed if not holds_home(folder)), real)

    def _stopped_at(self, crossed: list[str], trusted: str, is_main: bool) -> str | None:
        """The repository below a trusted folder that its rule does not reach, if one of `crossed` is such."""
        if not crossed:
            return None
        if is_main or self._folder(trusted).is_repository:
            return crossed[0]
        # A plain folder covers the repositories below it, but not one that git ignores from within the folder.
        ignored = next(filter(_core.is_git_ignored, crossed), None)
        return None if ignored is None or _core.is_git_ignored(trusted) else ignored

    def _folder(self, path: str) -> _Folder:
        if (found := self._folders.get(path)) is None:
            found = self._folders[path] = _Folder(path)
        return found

    def _refresh(self) -> None:
        """Forgets what it has seen of the disk once that may have changed, and reads the store again if it has."""
        if time.monotonic() < self._expires and self._changes_seen == Trust.changes:
            return
        is_changed, self._changes_seen = self._changes_seen != Trust.changes, Trust.changes
        try:
            status = os.stat(trust_file())
            stamp: object = status.st_ino, status.st_mtime_ns, status.st_size
        except OSError:
            stamp = None
        if is_changed or stamp != self._store_stamp:
            self._rules, self._unchecked, self.problem = dict(self._supposed), {}, None
            self._answers.clear()
            try:
                for folder, trusted in _written_rules().items():
                    self._unchecked.setdefault(_last_name(folder), {})[folder] = trusted
            except TrustStoreError as error:
                self.problem = str(error)
            self._store_stamp, self._ruled_names = stamp, {*self._unchecked, *map(_last_name, self._supposed)}
        self._folders, self._holders = {}, {}
        self._expires = time.monotonic() + _REMEMBERED_FOR
