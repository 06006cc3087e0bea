"""Each agent that `install`, `uninstall` and `doctor` know."""

from __future__ import annotations

from ..hosts.abilities import HOOK_HOSTS
from ..hosts.hooks import hook_host
from .hooks import Hooks

HOSTS = ("opencode", *HOOK_HOSTS)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    class Installer(Protocol):
        """`root` is a project's, or `None` for the user's own settings."""

        def install(self, root: str | None) -> list[str]:
            """Returns the lines to print."""

        def uninstall(self, root: str | None) -> list[str]:
            """Returns the lines to print."""

        def is_installed(self, root: str | None) -> bool: ...

        def steps_left(self, root: str | None) -> list[str]:
            """What only the user can do."""

        def problem(self, root: str | None) -> str | None:
            """Runs what is installed. `None` if it answers."""


def installer(host: str) -> Installer:
    if host in HOOK_HOSTS:
        return Hooks(hook_host(host))
    from . import opencode as setup

    return setup
