"""The reference's verdicts. Unlike `nested_skills.validate`, it allows a Unicode name and refuses an unknown key."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unicodedata import normalize

from .errors import ParseError
from .parser import find_skill_md, parse_frontmatter
from .reading import BLANK, MISSING, as_path, is_text, read_fields

__all__ = [
    "ALLOWED_FIELDS",
    "MAX_COMPATIBILITY_LENGTH",
    "MAX_DESCRIPTION_LENGTH",
    "MAX_SKILL_NAME_LENGTH",
    "ParseError",
    "find_skill_md",
    "parse_frontmatter",
    "validate",
    "validate_metadata",
]

MAX_SKILL_NAME_LENGTH = 64
MAX_DESCRIPTION_LENGTH = 1024
MAX_COMPATIBILITY_LENGTH = 500
ALLOWED_FIELDS = {"allowed-tools", "compatibility", "description", "license", "metadata", "name"}


def validate(skill_dir: Path) -> list[str]:
    """What is wrong with the skill in a folder; an empty list if nothing is."""
    folder = as_path(skill_dir)
    try:
        found = read_fields(str(folder))
    except ParseError as error:
        return [str(error)]
    if found:
        return validate_metadata(found[1], folder)
    if folder.is_dir():
        return ["Missing required file: SKILL.md"]
    return [f"{'Not a directory' if folder.exists() else 'Path does not exist'}: {folder}"]


def validate_metadata(metadata: dict[str, Any], skill_dir: Path | None = None) -> list[str]:
    """What is wrong with fields that are already parsed. With `skill_dir`, the name must be that folder's."""
    return list(_faults(metadata, skill_dir))


def _faults(fields: dict[str, Any], folder: Path | None) -> Iterator[str]:
    if unknown := fields.keys() - ALLOWED_FIELDS:
        listed = ", ".join(sorted(unknown))
        yield f"Unexpected fields in frontmatter: {listed}. Only {sorted(ALLOWED_FIELDS)} are allowed."
    for key in ("name", "description"):
        if not is_text(fields.get(key)):
            yield (BLANK if key in fields else MISSING).format(key)
        elif key == "name":
            yield from _name_faults(normalize("NFKC", fields[key].strip()), folder)
        elif len(fields[key]) > MAX_DESCRIPTION_LENGTH:
            yield _too_long("Description", fields[key], MAX_DESCRIPTION_LENGTH)
    compatibility = fields.get("compatibility", "")
    if not isinstance(compatibility, str):
        yield "Field 'compatibility' must be a string"
    elif len(compatibility) > MAX_COMPATIBILITY_LENGTH:
        yield _too_long("Compatibility", compatibility, MAX_COMPATIBILITY_LENGTH)


def _name_faults(name: str, folder: Path | None) -> Iterator[str]:
    subject = f"Skill name '{name}'"
    if len(name) > MAX_SKILL_NAME_LENGTH:
        yield _too_long(subject, name, MAX_SKILL_NAME_LENGTH)
    if name.lower() != name:
        yield f"{subject} must be lowercase"
    if name.strip("-") != name:
        yield "Skill name cannot start or end with a hyphen"
    if "--" in name:
        yield "Skill name cannot contain consecutive hyphens"
    if not name.replace("-", "0").isalnum():
        yield f"{subject} contains invalid characters. Only letters, digits, and hyphens are allowed."
    if folder and normalize("NFKC", folder.name) != name:
        yield f"Directory name '{folder.name}' must match skill name '{name}'"


def _too_long(subject: str, text: str, limit: int) -> str:
    return f"{subject} exceeds {limit} character limit ({len(text)} chars)"
