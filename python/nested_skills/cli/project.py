"""The root and the settings that a command's flags and the configuration files give."""

from __future__ import annotations

import argparse
import os

from .. import _core
from ..base.folders import project_root
from ..base.paths import is_within, real_path
from ..discovery.view import faults_of_skill_dirs
from ..policy.project_settings import project_settings
from ..settings.options import DISCOVERY
from .dispatch import UsageError
from .flags import settings_of
from .output import complain, print_diagnostics

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..session.session import Session


def root_of(arguments: argparse.Namespace) -> str:
    root = project_root() if arguments.root is None else real_path(arguments.root)
    if not os.path.isdir(root):
        problem = "is not a directory" if os.path.exists(root) else "does not exist"
        raise UsageError(f"the root {arguments.root} {problem}")
    return root


def start_in(root: str) -> str:
    """Where the user is; or the root, if they are outside it."""
    here = real_path(".")
    return here if is_within(here, root) else root


class CommandProject:
    """The project that a command works on. The user reads the output and no model does, so it needs no trust."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.root = root_of(arguments)
        try:
            flags = settings_of(arguments)
            flags.check_with_core()
        except ValueError as error:
            raise UsageError(str(error)) from None
        self.settings = project_settings(self.root, flags, is_trusted=lambda _: True)
        self.directory = start_in(self.root)
        self._here = real_path(".")

    def path(self, typed: str) -> str:
        """A path as typed: from the current directory, or from the root if that is where it makes sense."""
        from_here, from_directory = os.path.join(self._here, typed), os.path.join(self.directory, typed)
        if from_here == from_directory:
            return from_here
        leads_inside = is_within(real_path(from_here), self.root)
        return from_here if leads_inside else from_directory

    def discover(self, warn: bool = True) -> _core.Index:
        """Walks the tree. With `warn`, it points out each wrong path in `skill_dirs`."""
        from ..discovery.walk import discover

        index = discover(self.root, **self.settings.given(DISCOVERY))
        if warn:
            print_diagnostics(faults_of_skill_dirs(index))
        return index

    def session(self) -> Session:
        from ..session.session import open_session

        try:
            session = open_session(self.root, self.settings.replace(directory=self.directory))
        except ValueError as error:
            raise UsageError(str(error)) from None
        print_diagnostics(faults_of_skill_dirs(session.index))
        for scope in self.settings.pinned:
            if not session.index.skills_in(session.index.locate(scope)):
                complain(f"pinned {scope} has no skills; pin a directory that owns a container")
        return session
