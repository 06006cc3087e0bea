"""The rows of a bar chart, as wide as the terminal allows."""

from __future__ import annotations

import shutil
from typing import TYPE_CHECKING

from ..base.printable import one_line

if TYPE_CHECKING:
    from .output import Line


class Bars:
    def __init__(self) -> None:
        columns = min(shutil.get_terminal_size((100, 50)).columns, 110)
        self._label_width = max(16, columns * 9 // 20)
        self._bar_width = max(4, columns - self._label_width - 14)

    def row(self, label: str, figure: int, full: int, colour: str, guide: str = "", note: str = "") -> Line:
        from rich.cells import cell_len

        label, width = one_line(label)[-200:], max(2, self._label_width - len(guide))
        # The end of a path says the most.
        while cell_len(label) > width:
            label = f"…{label[2:]}"
        longest = 8 * max(1, self._bar_width - len(note))
        eighths = min(longest, max(1 if figure else 0, round(8 * self._bar_width * figure / (full or 1))))
        bar = "█" * (eighths // 8) + " ▏▎▍▌▋▊▉"[eighths % 8].strip()
        padding = " " * (width - cell_len(label))
        return [(f"  {guide}", "dim"), (f"{label}{padding} {figure:>9,} ", ""), (bar, colour), (note, "dim")]
