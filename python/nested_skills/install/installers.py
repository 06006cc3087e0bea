"""Each agent that `install`, `uninstall` and `doctor` know."""

from __future__ import annotations

from typing import Protocol

from ..hosts.abilities import HOOK_HOSTS
from ..hosts.hooks import hook_host
from . import opencode
from .hooks import Hooks
from .place import Choices, Place

INSTALLABLE_HOSTS = ("opencode", *HOOK_HOSTS)


class Installer(Protocol):
    def files(self, place: Place) -> list[str]:
        """Those that `install` writes. The caller sees to it that git has a team's files, and no person's."""

    def install(self, place: Place, choices: Choices) -> list[str]:
        """Returns the lines to print."""

    def uninstall(self, place: Place) -> list[str]:
        """Returns the lines to print."""

    def is_installed(self, place: Place) -> bool: ...

    def problem(self, place: Place) -> str | None:
        """Runs what is installed. `None` if it answers."""

    def steps_left(self, place: Place, root: str | None) -> list[str]:
        """What only the user can do, before what is installed at `place` works in the project at `root`."""

    def switched_off(self, root: str | None) -> list[str]:
        """Says so if the host's settings keep it from running what is installed."""

    def version(self) -> str | None:
        """That of the host on PATH."""


def installer(host: str) -> Installer:
    return Hooks(hook_host(host)) if host in HOOK_HOSTS else opencode
