"""The headline chart: one panel a race, one bar a contender."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from race import SUBJECT, Race
from report import duration

# Text stays text and ids are fixed, which keeps the file small and its diffs short.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "nested-skills", "font.size": 10}


def draw(races: Sequence[Race], path: Path) -> None:
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(8, 2.2 * len(races)), layout="constrained")
        for race, (axes,) in zip(races, figure.subplots(len(races), squeeze=False), strict=True):
            names = sorted((name for name in race.samples if name not in race.excluded), key=race.median, reverse=True)
            medians = [race.median(name) for name in names]
            bars = axes.barh(names, medians, color=["#2563eb" if name == SUBJECT else "#a8b0bd" for name in names])
            axes.bar_label(bars, [duration(median) for median in medians], padding=4)
            axes.set_title(f"{race.title} (median; shorter is better)", loc="left", fontweight="bold", fontsize=11)
            axes.set(xticks=[], xlim=(0, medians[0] * 1.15))
            axes.tick_params(length=0)
            axes.spines[["top", "right", "bottom"]].set_visible(False)
        path.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(path, metadata={"Date": None})
