"""Telling the user of `SKILL.md` files that lie outside any container, so that finding nothing is never silent."""

from __future__ import annotations

import json
import os
import sys
from collections import Counter

from .._core import Index
from ..base.folders import PROJECT_FILE
from ..base.paths import real_path
from ..base.shells import quoted
from ..base.wording import counted
from ..discovery.validation import files_outside
from .output import complain, short_path

_MOST_FOLDERS_ADVISED = 3


def point_out_files_outside(index: Index) -> int:
    """Says on stderr how to load the skill files outside any container, and returns how many there are."""
    if files := files_outside(index):
        example = os.path.relpath(files[0], index.location)
        mend = "move or link their folders into .agents/skills"
        if folders := _skill_dirs_for([os.path.relpath(file, index.location) for file in files]):
            flags = " ".join(f"--skill-dir {quoted(folder)}" for folder in folders)
            mend = f"pass {flags}, or add skill_dirs = {json.dumps(folders, ensure_ascii=False)} to {PROJECT_FILE}"
        sys.stdout.flush()
        complain(
            f"found {counted(len(files), 'SKILL.md file')} outside any container, such as {example}. To load them, "
            f"{mend}. To check them where they are: nested-skills validate {quoted(_as_typed(index.location))}"
        )
    return len(files)


def _skill_dirs_for(files: list[str]) -> list[str]:
    """The patterns that cover most of these files, which are relative to the root."""
    kinds: dict[tuple[int, str], list[list[str]]] = {}
    for names in (file.split(os.sep)[:-2] or ["."] for file in files if os.sep in file):
        # Folders below one called "skills" only group them.
        names = names[: names.index("skills") + 1] if "skills" in names else names
        kinds.setdefault((len(names), names[-1]), []).append(names)
    patterns = Counter({"/".join(map(_in_common, zip(*paths, strict=True))): len(paths) for paths in kinds.values()})
    return [pattern for pattern, _ in patterns.most_common(_MOST_FOLDERS_ADVISED)]


def _in_common(names: tuple[str, ...]) -> str:
    return names[0] if len(set(names)) == 1 else "*"


def _as_typed(folder: str) -> str:
    return "." if folder == real_path(".") else short_path(folder)
