"""A skill's bundled files as MCP resources."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from ... import _core
from ..._core import Skill
from ...base.paths import is_within, real_path
from ...errors import SkillError, SkillFileError
from ...session.session import Session

PREFIX = "skill://files/"


def folder_uri(skill: Skill) -> str:
    return f"{PREFIX}{quote(skill.qualified_name, safe='')}/"


def served_files(session: Session, skill: Skill) -> dict[str, Path]:
    """A skill's files by URI. A model reads resources unasked, so only a skill that it may load unasked has any."""
    if session.permission(skill) != "allow":
        return {}
    folder = skill.path.parent
    real_folder = real_path(folder)
    own = (file for file in skill.resources() if is_within(real_path(file), real_folder))
    return {folder_uri(skill) + quote(os.fsencode(file.relative_to(folder).as_posix())): file for file in own}


def find_file(session: Session, uri: str) -> Path | None:
    """The file that is served under a URI. That is only compared with the served ones, and never made into a path."""
    with suppress(SkillError):
        if uri.startswith(PREFIX):
            skill = session.find(unquote(uri.removeprefix(PREFIX).partition("/")[0]))
            return {unquote(key): file for key, file in served_files(session, skill).items()}.get(unquote(uri))
    return None


def read_file(file: Path) -> str | bytes:
    if file.stat().st_size > _core.MAX_FILE_BYTES:
        raise SkillError(f"{file} is larger than {_core.MAX_FILE_BYTES:,} bytes; read it from the disk")
    try:
        return _core.read_text(file)
    except SkillFileError:
        return file.read_bytes()
