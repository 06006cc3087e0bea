"""The reference's catalog, byte for byte. `Session.catalog` is the one that is gated."""

from functools import cache
from pathlib import Path

from ..base.paths import real_among_siblings
from ..text.specification import xml_parts
from .parser import find_skill_md, read_properties
from .reading import as_path, read_required

__all__ = ["find_skill_md", "read_properties", "to_prompt"]


def to_prompt(skill_dirs: list[Path]) -> str:
    """An `<available_skills>` block for these folders, in order. Raises what `read_properties` raises."""
    resolve = cache(lambda path: str(Path(path).resolve()))
    folders = (real_among_siblings(str(as_path(folder)), resolve) for folder in skill_dirs or ())
    return "".join(xml_parts((skill.name, skill.description, file) for file, skill in map(read_required, folders)))
