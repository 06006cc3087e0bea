"""`doctor`. It runs what was installed, and asks an agent for nothing but its version."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from .. import _core
from ..base.atomic import why_not_writable
from ..base.folders import holds_home
from ..base.paths import real_path
from ..base.shells import find_program, quoted
from ..base.wording import counted
from ..discovery.validation import count_broken_skills, unmatched_keys
from ..driver.project import Project
from ..errors import SkillError
from ..hosts import abilities
from ..hosts.hooks import hook_host
from ..hosts.hooks.records import state_folder
from ..install.installers import INSTALLABLE_HOSTS, installer
from ..install.place import Place
from ..policy.trust import Trust, folder_to_trust
from ..settings.config import read_project_file
from .flags import add_json, add_root
from .output import print_json, print_lines
from .project import root_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from .output import Line


class Checkup:
    def __init__(self, host: str, trusted: bool) -> None:
        self.host, self.trusted = host, trusted
        self.installed = self.answering = False
        self.version: str | None = None
        """That of the host on PATH, if we are installed for it."""
        self.places: list[str] = []
        self.problems: list[str] = []
        self.steps: list[str] = []
        """What is left for the user to do in the host."""


def configure_doctor(parser: ArgumentParser) -> None:
    add_json(parser)
    add_root(parser)


def run_doctor(arguments: Namespace) -> int:
    root, trust = root_of(arguments), Trust()
    trusted = trust.covers(root)
    checkups = [_examine(host, root, trusted) for host in INSTALLABLE_HOSTS]
    problems = [trust.problem] if trust.problem else []
    if not trusted and not problems and any(checkup.installed for checkup in checkups):
        wanted = folder_to_trust(root, real_path(".")) or root
        problems.append(f"This project's skills are off. To turn them on: nested-skills trust {quoted(wanted)}")
    if reason := why_not_writable(state_folder()):
        problems.append(
            f"{state_folder()} cannot be written ({reason}), so hooks forget. Mend it, or set XDG_STATE_HOME."
        )
    broken, warnings = 0, []
    try:
        index = Project(root, root).checked().session().index
        index = index if holds_home(root) else index.refresh()
        broken = count_broken_skills(index)
        if trusted and index.walked:
            warnings = unmatched_keys(index, read_project_file(root))
    except ValueError as error:
        problems.append(str(error))
    if arguments.json:
        report = {"root": root, "trusted": trusted, "problems": problems, "hosts": list(map(vars, checkups))}
        print_json(report | {"broken_skills": broken, "warnings": warnings})
    else:
        print_lines([*(line for checkup in checkups for line in _lines(checkup)), *([(p, "red")] for p in problems)])
        if broken:
            warnings.append(f"{counted(broken, 'broken skill')} cannot be loaded. Run: nested-skills validate")
        print_lines([(warning, "yellow")] for warning in warnings)
    return int(bool(problems) or any(checkup.problems for checkup in checkups))


def _places(name: str, root: str) -> dict[str, tuple[str, Place]]:
    """Where the host finds what was installed, each with the host that it would have been installed for."""
    in_project = [Place(root), Place(root, shared=True)]
    places = {place.name: (name, place) for place in (*in_project, Place(None))}
    if (
        name in abilities.HOOK_HOSTS
        and hook_host(name).reads_main_worktree(root)
        and (main := _core.main_worktree(root))
    ):
        places["main worktree"] = name, Place(main)
    if other := abilities.HOSTS[name].runs_hooks_of:
        places |= {f"{other}'s {place.name} hooks": (other, place) for place in in_project}
    return places


def _examine(name: str, root: str, trusted: bool) -> Checkup:
    checkup = Checkup(name, trusted)
    for label, (owner, place) in _places(name, root).items():
        # Another host's hooks count only for someone who has this one, and no install for it.
        if owner != name and (checkup.installed or not find_program(name, or_script=True)):
            continue
        host = installer(owner)
        try:
            if not host.is_installed(place):
                continue
            checkup.installed = True
            checkup.places.append(label)
            checkup.steps += host.steps_left(place, root)
            if problem := host.problem(place):
                checkup.problems.append(problem)
        except (SkillError, OSError) as error:
            checkup.problems.append(str(error))
    if checkup.installed:
        checkup.version = installer(name).version()
        checkup.problems += installer(name).switched_off(root)
    checkup.problems = list(dict.fromkeys(checkup.problems))
    checkup.steps = list(dict.fromkeys(checkup.steps))
    checkup.answering = checkup.installed and not checkup.problems
    return checkup


def _lines(checkup: Checkup) -> Iterator[Line]:
    name = (f"{checkup.host:<10}", "bold")
    if checkup.installed:
        state = f"installed ({', '.join(checkup.places)}), {'trusted' if checkup.trusted else 'not trusted'}, "
        state += "answering" if checkup.answering else "not answering"
        version = f"  version {checkup.version}" if checkup.version else f"  no {checkup.host} on PATH gave its version"
        yield [name, (state, "green" if checkup.trusted and not checkup.problems else "red"), (version, "dim")]
    else:
        yield [name, ("not installed", "dim")]
    yield from ([(" " * 10, ""), (problem, "red")] for problem in checkup.problems)
    yield from ([(" " * 10, ""), (step, "yellow")] for step in checkup.steps)
