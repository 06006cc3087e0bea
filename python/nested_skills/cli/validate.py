"""`validate`."""

from __future__ import annotations

import os
import sys
from collections import Counter

from ..base.folders import PROJECT_FILE
from ..base.wording import counted, first_few
from ..discovery.validation import Examination, bad_pins, judged
from ..settings.config import read_settings
from ..settings.options import DISCOVERY
from .flags import add_discovery, add_json
from .output import complain, diagnostic_json, diagnostic_line, print_json, print_lines
from .outside import point_out_files_outside
from .project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

_WORTH_SUMMING = 3  # findings


def configure_validate(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="check only these skills, files or directories")
    add_json(parser)
    add_discovery(parser)


def run_validate(arguments: Namespace) -> int:
    project = Project(arguments)
    # A project's check must not depend on who runs it.
    users_own, skill_dirs = read_settings(None), list(project.settings.skill_dirs)
    for folder in users_own.skill_dirs:
        skill_dirs.remove(folder)
    settings = project.settings.replace(
        global_skills=bool(arguments.global_skills), superproject=bool(arguments.superproject), skill_dirs=skill_dirs
    )
    found = Examination(project.root, map(project.path, arguments.paths), **settings.given(DISCOVERY))
    checked_nothing = not found.files and not any(fault.path.name.lower() == "skill.md" for fault in found.faults)
    if not arguments.paths and settings.pinned:
        pinned = set(settings.pinned) - set(users_own.pinned)
        found.faults.update(bad_pins(found.index, pinned, os.path.join(project.root, PROJECT_FILE)))
    faults = judged(found.faults, settings.severities, settings.strict)
    errors = sum(fault.severity == "error" for fault in faults)
    warnings = len(faults) - errors
    by_code = Counter((fault.code, fault.severity) for fault in faults).most_common()
    if arguments.json:
        report = {"diagnostics": list(map(diagnostic_json, faults)), "errors": errors, "warnings": warnings}
        print_json(report | {"codes": {code: number for (code, _), number in by_code}})
    else:
        print_lines(map(diagnostic_line, faults))
        sys.stdout.flush()
        total = f"{counted(len(found.files), 'skill')}: {counted(errors, 'error')}, {counted(warnings, 'warning')}"
        sums = [f"{number:>7,} {code} ({severity})" for (code, severity), number in by_code]
        print(*(sums if len(faults) >= _WORTH_SUMMING else []), total, sep="\n", file=sys.stderr)
    outside = 0 if arguments.paths else point_out_files_outside(found.index)
    named_in_vain = [] if found.files or errors or arguments.paths else skill_dirs
    if named_in_vain:
        complain(
            f"no skill is in {first_few(named_in_vain, 3)}. Name, from the root, a folder that holds skills' folders"
        )
    return int(errors > 0 or bool(named_in_vain) or (checked_nothing and outside > 0))
