"""The strict check, for CI and pre-commit."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterable, Mapping
from itertools import chain

from .. import _core
from ..base.folders import PROJECT_FILE
from ..base.paths import real_path, upward
from ..base.wording import did_you_mean
from ..settings import hints
from ..settings.options import Settings, ValidationSettings, for_core


def validate(
    root: hints.StrPath = ".",
    paths: Iterable[hints.StrPath] = (),
    *,
    severities: Mapping[str, str] | None = None,
    **options: hints.Unpack[hints.DiscoverOptions],
) -> list[_core.Diagnostic]:
    """Every fault below `root`, in path order. What breaks the specification is an error.

    With `paths`, only the faults in or below them. Skills there are checked even if they are in no container.
    `severities` maps a code to `"off"`, `"warning"` or `"error"`. With `strict=True`, all that strict discovery refuses
    is an error regardless.
    """
    chosen = ValidationSettings({"severities": severities or {}}).severities
    return judged(Examination(root, paths, **options).faults, chosen, options.get("strict", False))


class Examination:
    """The skill files that `validate` reads, and their faults before any setting has judged them."""

    def __init__(
        self, root: hints.StrPath, paths: Iterable[hints.StrPath], **options: hints.Unpack[hints.DiscoverOptions]
    ) -> None:
        self.index = index = _core.discover(root, for_core(options) | {"strictness": "validate"})
        self.files, self.faults = {skill.location for skill in index.skills}, set(index.diagnostics)
        if chosen := {_as_walked(index, path) for path in paths}:
            self._narrow_to(chosen, options)

    def _narrow_to(self, chosen: set[str], options: hints.DiscoverOptions) -> None:
        named = {file for path in chosen for folder in _skill_folders(path, options) for file in skill_files_at(folder)}
        self.files = {file for file in self.files if _is_within(file, chosen)}
        self.faults = {fault for fault in self.faults if _is_within(str(fault.path), chosen)}
        walked = set(map(real_path, [*self.files, *(str(fault.path) for fault in self.faults)]))
        for file in sorted(named):
            if real_path(file) not in walked:
                walked.add(real_path(file))
                self.files.add(file)
                self.faults.update(_core.read_skill(file, "validate")[1])


def judged(faults: Iterable[_core.Diagnostic], severities: Mapping[str, str], strict: bool) -> list[_core.Diagnostic]:
    """The faults that are not turned off, with the severities that were chosen, in path order."""
    severities = {**severities, **dict.fromkeys(_core.STRICT_CODES if strict else (), "error")}
    kept = [
        _core.restore_diagnostic(fault.code, severity == "error", fault.path, fault.line, fault.message)
        for fault in faults
        if (severity := severities.get(fault.code, fault.severity)) != "off"
    ]
    return sorted(kept, key=lambda fault: (fault.path, fault.line or 0, fault.code, fault.message))


def bad_pins(index: _core.Index, pinned: Iterable[str], file: str) -> list[_core.Diagnostic]:
    """A warning about `file` for each of its `pinned` that names no scope."""
    message = 'pinned "{}" has no skills; pin a directory that owns a container'
    bad = (pin for pin in pinned if (scope := index.locate(pin)) is None or not index.skills_in(scope))
    return [_core.restore_diagnostic("bad-pin", False, file, None, message.format(pin)) for pin in bad]


def unmatched_keys(index: _core.Index, settings: Settings) -> list[str]:
    """A sentence for each key of a project's `[permissions]` and `[paths]` that matches no skill in `index`.

    Such a key is most likely a typing mistake, and leaves the skill that it was meant for without its rule.
    """
    permissions = [key for rules in settings.permissions if not callable(rules) for key in rules]
    names = {skill.name for skill in index.skills}

    def is_matched(key: str) -> bool:
        # "*" is a default for any skill that may come, and each user has other global skills.
        is_general = key == "*" or key.startswith("~:")
        return is_general or key in names or any(_core.deciding_keys([key], skill) for skill in index.skills)

    def mend(key: str) -> str:
        known = {skill.qualified_name for skill in index.skills} if ":" in key else names
        return did_you_mean(key, known) or " Correct it, or remove it."

    return [
        f'"{key}" under [{table}] in {PROJECT_FILE} matches no skill here.{mend(key)}'
        for table, keys in (("permissions", permissions), ("paths", settings.skill_paths))
        for key in keys
        if not is_matched(key)
    ]


def files_outside(index: _core.Index) -> list[str]:
    """The `SKILL.md` files outside any container, but for those in a folder that a container links to."""
    if not (files := index._outside()):
        return []
    real = {file: real_path(file) for file in files}
    around = {folder for file in real.values() for folder in upward(file)}
    known = chain((skill.location for skill in index.skills), (str(fault.path) for fault in index.diagnostics))
    loaded = around.intersection(os.path.dirname(real_path(file)) for file in known if _is_skill_file(file))
    return [file for file in files if not _is_within(real[file], loaded)]


def count_broken_skills(index: _core.Index) -> int:
    """How many skills an error keeps from loading."""
    return len({fault.path for fault in index.diagnostics if fault.severity == "error"})


def _is_skill_file(path: str) -> bool:
    return os.path.basename(path).lower() == "skill.md"


def _skill_folders(path: str, options: hints.DiscoverOptions) -> list[str]:
    if skill_files_at(path) or not os.path.isdir(path):
        return [path]
    return list(map(str, _core.find_skill_dirs(path, for_core(options))))


def skill_files_at(path: str) -> list[str]:
    """The `SKILL.md`, in any letter case, that `path` is or directly holds."""
    try:
        candidates = [os.path.join(path, name) for name in sorted(os.listdir(path))]
    except OSError:
        candidates = [path]
    return [file for file in candidates if _is_skill_file(file) and os.path.exists(file)][:1]


def _as_walked(index: _core.Index, path: hints.StrPath) -> str:
    absolute = os.path.join(index.location, path)
    if not os.path.lexists(absolute):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))
    return os.path.normpath(os.path.join(index.location, index.locate(absolute) or absolute))


def _is_within(path: str, folders: set[str]) -> bool:
    return not folders.isdisjoint(upward(path))
