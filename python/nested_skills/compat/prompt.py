"""The reference's catalog, byte for byte. `Session.catalog` is the one that is gated."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from ..text.specification import xml_parts
from .parser import find_skill_md, read_properties
from .reading import as_path, read_required

__all__ = ["find_skill_md", "read_properties", "to_prompt"]


def to_prompt(skill_dirs: list[Path]) -> str:
    """An `<available_skills>` block for these folders, in order. Raises what `read_properties` raises."""
    resolve_parent = cache(os.path.realpath)
    read = (read_required(_resolve(skill_dir, resolve_parent)) for skill_dir in skill_dirs or ())
    return "".join(xml_parts((skill.name, skill.description, file) for file, skill in read))


def _resolve(skill_dir: Path, resolve_parent: Callable[[str], str]) -> str:
    """`Path.resolve`, which costs more than reading the skill, with the work shared among a container's skills."""
    path = as_path(skill_dir)
    parent, name = os.path.split(path)
    # Windows also resolves junctions, short names and letter case.
    if name in ("", ".", "..") or os.name == "nt" or os.path.islink(path):
        return str(path.resolve())
    return os.path.join(resolve_parent(parent), name)
