"""`validate`."""

from __future__ import annotations

import os
import sys
from collections import Counter

from ..base.folders import PROJECT_FILE
from ..base.wording import counted, first_few
from ..discovery.validation import Examination, bad_pins, judged, unmatched_keys
from ..settings.config import read_project_file, read_settings
from ..settings.options import DISCOVERY
from .flags import add_discovery, add_json
from .output import complain, diagnostic_json, diagnostic_line, print_json, print_lines
from .outside import point_out_files_outside
from .project import CommandProject

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from .._core import Diagnostic

_WORTH_SUMMING = 3  # findings
_MANY_WARNINGS = 20
_EXAMPLES_OF_A_CODE = 2


def configure_validate(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="check only these skills, files or directories")
    add_json(parser)
    add_discovery(parser)


def run_validate(arguments: Namespace) -> int:
    project = CommandProject(arguments)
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
        _print_faults(faults, may_shorten=sys.stdout.isatty() and not arguments.paths)
        total = f"{counted(len(found.files), 'skill')}: {counted(errors, 'error')}, {counted(warnings, 'warning')}"
        sums = [f"{number:>7,} {code} ({severity})" for (code, severity), number in by_code]
        print(*(sums if len(faults) >= _WORTH_SUMMING else []), total, sep="\n", file=sys.stderr)
    for sentence in [] if arguments.paths else unmatched_keys(found.index, read_project_file(project.root)):
        complain(sentence)
    outside = 0 if arguments.paths else point_out_files_outside(found.index)
    named_in_vain = [] if found.files or errors or arguments.paths else skill_dirs
    if named_in_vain:
        complain(
            f"no skill is in {first_few(named_in_vain, 3)}. Name, from the root, a folder that holds skills' folders"
        )
    return int(errors > 0 or bool(named_in_vain) or (checked_nothing and outside > 0))


def _print_faults(faults: list[Diagnostic], may_shorten: bool) -> None:
    """Prints the faults in path order. Many warnings would bury the errors, which then come last, above the sums."""
    warnings = [fault for fault in faults if fault.severity == "warning"]
    if len(warnings) > _MANY_WARNINGS:
        errors = [fault for fault in faults if fault.severity == "error"]
        shown = [*(_examples(warnings) if may_shorten else warnings), *errors]
    else:
        shown = faults
    print_lines(map(diagnostic_line, shown))
    sys.stdout.flush()
    if left_out := len(faults) - len(shown):
        complain(f"{counted(left_out, 'more warning')} not shown. To see them, name a path, or pipe the output.")


def _examples(faults: list[Diagnostic]) -> list[Diagnostic]:
    by_code: dict[str, list[Diagnostic]] = {}
    for fault in faults:
        by_code.setdefault(fault.code, []).append(fault)
    return [fault for of_code in by_code.values() for fault in of_code[:_EXAMPLES_OF_A_CODE]]
