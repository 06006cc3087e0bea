"""From a folder to its fields. Paths are strings here, because `pathlib` would cost more than the parsing."""

import os
from pathlib import Path
from typing import Any

from .. import _core
from ..errors import SkillFileError
from .errors import ParseError, ValidationError
from .models import SkillProperties

FILE_NAMES = ("SKILL.md", "skill.md")
MISSING = "Missing required field in frontmatter: {}"
BLANK = "Field '{}' must be a non-empty string"


def as_path(path: str | os.PathLike[str]) -> Path:
    return path if isinstance(path, Path) else Path(path)


def is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def with_text_metadata(fields: dict[str, Any]) -> dict[str, Any]:
    if isinstance(metadata := fields.get("metadata"), dict):
        fields["metadata"] = {key: str(value) for key, value in metadata.items()}
    return fields


def read_fields(folder: str) -> tuple[str, dict[str, Any]] | None:
    """The folder's skill file and its fields. `None` if it has no such file."""
    for name in FILE_NAMES:
        file = os.path.join(folder, name)
        try:
            return file, with_text_metadata(_core.read_exactly(file))
        except FileNotFoundError:
            continue
        except SkillFileError as error:
            if not Path(file).exists():  # a loop of links
                continue
            if error.diagnostic.code in ("encoding", "unreadable") or os.path.isdir(file):
                # Callers of the reference catch Python's own error, such as UnicodeDecodeError or IsADirectoryError.
                Path(file).read_text(encoding="utf-8")
            raise ParseError(str(error)) from None
    return None


def read_required(folder: str) -> tuple[str, SkillProperties]:
    """The folder's skill file, which must be there and have a name and a description, and its properties."""
    found = read_fields(folder)
    if found is None:
        raise ParseError(f"SKILL.md not found in {folder}")
    file, fields = found
    name, description = fields.get("name"), fields.get("description")
    if name is None or description is None:
        raise ValidationError(MISSING.format("name" if name is None else "description"))
    if not (is_text(name) and is_text(description)):
        raise ValidationError(BLANK.format("description" if is_text(name) else "name"))
    optional: Any = map(fields.get, ("license", "compatibility", "allowed-tools", "metadata"))
    return file, SkillProperties(name.strip(), description.strip(), *optional)
