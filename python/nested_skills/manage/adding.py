"""Adding someone else's skill, once the user has seen it."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

from .. import _core
from ..errors import InvalidSkillError, SkillFileError
from .bundle import Bundle, BundledFile, write_files
from .destination import Destination, check_name, staged
from .sources import read_source

if TYPE_CHECKING:
    from ..options import StrPath


class Preview(NamedTuple):
    """A skill that is about to be added. Its text is a stranger's, and is not escaped."""

    name: str
    description: str
    body: str
    text: str
    """The whole `SKILL.md`. Its frontmatter may hold keys, such as `hooks`, that some agents act on."""
    files: tuple[BundledFile, ...]
    """All that will be written, `SKILL.md` first."""
    folder: Path
    replaces: bool
    warnings: tuple[str, ...]


def add_skill(
    source: StrPath,
    *,
    confirm: Callable[[Preview], bool],
    skill: str | None = None,
    root: _core.Index | StrPath = ".",
    scope: StrPath | None = ".",
    force: bool = False,
    timeout: float = 60,
) -> Path | None:
    """Copy a skill into `scope`, or among the global skills for `None`, if `confirm` returns `True`.

    `source` is a `zed://skill` link, a folder, a Markdown file or its URL, a GitHub URL, a git URL or `owner/repo`.
    `skill` chooses among several. Returns the new `SKILL.md`, or `None` if `confirm` declined.
    """
    destination = Destination(root, scope)
    preview = _preview(read_source(os.fspath(source), skill, timeout), destination, force)
    if confirm(preview) is not True:
        return None
    with staged(str(preview.folder), force=preview.replaces) as stage:
        write_files(stage, preview.files)
    return preview.folder / preview.files[0].path


def _preview(bundle: Bundle, destination: Destination, force: bool) -> Preview:
    with TemporaryDirectory(prefix="nested-skills-") as temporary:
        name = _name(bundle, os.path.join(temporary, "_"))
        folder = destination.folder_for(name, force=force, remedy="pass --force to replace it")
        write_files(os.path.join(temporary, name), bundle.files)
        file = os.path.join(temporary, name, bundle.files[0].path)
        skill, faults = _core.read_skill(file, "validate")
        assert skill is not None  # `_name` has read the same bytes.
        try:
            body, text = skill.body(), _core.read_text(file)
        except SkillFileError as error:
            raise _refusal(error.diagnostic) from None
    warnings = [f"SKILL.md:{fault.line or 1}: {fault.message}" for fault in faults]
    if reason := destination.why_not_found():
        warnings.append(f"agents will not find it there: {reason}")
    files = tuple(bundle.files)
    return Preview(name, skill.description, body, text, files, Path(folder), os.path.lexists(folder), tuple(warnings))


def _name(bundle: Bundle, scratch: str) -> str:
    write_files(scratch, bundle.files[:1])
    skill, faults = _core.read_skill(os.path.join(scratch, bundle.files[0].path), "lenient")
    if skill is None:
        raise _refusal(next(fault for fault in faults if fault.severity == "error"))
    name = bundle.folder_name if any(fault.code == "no-name" for fault in faults) else skill.name
    if not name:
        raise InvalidSkillError("the skill has no name; its frontmatter needs a `name:` line")
    check_name(name)
    return name


def _refusal(fault: _core.Diagnostic) -> InvalidSkillError:
    return InvalidSkillError(f"the source is not a usable skill: SKILL.md:{fault.line or 1}: {fault.message}")
