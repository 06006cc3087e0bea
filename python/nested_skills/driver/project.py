"""A project as every installed integration sees it: its root, its configuration, and what may be trusted of it."""

from __future__ import annotations

import os

from ..base.folders import project_root
from ..base.paths import is_within
from ..base.printable import one_line
from ..policy.trust import Trust
from ..session.session import Session
from ..settings.config import read_config
from ..settings.options import DISCOVERY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .._core import Index


class Project:
    """Raises `ConfigError` for a wrong configuration file: its permissions are unknown, so nothing may be shown."""

    def __init__(self, directory: str, root: str | None = None) -> None:
        self.directory = os.path.realpath(directory)
        """Where the agent started."""
        self.root = os.path.realpath(root) if root else project_root(directory)
        self._trust = Trust()
        self.trusted = self._trust.lacking(self.root) is None
        self.options: dict[str, Any] = {"global_skills": True} | read_config(self.root if self.trusted else None)

    def trusts(self, location: str) -> bool:
        """Whether the skill file at `location` may reach a model."""
        return self._trust(location)

    def session(self, state: dict[str, Any] | None = None, *, index: Index | None = None, **options: Any) -> Session:
        """A new or a restored session, under today's trust and configuration. `options` win over the files.

        With an `index`, the session starts from that, and keeps the discovery options that it was made with.
        """
        options = {**self.options, "directory": self.directory, "trusted": self._trust, **options}
        if index is not None:
            options = {name: value for name, value in options.items() if name not in DISCOVERY}
        if state is None:
            return Session(index or self.root, **options)
        # What the files no longer say must not live on in the saved options.
        return Session.restore(state | {"options": {}, "discovery": {}}, index or self.root, **options)

    def notice(self) -> str | None:
        """What to tell the user, once, if this project's sessions have withheld a skill for lack of trust."""
        if not self._trust.withheld:
            return None
        if self._trust.problem:
            return one_line(f"nested-skills: {self._trust.problem}")
        from shlex import quote

        folder = next(iter(self._trust.withheld))
        if not self.trusted and (is_within(folder, self.root) or is_within(self.root, folder)):
            folder = self.root
        return one_line(f"Skills are off in an untrusted folder. To turn them on: nested-skills trust {quote(folder)}")
