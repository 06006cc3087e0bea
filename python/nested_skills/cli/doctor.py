"""`doctor`. It runs what was installed, and never an agent."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from shlex import quote

from ..base.atomic import why_not_writable
from ..base.folders import holds_home
from ..base.wording import counted
from ..discovery.validation import broken_skills
from ..driver.project import Project
from ..errors import SkillError
from ..hosts.hooks.records import state_folder
from ..install.hooks import Hooks
from ..install.installers import HOSTS, installer
from ..policy.trust import Trust, folder_to_trust
from .flags import add_json, add_root
from .output import print_json, print_lines
from .project import root_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .output import Line


class Checkup:
    def __init__(self, host: str, trusted: bool) -> None:
        self.host, self.trusted = host, trusted
        self.installed = self.answering = False
        self.places: list[str] = []
        self.problems: list[str] = []
        self.steps: list[str] = []
        """What is left for the user to do in the host."""


def configure_doctor(parser: ArgumentParser) -> None:
    add_json(parser)
    add_root(parser)


def run_doctor(arguments: Namespace) -> int:
    root, trust = root_of(arguments), Trust()
    trusted = trust.lacking(root) is None
    checkups = [_examine(host, root, trusted) for host in HOSTS]
    problems = [trust.problem] if trust.problem else []
    if not trusted and not problems and any(checkup.installed for checkup in checkups):
        wanted = folder_to_trust(root, os.getcwd()) or root
        problems.append(f"This project's skills are off. To turn them on: nested-skills trust {quote(wanted)}")
    if reason := why_not_writable(state_folder()):
        problems.append(
            f"{state_folder()} cannot be written ({reason}), so hooks forget. Mend it, or set XDG_STATE_HOME."
        )
    broken = 0
    try:
        index = Project(root, root).checked().session().index
        broken = broken_skills(index if holds_home(root) else index.refresh())
    except ValueError as error:
        problems.append(str(error))
    if arguments.json:
        report = {"root": root, "trusted": trusted, "problems": problems, "hosts": list(map(vars, checkups))}
        print_json(report | {"broken_skills": broken})
    else:
        print_lines([*(line for checkup in checkups for line in _lines(checkup)), *([(p, "red")] for p in problems)])
        if broken:
            print_lines(
                [[(f"{counted(broken, 'broken skill')} cannot be loaded. Run: nested-skills validate", "yellow")]]
            )
    return int(bool(problems) or any(checkup.problems for checkup in checkups))


def _examine(name: str, root: str, trusted: bool) -> Checkup:
    host, checkup = installer(name), Checkup(name, trusted)
    for place, where in (("project", root), ("global", None)):
        try:
            if not host.is_installed(where):
                continue
            checkup.installed = True
            checkup.places.append(place)
            checkup.steps += host.steps_left(where if isinstance(host, Hooks) else root)
            if problem := host.problem(where):
                checkup.problems.append(problem)
        except (SkillError, OSError) as error:
            checkup.problems.append(str(error))
    if checkup.installed and isinstance(host, Hooks):
        checkup.problems += host.switched_off(root)
    checkup.steps = list(dict.fromkeys(checkup.steps))
    checkup.answering = checkup.installed and not checkup.problems
    return checkup


def _lines(checkup: Checkup) -> Iterator[Line]:
    name = (f"{checkup.host:<10}", "bold")
    if checkup.installed:
        state = f"installed ({', '.join(checkup.places)}), {'not ' * (not checkup.trusted)}trusted, "
        state += "answering" if checkup.answering else "not answering"
        yield [name, (state, "green" if checkup.trusted and not checkup.problems else "red")]
    else:
        yield [name, ("not installed", "dim")]
    yield from ([(" " * 10, ""), (problem, "red")] for problem in checkup.problems)
    yield from ([(" " * 10, ""), (step, "yellow")] for step in checkup.steps)
