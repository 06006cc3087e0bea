"""Adding someone else's skill, once the user has seen it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from tempfile import TemporaryDirectory
from typing import NamedTuple

from .. import _core
from ..base.paths import is_within, real_path
from ..errors import InvalidSkillError, SkillExistsError, SkillFileError, SkillNotFoundError
from ..settings import hints
from .bundle import Bundle, BundledFile, lost_files, write_files
from .destination import Destination, check_free, check_name, real_entry
from .sources import read_source
from .staging import staged

_LONGEST_NAME = 64
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


class Preview(NamedTuple):
    """A skill that is about to be added. Its text is a stranger's, and is not escaped."""

    name: str
    description: str
    body: str
    text: str
    """The whole `SKILL.md`. Its frontmatter may hold keys, such as `hooks`, that some agents act on."""
    files: tuple[BundledFile, ...]
    """All that will be written, `SKILL.md` first."""
    location: str
    """`folder` as a string."""
    replaces: bool
    lost: tuple[str, ...]
    """The files in `folder` that will be deleted or changed."""
    warnings: tuple[str, ...]
    left_out: tuple[str, ...] = ()
    """What the source holds and is not copied: `.env` files, dependency folders, and what git ignores."""

    @property
    def folder(self) -> hints.Path:
        from pathlib import Path

        return Path(self.location)


def add_skill(
    source: hints.StrPath,
    *,
    confirm: Callable[[Preview], bool],
    skill: str | None = None,
    root: _core.Index | hints.StrPath = ".",
    scope: hints.StrPath | None = ".",
    force: bool = False,
    timeout: float = 60,
) -> hints.Path | None:
    """Copy a skill into `scope`, or among the global skills for `None`, if `confirm` returns `True`.

    `source` is a `zed://skill` link, a folder, a Markdown or zip file or its URL, a GitHub URL, a git URL or
    `owner/repo`. `skill` chooses among several. Returns the new `SKILL.md`, or `None` if `confirm` declined.
    """
    from pathlib import Path

    preview = preview_of(os.fspath(source), skill, Destination(root, scope), force=force, timeout=timeout)
    return Path(write_previewed(preview)) if confirm(preview) is True else None


def write_previewed(preview: Preview) -> str:
    with staged(preview.location, replace=preview.replaces) as stage:
        write_files(stage, preview.files)
        if preview.replaces and not set(lost_files(preview.location, preview.files)) <= set(preview.lost):
            raise SkillExistsError(f"{preview.location} was changed in the meantime, and is left as it is")
    return os.path.join(preview.location, preview.files[0].path)


def preview_of(source: str, wanted: str | None, destination: Destination, *, force: bool, timeout: float) -> Preview:
    bundle = read_source(source, wanted, timeout)
    with TemporaryDirectory(prefix="nested-skills-") as temporary:
        name = _name(bundle, os.path.join(temporary, "head", "_"))
        if wanted and bundle.is_lone_file and wanted not in (name, bundle.folder_name):
            raise SkillNotFoundError(f"the source has no skill named {wanted[:200]!r}; it has {name}")
        folder = destination.folder_for(name, _folder_name(name, bundle))
        if bundle.origin and _lies_in(bundle.origin, folder):
            raise InvalidSkillError(f"the source lies in {folder}, which it would replace; copy it elsewhere first")
        if not force:
            check_free(folder, name, "pass --force to replace it")
        if replaces := force and os.path.lexists(folder):
            destination.check_replaceable(folder)
        copy = os.path.join(temporary, "whole", os.path.basename(folder))
        write_files(copy, bundle.files)
        file = os.path.join(copy, bundle.files[0].path)
        skill, faults = _core.read_skill(file, "validate")
        assert skill is not None  # `_name` has read the same bytes.
        try:
            body, text = skill.body(), _core.read_text(file)
        except SkillFileError as error:
            raise _refusal(error.diagnostic) from None
    warnings = [f"SKILL.md:{fault.line or 1}: {fault.message}" for fault in faults]
    pointers = (file.path for file in bundle.files if file.data.startswith(_LFS_POINTER))
    warnings += [f"{path} is only a Git LFS pointer; run `git lfs pull` in a clone, and add that" for path in pointers]
    if _core.name_problem(name):
        warnings.append(f"its name is not valid, so its folder is called {os.path.basename(folder)}")
    if (reason := destination.why_not_found()) and not destination.namesake(name):
        warnings.append(f"agents will not find it there: {reason}")
    files, lost = tuple(bundle.files), tuple(lost_files(folder, bundle.files) if replaces else ())
    return Preview(name, skill.description, body, text, files, folder, replaces, lost, tuple(warnings), bundle.left_out)


def _lies_in(path: str, folder: str) -> bool:
    return is_within(os.path.abspath(path), folder) or is_within(real_path(path), real_entry(folder))


def _name(bundle: Bundle, scratch: str) -> str:
    write_files(scratch, bundle.files[:1])
    skill, faults = _core.read_skill(os.path.join(scratch, bundle.files[0].path), "lenient")
    if skill is None:
        raise _refusal(next(fault for fault in faults if fault.severity == "error"))
    name = bundle.folder_name if any(fault.code == "no-name" for fault in faults) else skill.name
    if not name:
        raise InvalidSkillError("the skill has no name; its frontmatter needs a `name:` line")
    return name.encode(errors="replace").decode()


def _folder_name(name: str, bundle: Bundle) -> str:
    """The skill's name if that is valid, else its folder's. Failing both, the words of either with hyphens between."""
    if name.startswith(("/", "\\")) or ".." in re.split(r"[/\\]", name):
        check_name(name)  # Another agent might make a path of it.
    given = [name, bundle.folder_name.encode(errors="replace").decode()]
    valid = [each for each in given if not _core.name_problem(each)]
    hyphenated = ["-".join(re.findall(r"[^\W_]+", each.lower()))[:_LONGEST_NAME].rstrip("-") for each in given]
    return next(filter(None, valid + hyphenated), "skill")


def _refusal(fault: _core.Diagnostic) -> InvalidSkillError:
    return InvalidSkillError(f"the source is not a usable skill: SKILL.md:{fault.line or 1}: {fault.message}")
