"""The token figures of trees, as rows of a Markdown table: `python benches/tokens.py small path/to/a/repository`."""

import sys

import nested_skills as ns
import trees

for name in sys.argv[1:]:
    report = ns.cost(ns.discover(trees.tree(name) if name in trees.SHAPES else name))
    worst, bills = report.worst.tokens if report.worst else report.at_start, report.caching
    figures = (len(report.skills), report.ungated, report.at_start, report.median, worst, report.scope_table)
    figures += (bills.ungated, bills.gated, bills.stable_prompt)
    print(f"| {name} | {' | '.join(f'{figure:,}' for figure in figures)} |")
