"""Telling the user of `SKILL.md` files that lie outside any container, so that finding nothing is never silent."""

from __future__ import annotations

import os
import sys

from .._core import Index
from ..base.folders import PROJECT_FILE
from ..base.paths import real_path
from ..base.shells import quoted
from ..base.wording import counted
from ..discovery.validation import files_outside
from .output import complain, short_path


def point_out_files_outside(index: Index) -> int:
    """Returns how many there are."""
    if files := files_outside(index):
        example = os.path.relpath(files[0], index.location)
        holder = os.path.dirname(os.path.dirname(files[0]))
        mend = "move or link their folders into .agents/skills"
        if os.path.dirname(os.path.dirname(example)):
            mend += f', or add "{os.path.basename(holder)}" to `containers` in {PROJECT_FILE}'
        sys.stdout.flush()
        complain(
            f"found {counted(len(files), 'SKILL.md file')} outside any container, such as {example}. To load them, "
            f"{mend}. To check them where they are: nested-skills validate {quoted(_as_typed(index.location))}"
        )
    return len(files)


def _as_typed(folder: str) -> str:
    return "." if folder == real_path(".") else short_path(folder)
