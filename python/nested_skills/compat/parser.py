"""Reading a skill as the reference does: no repairs, and no name taken from the folder."""

from pathlib import Path
from typing import Any

from .. import _core
from .errors import ParseError, ValidationError
from .models import SkillProperties
from .reading import FILE_NAMES, as_path, read_required, with_text_metadata

__all__ = ["ParseError", "SkillProperties", "ValidationError", "find_skill_md", "parse_frontmatter", "read_properties"]


def find_skill_md(skill_dir: Path) -> Path | None:
    """The folder's `SKILL.md`, else its `skill.md`, else `None`."""
    return next(filter(Path.exists, map(as_path(skill_dir).joinpath, FILE_NAMES)), None)


def parse_frontmatter(content: str) -> tuple[dict[str, Any], str]:
    """The fields and the trimmed body of a SKILL.md's text. Raises `ParseError`."""
    fields, body = _core.parse_exactly(content)
    return with_text_metadata(fields), body.strip()


def read_properties(skill_dir: Path) -> SkillProperties:
    """The properties of the skill in a folder, checked only for a name and a description.

    Raises `ParseError` if the file is missing or unreadable, and `ValidationError` if it lacks one of those two.
    """
    return read_required(str(as_path(skill_dir)))[1]
