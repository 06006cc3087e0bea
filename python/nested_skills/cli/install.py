"""`install` and `uninstall`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from shlex import quote

from ..base.folders import holds_home, home_folder, require_home, trust_file
from ..discovery.walk import discover
from ..errors import SkillError
from ..install.installers import HOSTS, installer
from ..policy.trust import is_trusted, trust, trust_rules, untrusted_folders
from ..settings.config import read_settings
from ..settings.options import DISCOVERY
from .dispatch import UsageError
from .flags import add_root
from .output import print_lines
from .project import root_of


def configure_install(parser: ArgumentParser) -> None:
    _add_arguments(parser, "set up every project of this user, and trust none (default: set up and trust this one)")


def configure_uninstall(parser: ArgumentParser) -> None:
    _add_arguments(parser, "undo install --global")


def _add_arguments(parser: ArgumentParser, about_global: str) -> None:
    parser.add_argument("host", choices=HOSTS, metavar="HOST", help=", ".join(HOSTS))
    parser.add_argument("--global", dest="for_user", action="store_true", help=about_global)
    add_root(parser)


def run_install(arguments: Namespace) -> int:
    host, root = installer(arguments.host), _project(arguments)
    if root is None:
        require_home(home_folder())
        lines = [*host.install(None), "No project was trusted. In each one that you trust, run: nested-skills trust"]
    else:
        if arguments.root is None and holds_home(root):
            raise UsageError(f"this would trust all of {root}. Name a project with --root, or add --global")
        require_home(trust_file())
        # A wrong configuration or a damaged trust store stops it before anything is written.
        index = discover(root, **read_settings(root).given(DISCOVERY))
        trust_rules()
        lines = [*host.install(root), f"Trusted {trust(root)}"]
        lines += [
            f"Skills in {folder} need trust of their own: nested-skills trust {quote(folder)}"
            for folder in untrusted_folders(index)
        ]
    print_lines([(line, "")] for line in lines)
    if problem := host.problem(root):
        raise SkillError(problem)
    return 0


def run_uninstall(arguments: Namespace) -> int:
    host, root = installer(arguments.host), _project(arguments)
    lines = host.uninstall(root) or [f"Nothing is installed for {arguments.host} in {root or 'your own settings'}."]
    if root and is_trusted(root):
        lines.append("The project is still trusted, for other agents. To end that: nested-skills trust --revoke")
    print_lines([(line, "")] for line in lines)
    return 0


def _project(arguments: Namespace) -> str | None:
    if arguments.for_user and arguments.root:
        raise UsageError("--global is for every project, so it takes no --root")
    return None if arguments.for_user else root_of(arguments)
