"""The flags that commands share, and the root and options that they and the configuration give."""

from __future__ import annotations

import argparse
import os

from .. import _core
from ..base.folders import project_root
from ..base.paths import is_within
from ..settings import options
from ..settings.config import discovery_part, overlaid, read_config
from .dispatch import UsageError
from .output import complain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..session.session import Session


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"must be a whole number, not {text!r}")
    return int(text)


def add_root(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--root",
        metavar="DIR",
        default=argparse.SUPPRESS,
        help="the project's root (default: the git worktree around the current directory, else that directory)",
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_discovery(parser: argparse.ArgumentParser) -> None:
    add_root(parser)
    add = parser.add_argument_group("discovery").add_argument
    toggle = argparse.BooleanOptionalAction
    add("--container", dest="containers", action="append", metavar="DIR", help="use these containers, best first")
    add("--max-depth", type=whole_number, metavar="N", help="the deepest scope, in levels below the root")
    add("--ignore", action="append", metavar="NAME", help="skip directories of this name; '!build' takes one back")
    add("--gitignore", action=toggle, help="obey git's ignore rules (default: yes)")
    add("--follow-symlinks", action=toggle, help="follow links (default: yes)")
    add("--global-skills", action=toggle, help="include ~/.agents/skills")
    add("--strict", action=toggle, help="refuse skills that break the specification (default: no)")
    add("--threads", type=whole_number, metavar="N", help="threads for the walk (default: all cores)")


def add_session(parser: argparse.ArgumentParser) -> None:
    add_discovery(parser)
    add = parser.add_argument_group("session").add_argument
    toggle = argparse.BooleanOptionalAction
    add("--mode", choices=["announce", "inject", "off"], help="what a touch does (default: announce)")
    add("--gate", action=toggle, help="hide nested skills until they are touched (default: yes)")
    add("--stable-prompt", action=toggle, help="never add to the catalog in mid-conversation (default: no)")
    add("--pin", dest="pinned", action="append", metavar="SCOPE", help="list this scope from the start")
    add("--budget", type=whole_number, metavar="BYTES", help="bytes of names and descriptions (default: 51200)")
    add("--on-conflict", choices=["qualify", "skip", "override"], help="for a nested name that the root has too")


def root_of(arguments: argparse.Namespace) -> str:
    root = project_root() if arguments.root is None else os.path.realpath(arguments.root)
    if not os.path.isdir(root):
        problem = "is not a directory" if os.path.exists(root) else "does not exist"
        raise UsageError(f"the root {arguments.root} {problem}")
    return root


class Project:
    """Flags win over the project's file, and that over the user's."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.root = root_of(arguments)
        config = {"global_skills": True} | read_config(self.root)
        given = {name: getattr(arguments, name, None) for name in options.DISCOVERY | options.SESSION}
        flags = {name: value for name, value in given.items() if value is not None}
        self.options = overlaid(config, flags)
        self.discovery = discovery_part(self.options)
        self.session_options = {name: value for name, value in self.options.items() if name not in self.discovery}
        try:
            _core.check_options(options.for_core(self.discovery))
        except ValueError as error:
            raise UsageError(str(error)) from None
        here = os.getcwd()
        self.directory = here if is_within(here, self.root) else self.root
        """Where the user is; the root if they are outside it."""
        self._here = here

    def path(self, typed: str) -> str:
        """A path as typed: from the current directory, or from the root if that is where it makes sense."""
        from_here, from_directory = os.path.join(self._here, typed), os.path.join(self.directory, typed)
        if from_here == from_directory:
            return from_here
        leads_inside = is_within(os.path.realpath(from_here), self.root)
        return from_here if leads_inside else from_directory

    def discover(self) -> _core.Index:
        from ..discovery.walk import discover

        return discover(self.root, **self.discovery)

    def session(self) -> Session:
        from ..session.session import Session

        try:
            session = Session(self.root, directory=self.directory, **self.options)
        except ValueError as error:
            raise UsageError(str(error)) from None
        for scope in self.options.get("pinned", ()):
            if not session.index.skills_in(session.index.locate(scope)):
                complain(f"pinned {scope} has no skills; pin a directory that owns a container")
        return session
