"""The table of medians, ratios and targets that ends a run."""

from collections.abc import Iterable, Iterator

from race import SUBJECT, Race, Target

HEADER = ("", "median", "spread", "runs", "ours is", "target")


def table(races: Iterable[Race]) -> list[str]:
    rows = [HEADER, *(row for race in races for row in _rows(race))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, "<>>>><", widths, strict=True)).rstrip()
        for row in rows
    ]


def duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.1f} µs"
    return f"{seconds * 1e3:,.{1 if seconds < 0.1 else 0}f} ms"


def _rows(race: Race) -> Iterator[tuple[str, ...]]:
    yield (race.title, "", "", "", "", "")
    for name, samples in race.samples.items():
        ratio = verdict = ""
        if name in race.excluded:
            verdict = f"not counted: {race.excluded[name]}"
        elif name != SUBJECT:
            speedup = race.median(name) / race.median(SUBJECT)
            ratio = f"{speedup:,.2f}x faster" if speedup >= 1 else f"{1 / speedup:,.2f}x slower"
            verdict = "; ".join(_verdict(target, race) for target in race.targets if target.baseline == name)
        yield (f"  {name}", duration(race.median(name)), f"±{race.spread(name):.0%}", str(len(samples)), ratio, verdict)


def _verdict(target: Target, race: Race) -> str:
    ours, theirs = race.median(SUBJECT), race.median(target.baseline)
    speedup = theirs / ours
    if target.kind == "within":
        met, aim = ours - theirs <= target.limit, f"at most {duration(target.limit)} more"
    elif target.kind == "at least":
        met, aim = speedup >= target.limit, f"at least {target.limit:g}x faster"
    else:
        met, aim = 1 / speedup <= target.limit, f"at most {target.limit:g}x slower"
    return f"{'met' if met else 'MISSED'}: {aim}"
