"""`install` and `uninstall`."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from .. import _core
from ..base.folders import holds_home, home_folder, require_home, trust_file
from ..base.shells import quoted
from ..discovery.walk import discover
from ..errors import SkillError
from ..hosts.abilities import HOOK_HOSTS
from ..hosts.hooks import hook_host
from ..install import git_files
from ..install.installers import INSTALLABLE_HOSTS, installer
from ..install.place import Choices, Place, source_in, why_no_source
from ..policy.trust import is_trusted, trust, trust_rules, untrusted_folders
from ..settings.config import read_settings
from ..settings.options import DISCOVERY
from .dispatch import UsageError
from .flags import add_root
from .output import print_lines
from .project import root_of

_WITH_OWN_CATALOG = [name for name in HOOK_HOSTS if hook_host(name).catalog_switch]


def configure_install(parser: ArgumentParser) -> None:
    _add_arguments(
        parser,
        "set up every project of this user, and trust none (default: set up and trust this one)",
        "write files to commit, which set up everyone who has the command",
    )
    parser.add_argument("--source", metavar="URL", help="with --shared: where a colleague gets the command")
    about = f"for {', '.join(_WITH_OWN_CATALOG)}: turn its own list of skills off, and supply ours"
    parser.add_argument("--own-catalog", action="store_true", help=about)


def configure_uninstall(parser: ArgumentParser) -> None:
    _add_arguments(parser, "undo install --global", "undo install --shared")


def _add_arguments(parser: ArgumentParser, about_global: str, about_shared: str) -> None:
    parser.add_argument(
        "hosts", nargs="+", choices=INSTALLABLE_HOSTS, metavar="HOST", help=", ".join(INSTALLABLE_HOSTS)
    )
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--global", dest="for_user", action="store_true", help=about_global)
    where.add_argument("--shared", action="store_true", help=about_shared)
    add_root(parser)


def run_install(arguments: Namespace) -> int:
    place = _place(arguments)
    choices = _choices(arguments, place)
    root = place.root or choices.root
    require_home(trust_file() if root else home_folder())
    if root and arguments.root is None and holds_home(root):
        raise UsageError(f"this would trust all of {root}. Name a project with --root, or add --global")
    if root:
        # A wrong configuration or a damaged trust store stops it before anything is written.
        index = discover(root, **read_settings(root).given(DISCOVERY))
        trust_rules()
    places = {name: _place_for(name, place, choices) for name in arguments.hosts}
    for name, where in places.items():
        if where == place:
            _say(
                *_install(name, place, choices._replace(own_catalog=choices.own_catalog and name in _WITH_OWN_CATALOG))
            )
        else:
            _say(f"The project's shared install already sets up {name}.")
    if root:
        _say(f"Trusted {trust(root)}")
        for folder in untrusted_folders(index):
            _say(f"Skills in {folder} need trust of their own: nested-skills trust {quoted(folder)}")
    else:
        _say("No project was trusted. In each one that you trust, run: nested-skills trust")
    problems = list(filter(None, (installer(name).problem(where) for name, where in places.items())))
    if place.shared:
        # The files are right for the team, whatever this machine lacks.
        _say(*problems, "Commit these files. A colleague who has the command then only runs: nested-skills trust")
        if not choices.source:
            _say("To tell one who lacks it where to get it, run this again with --source URL.")
    elif problems:
        raise SkillError(" ".join(problems))
    return 0


def _place(arguments: Namespace) -> Place:
    return Place(None if arguments.for_user else root_of(arguments), arguments.shared)


def _choices(arguments: Namespace, place: Place) -> Choices:
    if arguments.own_catalog and not set(arguments.hosts) & set(_WITH_OWN_CATALOG):
        raise UsageError(f"--own-catalog is for {', '.join(_WITH_OWN_CATALOG)}: the others keep their own lists short")
    if arguments.source is not None and (why := why_no_source(arguments.source) if place.shared else "needs --shared"):
        raise UsageError(f"--source {why}")
    root = None if arguments.root is None else root_of(arguments)
    if root and place.root and _core.is_worktree(root):
        root = None
    if root and place.shared and _core.worktree_around(root):
        raise UsageError(f"a shared install names no path, so it goes at the top of the repository, not in {root}")
    if not place.shared:
        return Choices(None, root, arguments.own_catalog)
    return Choices(arguments.source or _earlier_source(place), None, arguments.own_catalog)


def _earlier_source(place: Place) -> str | None:
    for file in (file for name in INSTALLABLE_HOSTS for file in _files_of(name, place)):
        with suppress(SkillError, OSError):
            if source := source_in(_core.read_text(file)):
                return source
    return None


def _files_of(name: str, place: Place) -> list[str]:
    """The files that an install for this host writes; none if its settings are damaged, which is no reason to stop."""
    try:
        return installer(name).files(place)
    except SkillError:
        return []


def _place_for(name: str, place: Place, choices: Choices) -> Place:
    """`place`, unless a personal install there would overwrite the team's, which then serves."""
    if place.name != "project":
        return place
    host, shared = installer(name), Place(place.root, shared=True)
    files = host.files(place)
    is_shared = set(files) & set(host.files(shared)) and host.is_installed(shared)
    if is_shared and choices == Choices():
        return shared
    if taken := files[0] if is_shared else next(filter(git_files.is_tracked, files), None):
        raise SkillError(
            f"{taken} is your team's, so it was left alone: a personal install names this machine. "
            f"Install {name} with --shared for everyone, or with --global for yourself."
        )
    return place


def _install(name: str, place: Place, choices: Choices) -> list[str]:
    host = installer(name)
    lines = host.install(place, choices)
    for file in filter(os.path.exists, host.files(place)) if place.root else ():
        if not place.shared:
            git_files.exclude(file)
            continue
        git_files.stop_excluding(file)
        if git_files.is_ignored(file):
            lines.append(f"git ignores {file}, so add it with: git add --force {quoted(file)}")
    return lines


def run_uninstall(arguments: Namespace) -> int:
    place = _place(arguments)
    for name in dict.fromkeys(arguments.hosts):
        host = installer(name)
        files = host.files(place)
        _say(*host.uninstall(place) or [f"Nothing is installed for {name} in {place.root or 'your own settings'}."])
        if place.name == "project":
            for file in files:
                git_files.stop_excluding(file)
            with suppress(SkillError):
                if host.is_installed(Place(place.root, shared=True)):
                    _say(f"The team's install stays. To remove it: nested-skills uninstall {name} --shared")
    if place.root and is_trusted(place.root):
        _say("The project is still trusted, for other agents. To end that: nested-skills trust --revoke")
    return 0


def _say(*lines: str) -> None:
    print_lines([(line, "")] for line in lines)
