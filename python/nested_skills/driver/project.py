"""A project as every installed integration sees it: its root, its settings, and whether it is trusted."""

from __future__ import annotations

from .. import _core
from ..base.folders import project_root
from ..base.paths import is_within, real_path
from ..base.printable import one_line
from ..errors import ConfigError
from ..policy.project_settings import project_settings
from ..policy.trust import Trust, folder_to_trust
from ..session.session import Session, open_session
from ..settings.options import Settings
from .driver import Driver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Unpack

    from .._core import Index
    from ..settings.events import Event
    from ..settings.types import ConversationOptions
    from .usage import UsageLog


class Project:
    """Opens sessions and drivers under a project's trust and settings. `from_host` counts only if it is trusted.

    If a configuration file is wrong, its permissions are unknown. `fault` then says why, no skill is shown or
    loaded, and the guard goes on working.
    """

    def __init__(
        self, directory: str, root: str | None = None, from_host: Settings | None = None, *, host: str = ""
    ) -> None:
        self.host = host
        """The name under which the use of skills is recorded. With none, nothing is."""
        self.directory = real_path(directory)
        """Where the agent started."""
        self.root = real_path(root) if root else project_root(directory)
        self._usage: UsageLog | None = None
        self._trust = Trust()
        self.trusted = self._trust.covers(self.root)
        self.fault: ConfigError | None = None
        try:
            self.settings = project_settings(self.root, from_host or Settings(), self._trust.covers)
            self._check_pinned()
        except ConfigError as error:
            self.fault = error
            self.settings = Settings({"permissions": self._raise_fault, "trusted": False})

    def _check_pinned(self) -> None:
        if not self.settings.pinned:
            return
        index = _core.unwalked(self.root, self.settings.for_core())
        for scope in self.settings.pinned:
            if index.locate(scope) is None:
                raise ConfigError(f"pinned must name directories inside the root, not {scope!r}")

    def _raise_fault(self, skill: _core.Skill) -> str:
        raise self.fault or ConfigError()

    def checked(self) -> Project:
        """Raises `fault` or returns this project, for a host that fails while the configuration is wrong."""
        if self.fault:
            raise self.fault
        return self

    def trusts(self, location: str) -> bool:
        """Whether the skill file at `location` may reach a model."""
        return self._trust(location)

    def trusts_as_last_read(self, location: str) -> bool:
        """As `trusts`, for a skill of an index that is not being read again. The disk is asked once for each."""
        return self._trust.remembered(location)

    def session(
        self, state: dict[str, Any] | None = None, index: Index | None = None, **options: Unpack[ConversationOptions]
    ) -> Session:
        """A new session, or the one in `state`, under today's trust and settings. `permissions` add to the files'."""
        ours = Settings({"directory": self.directory, "trusted": self._trust})
        settings = ours.overlaid(self.settings).overlaid(Settings(options))
        if self.host and settings.usage and not self.fault:
            settings = settings.replace(on_event=self._recording(settings.on_event))
        # An untrusted folder may be anything, such as `/`, so it is never walked.
        return open_session(index or self.root, settings, state, may_walk=self.trusted)

    def _recording(self, also: Callable[[Event], object] | None) -> Callable[[Event], None]:
        def record(event: Event) -> None:
            from .usage import UsageLog

            self._usage = self._usage or UsageLog(self.root, self.host)
            self._usage.record(event)
            if also:
                also(event)

        return record

    def driver(
        self,
        state: dict[str, Any] | None = None,
        index: Index | None = None,
        *,
        or_afresh: bool = False,
        **options: Unpack[ConversationOptions],
    ) -> Driver:
        """A driver for `session`. With `or_afresh`, an unreadable state is dropped, which at worst repeats news."""
        try:
            return Driver(self.session(state, index, **options))
        except ValueError:
            if not or_afresh:
                raise
            return Driver(self.session(None, index, **options))

    def guard(self) -> Driver:
        """A driver for checks alone, which reads nothing before it is asked."""
        return self.driver(has_catalog=False, gate=True)

    def notice(self) -> str | None:
        """What to tell the user, once, if this project's sessions have withheld a skill for lack of trust."""
        if not self._trust.withheld:
            return None
        if self._trust.problem:
            return one_line(f"nested-skills: {self._trust.problem}")
        from ..base.shells import quoted

        folder = next(iter(self._trust.withheld))
        if not self.trusted and (is_within(folder, self.root) or is_within(self.root, folder)):
            folder = folder_to_trust(self.root, self.directory) or folder
        return one_line(f"Skills are off in an untrusted folder. To turn them on: nested-skills trust {quoted(folder)}")
