"""The token figures of trees, as rows of a Markdown table: `python benches/tokens.py small path/to/a/repository`.

It exits 1 if a tree starts at over 60% of the specification's XML, or is billed no less than with that.
"""

import sys
from pathlib import Path

import nested_skills as ns
import trees

missed = []
for name in sys.argv[1:]:
    report = ns.cost(ns.discover(trees.tree(name) if name in trees.SHAPES else name))
    start, bills = report.at_start + report.scope_table, report.caching
    worst = (report.worst.tokens if report.worst else report.at_start) + report.scope_table
    cells = [f"{len(report.skills):,}", f"{report.ungated:,}", f"{start:,} ({start / (report.ungated or 1):.0%})"]
    cells += [f"{worst:,}", f"{bills.ungated:,}"]
    cells += [f"{bill / bills.ungated - 1:+.1%}" for bill in (bills.stable_prompt, bills.gated)]
    print(f"| {Path(name).name} | {' | '.join(cells)} |")
    if start > 0.6 * report.ungated or bills.stable_prompt >= bills.ungated:
        missed.append(name)
sys.exit(f"MISSED: {', '.join(missed)}" if missed else 0)
