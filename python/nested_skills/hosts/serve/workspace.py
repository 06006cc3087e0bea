"""One project and its open conversations, kept true to today's trust and configuration."""

from __future__ import annotations

import time
from collections import OrderedDict

from ... import _core
from ...driver.consent import Consent
from ...driver.driver import Driver
from ...driver.project import Project
from ...settings.options import Settings
from .wire import ProtocolError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...settings.types import ConversationOptions

MAX_CONVERSATIONS = 200
_SECONDS_TO_START = 10


class ServedSession:
    """One conversation's driver, and what it was made from."""

    def __init__(self, driver: Driver, project: Project, options: ConversationOptions) -> None:
        self.driver = driver
        self.project = project
        self.options = options


class Workspace:
    def __init__(self, directory: str, root: str | None, from_host: Settings, host: str) -> None:
        self._host = host
        self.directory = directory
        self._root = root
        self._from_host = from_host
        self._project: Project | None = None
        self._index: _core.Index | None = None
        self._read_at = 0.0
        self._has_opened = False
        self._sessions: OrderedDict[str, ServedSession] = OrderedDict()

    def read_project(self) -> Project:
        """Reads trust and the configuration again. The result is the same object until one of them changes."""
        old, new = self._project, Project(self.directory, self._root, self._from_host, host=self._host)
        if old and (old.root, old.trusted, old.settings) == (new.root, new.trusted, new.settings):
            return old
        self._project, self._index = new, None
        return new

    def read_index(self, project: Project, *, as_last_read: bool = False) -> _core.Index:
        """Reads the tree again, unless `as_last_read`. While it does not change, every conversation shares one copy."""
        if self._index is None or not as_last_read:
            index = _core.unwalked(project.root, project.settings.for_core()) if self._index is None else self._index
            self._index, self._read_at = index.refresh() if project.trusted else index, time.monotonic()
        return self._index

    def open(
        self, name: str, state: dict[str, Any] | None, options: ConversationOptions, or_afresh: bool = False
    ) -> ServedSession:
        project = self.read_project().checked()
        # A host that has just read the tree to start up need not wait for that again before its first request.
        recent_until = 0.0 if self._has_opened or self._index is None else self._read_at + _SECONDS_TO_START
        is_starting = time.monotonic() < recent_until
        driver = project.driver(
            state, self.read_index(project, as_last_read=is_starting), or_afresh=or_afresh, **options
        )
        driver.session.view.note_recent(until=recent_until)
        self._has_opened = True
        self.end(name)
        served = self._sessions[name] = ServedSession(driver, project, options)
        if len(self._sessions) > MAX_CONVERSATIONS:
            self._sessions.popitem(last=False)
        return served

    def find(self, name: str) -> ServedSession | None:
        return self._sessions.get(name)

    def get(self, name: str, options: ConversationOptions | None = None) -> ServedSession:
        """An open conversation, under today's settings and, from now on, `options`."""
        if (served := self.find(name)) is None:
            raise ProtocolError("unknown_conversation", f"The conversation {name[:80]!r} is not open. Call open.")
        self._sessions.move_to_end(name)
        project, options = self.read_project().checked(), served.options if options is None else options
        if project is not served.project or options != served.options:
            driver = project.driver(served.driver.session.state(), self.read_index(project), **options)
            driver.consent = served.driver.consent
            served.driver, served.project, served.options = driver, project, options
        return served

    def guard(self, consent: Consent | None = None) -> Driver:
        """A driver that checks calls by the project's rules alone. It works while the configuration is wrong, too."""
        driver = self.read_project().guard()
        scopes = (scope for served in self._sessions.values() for scope in served.driver.session.scopes())
        consent = consent or Consent()
        driver.consent = Consent(consent.invoked, consent.allows_changes, scopes)
        return driver

    def end(self, name: str) -> None:
        self._sessions.pop(name, None)

    def notice(self) -> str | None:
        return self._project.notice() if self._project else None

    def take_notices(self) -> list[str]:
        return [notice for served in self._sessions.values() for notice in served.driver.notices()]
