"""Which folders the user trusts to put skills in front of a model."""

from __future__ import annotations

import errno
import json
import os
import time

from .. import _core
from ..base.folders import global_container, trust_file, user_folder
from ..base.paths import is_within, upward
from ..errors import SkillFileError, TrustStoreError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..settings.types import StrPath

_VERSION = 1
_REPOSITORIES_REMEMBERED_FOR = 1.0  # seconds: long enough for one pass over every skill


def trust_rules() -> dict[str, bool]:
    """Each folder that was trusted or revoked. Raises `TrustStoreError` if the store is damaged."""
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
    return rules


def trust(folder: StrPath) -> str:
    """Trust a folder and what is below it. Returns the path that was stored."""
    if not os.path.isdir(folder):
        raise NotADirectoryError(errno.ENOTDIR, "Only an existing directory can be trusted", os.fspath(folder))
    return _store(folder, True)


def revoke_trust(folder: StrPath) -> str:
    """Distrust a folder, even inside a trusted one. Returns the path that was stored."""
    return _store(folder, False)


def _store(folder: StrPath, trusted: bool) -> str:
    from ..base.atomic import lock, write_atomically

    stored = real = os.path.realpath(folder)
    worktree = _core.worktree_around(real)
    if worktree and (main := _core.main_worktree(worktree)) and not is_within(main, worktree):
        stored = main + real.removeprefix(worktree)
    os.makedirs(user_folder(), exist_ok=True)
    with lock(f"{trust_file()}.lock"):
        rules = trust_rules()
        # A rule from before the folder was a linked worktree would be nearer, and win.
        rules.pop(real, None)
        store = {"version": _VERSION, "folders": dict(sorted((rules | {stored: trusted}).items()))}
        write_atomically(trust_file(), f"{json.dumps(store, indent=2)}\n".encode(), mode=0o600)
    return stored


def is_trusted(path: StrPath) -> bool:
    """Whether the nearest rule above `path`, with links resolved, trusts it. A damaged store trusts nothing."""
    check = Trust()
    trusted = check.lacking(os.path.realpath(path)) is None
    if check.problem:
        import warnings

        warnings.warn(check.problem, stacklevel=2)
    return trusted


def untrusted_folders(index: _core.Index) -> list[str]:
    """The folders to trust before all of an index's skills can reach a model, such as git-ignored repositories."""
    check = Trust()
    needed = set()
    for skill in index.skills:
        # Each answer is supposed to be granted, since a folder may link to further ones.
        while skill.scope is not None and not check(skill.location) and check.withheld:
            folder = check.withheld.popitem()[0]
            if (for_root := check.lacking(index.location)) and for_root not in check._rules:
                folder = index.location
            needed.add(folder)
            check._rules[folder] = True
    return sorted(needed)


class Trust:
    """The `trusted` option of a session that obeys the store. A change to the store takes effect at once."""

    def __init__(self) -> None:
        self.problem: str | None = None
        """What is wrong with the store, if anything."""
        self.withheld: dict[str, None] = {}
        """The folders whose skills were refused, other than those that the user revoked."""
        self._file = trust_file()
        self._global = os.path.realpath(global_container())
        self._rules: dict[str, bool] = {}
        self._signature: object = "not read"
        self._repositories: dict[str, tuple[bool, str | None, bool]] = {}
        self._expires = 0.0

    def __call__(self, location: str) -> bool:
        """Whether a skill file is trusted. Through a link, both the link's place and its target must be."""
        real = _core.real_path(location)
        holder = os.path.dirname(location)
        while real != location and os.path.realpath(holder) != holder:
            holder = os.path.dirname(holder)
        lacking = self.lacking(holder)
        if lacking is None and real != location:
            # The bundled files come from the folder, which may be elsewhere than a linked `SKILL.md`.
            for target in dict.fromkeys([os.path.realpath(os.path.dirname(location)), os.path.dirname(real)]):
                lacking = lacking or self._lacking_for_link(target, location, holder)
        if lacking and lacking not in self._rules:
            self.withheld[lacking] = None
        return lacking is None

    def _lacking_for_link(self, target: str, location: str, holder: str) -> str | None:
        """Asks for what the link brings in, and not for a repository around that, such as a home directory."""
        lacking = None if is_within(target, self._global) else self.lacking(target)
        if lacking is None or lacking in self._rules:
            return lacking
        link = next(folder for folder in upward(location) if os.path.dirname(folder) == holder)
        linked = os.path.realpath(link)
        linked = linked if is_within(target, linked) else target
        return lacking if is_within(lacking, linked) and self._repository(lacking)[2] else linked

    def lacking(self, real: str) -> str | None:
        """`None` if a real path is trusted. Otherwise the revoked folder or the repository around it, or itself."""
        self._refresh()
        return self._lacking(real, frozenset())

    def _lacking(self, real: str, left: frozenset[str]) -> str | None:
        """`left` has the linked worktrees that led here: a repository may lie inside one of its own."""
        outermost = real
        for folder in upward(real):
            if folder in self._rules:
                return None if self._rules[folder] else folder
            is_repository, main, is_ignored = self._repository(folder)
            if main and folder not in left and not is_within(main, folder):
                return self._lacking(main + real.removeprefix(folder), left | {folder})
            if is_ignored:
                return folder
            outermost = folder if is_repository else outermost
        return outermost

    def _repository(self, folder: str) -> tuple[bool, str | None, bool]:
        """Whether `folder` is a repository, its main worktree if it is a linked one, and whether it is git-ignored."""
        known = self._repositories
        if folder not in known:
            found = _core.is_worktree(folder)
            main = _core.main_worktree(folder) if found else None
            known[folder] = found, main, found and _core.is_git_ignored(folder)
        return known[folder]

    def _refresh(self) -> None:
        if time.monotonic() > self._expires:
            self._repositories, self._expires = {}, time.monotonic() + _REPOSITORIES_REMEMBERED_FOR
        try:
            status = os.stat(self._file)
            signature: object = status.st_ino, status.st_mtime_ns, status.st_size
        except OSError:
            signature = None
        if signature != self._signature:
            try:
                self._rules, self.problem = trust_rules(), None
            except TrustStoreError as error:
                self._rules, self.problem = {}, str(error)
            self._signature = signature
