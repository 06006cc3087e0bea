"""One project and its open conversations, kept true to today's trust and configuration."""

from __future__ import annotations

from collections import OrderedDict

from ...discovery.walk import discover
from ...driver.project import Project
from ...settings.options import DISCOVERY, Settings
from .wire import ProtocolError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..._core import Index
    from ...session.session import Session

MAX_CONVERSATIONS = 200


class OpenConversation:
    """A session, and what it was made from."""

    def __init__(self, session: Session, project: Project, options: dict[str, Any]) -> None:
        self.session = session
        self.project = project
        self.options = options
        self.host: dict[str, Any] = {}
        """What an adapter keeps for as long as the conversation is open."""


class Workspace:
    """`options` count only in a trusted project, because hosts read them from a project's files."""

    def __init__(self, directory: str, root: str | None, options: Settings) -> None:
        self.directory = directory
        self._root = root
        self._options = options
        self._project: Project | None = None
        self._index: Index | None = None
        self._conversations: OrderedDict[str, OpenConversation] = OrderedDict()

    def project(self) -> Project:
        """The same object until trust or a configuration file changes."""
        old, new = self._project, Project(self.directory, self._root, self._options)
        if old and (old.root, old.trusted, old.settings) == (new.root, new.trusted, new.settings):
            return old
        # One walk serves every conversation. An untrusted folder may be anything, such as `/`, and gets none.
        self._index = discover(new.root, **new.settings.given(DISCOVERY)) if new.trusted else None
        self._project = new
        return new

    def session(self, project: Project, state: dict[str, Any] | None = None, **options: Any) -> Session:
        return project.session(state, self._index, **options)

    def open(self, name: str, state: dict[str, Any] | None, options: dict[str, Any]) -> OpenConversation:
        project = self.project()
        conversation = OpenConversation(self.session(project, state, **options), project, options)
        self.end(name)
        self._conversations[name] = conversation
        if len(self._conversations) > MAX_CONVERSATIONS:
            self._conversations.popitem(last=False)
        return conversation

    def find(self, name: str) -> OpenConversation | None:
        return self._conversations.get(name)

    def conversation(self, name: str) -> OpenConversation:
        if (conversation := self.find(name)) is None:
            raise ProtocolError("unknown_conversation", f"The conversation {name[:80]!r} is not open. Call open.")
        self._conversations.move_to_end(name)
        self.update(conversation, conversation.options)
        return conversation

    def update(self, conversation: OpenConversation, options: dict[str, Any]) -> None:
        project = self.project()
        if project is not conversation.project or options != conversation.options:
            conversation.session = self.session(project, conversation.session.state(), **options)
            conversation.project, conversation.options = project, options

    def end(self, name: str) -> None:
        self._conversations.pop(name, None)

    def notice(self) -> str | None:
        return self._project.notice() if self._project else None
