"""`validate`."""

from __future__ import annotations

import sys

from ..base.wording import counted
from ..discovery.validation import examine
from ..settings.options import DISCOVERY
from .flags import add_discovery, add_json
from .output import diagnostic_json, diagnostic_line, print_json, print_lines
from .project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def configure_validate(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="check only these skills, files or directories")
    add_json(parser)
    add_discovery(parser)


def run_validate(arguments: Namespace) -> int:
    project = Project(arguments)
    # A project's check must not depend on who runs it.
    settings = project.settings.replace(global_skills=bool(arguments.global_skills))
    skills, faults = examine(project.root, map(project.path, arguments.paths), **settings.given(DISCOVERY))
    errors = sum(fault.severity == "error" for fault in faults)
    warnings = len(faults) - errors
    if arguments.json:
        print_json({"diagnostics": list(map(diagnostic_json, faults)), "errors": errors, "warnings": warnings})
    else:
        print_lines(map(diagnostic_line, faults))
        sys.stdout.flush()
        print(
            f"{counted(skills, 'skill')}: {counted(errors, 'error')}, {counted(warnings, 'warning')}", file=sys.stderr
        )
    return int(errors > 0)
