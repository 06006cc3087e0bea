"""The strict check, for CI and pre-commit."""

from __future__ import annotations

import errno
import os

from .. import _core
from ..base.paths import upward
from ..settings.options import for_core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Unpack

    from ..settings.types import DiscoverOptions, StrPath


def validate(
    root: StrPath = ".", paths: Iterable[StrPath] = (), **options: Unpack[DiscoverOptions]
) -> list[_core.Diagnostic]:
    """Every fault below `root`, in path order. What breaks the specification is an error.

    With `paths`, only the faults in or below them. Skills there are checked even if they are in no container.
    """
    return examine(root, paths, **options)[1]


def examine(
    root: StrPath, paths: Iterable[StrPath], **options: Unpack[DiscoverOptions]
) -> tuple[int, list[_core.Diagnostic]]:
    """How many skills `validate` read, and what it found."""
    index = _core.discover(root, for_core(options) | {"strictness": "validate"})
    files, faults = {skill.location for skill in index.skills}, set(index.diagnostics)
    chosen = {_as_walked(index, path) for path in paths}
    if chosen:
        named = {file for path in chosen for folder in _skill_folders(path, options) for file in skill_files_at(folder)}
        files = {file for file in files if _is_within(file, chosen)}
        faults = {fault for fault in faults if _is_within(str(fault.path), chosen)}
        walked = set(map(_core.real_path, [*files, *(str(fault.path) for fault in faults)]))
        for file in sorted(named):
            if _core.real_path(file) not in walked:
                walked.add(_core.real_path(file))
                files.add(file)
                faults.update(_core.read_skill(file, "validate")[1])
    return len(files), sorted(faults, key=lambda fault: (fault.path, fault.line or 0, fault.code, fault.message))


def _skill_folders(path: str, options: DiscoverOptions) -> list[str]:
    if skill_files_at(path) or not os.path.isdir(path):
        return [path]
    return list(map(str, _core.find_skill_dirs(path, for_core(options))))


def skill_files_at(path: str) -> list[str]:
    """The `SKILL.md`, in any letter case, that `path` is or directly holds."""
    try:
        candidates = [os.path.join(path, name) for name in sorted(os.listdir(path))]
    except OSError:
        candidates = [path]
    return [file for file in candidates if os.path.basename(file).lower() == "skill.md" and os.path.exists(file)][:1]


def _as_walked(index: _core.Index, path: StrPath) -> str:
    absolute = os.path.join(index.location, path)
    if not os.path.lexists(absolute):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))
    return os.path.normpath(os.path.join(index.location, index.locate(absolute) or absolute))


def _is_within(path: str, folders: set[str]) -> bool:
    return not folders.isdisjoint(upward(path))
