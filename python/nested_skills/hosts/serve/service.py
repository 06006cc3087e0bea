"""The protocol's methods, for any host. Each translates one call on a session."""

from __future__ import annotations

import os

from ... import _core
from ... import options as checks
from ...config import discovery_part, project_root
from ...errors import ConfigError
from ...permissions import checked_layers
from .. import touches
from ..consent import why_consent_is_needed
from .wire import ProtocolError
from .workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, Literal, TypeAlias

    from ..._core import Skill
    from ...session import Session

    Json: TypeAlias = dict[str, Any]

PROTOCOL_VERSION = 1

_TEXTS = ("conversation", "directory", "root", "name", "tool", "prompt", "prefix", "message")
_PARAMETERS: dict[str, Any] = dict.fromkeys(_TEXTS, (str, "a string")) | {
    "options": (dict, "an object"),
    "state": (dict, "an object"),
    "agreed": (bool, "true or false"),
}


class Service:
    def __init__(self) -> None:
        self.methods: dict[str, Callable[..., Json]] = {
            method.__name__: method
            for method in (
                *(self.version, self.start, self.open, self.catalog, self.scope_table, self.touch, self.check),
                *(self.load, self.completions, self.expand, self.compacted, self.state, self.end),
            )
        }
        self._workspace: Workspace | None = None
        self._untold: list[str] = []
        self._told: set[str] = set()

    def call(self, method: str, params: Json) -> Json:
        """A parameter that is `null` counts as left out."""
        params = {name: value for name, value in params.items() if value is not None}
        for name in params.keys() & _PARAMETERS:
            kind, wording = _PARAMETERS[name]
            if not isinstance(params[name], kind):
                raise TypeError(f"{name} must be {wording}")
        return self.methods[method](**params)

    def tell(self, notice: str | None) -> None:
        """Sends the user a notice with this reply, unless they have had it."""
        if notice and notice not in self._told:
            self._told.add(notice)
            self._untold.append(notice)

    def notices(self) -> list[str]:
        self.tell(self._workspace.notice() if self._workspace else None)
        untold, self._untold = self._untold, []
        return untold

    @property
    def workspace(self) -> Workspace:
        if self._workspace is None:
            raise ProtocolError("not_started", "Call start first.")
        return self._workspace

    def version(self) -> Json:
        return {"version": PROTOCOL_VERSION, "release": _core.VERSION}

    def start(self, version: int, directory: str, root: str | None = None, options: Json | None = None) -> Json:
        if version != PROTOCOL_VERSION:
            message = f"The host speaks version {version!r} of the protocol, and nested-skills {PROTOCOL_VERSION}."
            raise ProtocolError("version", f"{message} Update the older, then run nested-skills install again.")
        for path in (directory, root or directory):
            if not os.path.isabs(path) or not os.path.isdir(path):
                raise ValueError(f"{path!r} must be the absolute path of a directory")
        options = checks.checked(options or {}, checks.DISCOVERY | checks.SESSION)
        _core.check_options(checks.for_core(discovery_part(options)))
        self._workspace = Workspace(directory, root, options)
        project = self._workspace.project()
        return {"root": project.root, "trusted": project.trusted}

    def open(
        self, conversation: str, state: Json | None = None, host_skills: Iterable[str] = (), permissions: Any = ()
    ) -> Json:
        options = {"host_skills": host_skills, "permissions": checked_layers("permissions", permissions)}
        self.workspace.open(conversation, state, options)
        return {}

    def _session(self, conversation: str) -> Session:
        return self.workspace.conversation(conversation).session

    def catalog(self, conversation: str) -> Json:
        return {"text": self._session(conversation).catalog()}

    def scope_table(self, conversation: str) -> Json:
        return {"text": self._session(conversation).scope_table()}

    def touch(
        self,
        conversation: str,
        paths: Iterable[str] = (),
        tool: str | None = None,
        arguments: object = None,
        prompt: str | None = None,
        max_bytes: int | None = None,
    ) -> Json:
        session, directory = self._session(conversation), self.workspace.directory
        paths = checks.texts("paths", paths) + touches.in_prompt(prompt, directory)
        news = session.touch(*paths, *touches.in_tool_call(tool, arguments, directory).paths, max_bytes=max_bytes)
        if news is None:
            return {}
        skills = [_described(name, skill) for name, skill in zip(news.names, news.skills, strict=True)]
        return {"text": news.text, "title": news.title, "summary": news.summary, "skills": skills}

    def check(self, tool: str, arguments: object = None) -> Json:
        call = touches.in_tool_call(tool, arguments, self.workspace.directory)
        reason = why_consent_is_needed(call, self._guarded_tree())
        return {"reason": f"This call {reason}."} if reason else {}

    def _guarded_tree(self) -> _core.Index:
        """Unwalked, because the guard looks at every skill that an index holds."""
        try:
            project = self.workspace.project()
            root, options = project.root, discovery_part(self.workspace.options(project))
        except ConfigError:
            root, options = project_root(self.workspace.directory), {"global_skills": True}
        # A host finds skills in the usual containers itself, whichever ones we were told to read.
        options["containers"] = list(dict.fromkeys([*options.get("containers", ()), *_core.DEFAULT_CONTAINERS]))
        return _core.unwalked(root, checks.for_core(options))

    def load(self, conversation: str, name: str, by: Literal["model", "user"] = "model", agreed: bool = False) -> Json:
        session = self._session(conversation)

        def ask(skill: Skill) -> bool:
            if not agreed:
                raise ProtocolError("consent_needed", f"Ask the user whether to load {skill.id}.")
            return True

        skill = session.find(name, by=by)
        return _described(name, skill) | {"text": session.load(name, by=by, ask=ask)}

    def completions(self, conversation: str, prefix: str = "") -> Json:
        return {"skills": [_described(*item) for item in self._session(conversation).completions(prefix).items()]}

    def expand(self, conversation: str, message: str) -> Json:
        return {"text": self._session(conversation).expand(message)}

    def compacted(self, conversation: str) -> Json:
        self._session(conversation).compacted()
        return {}

    def state(self, conversation: str) -> Json:
        return {"state": self._session(conversation).state()}

    def end(self, conversation: str) -> Json:
        self.workspace.end(conversation)
        return {}


def _described(name: str, skill: Skill) -> Json:
    return {"name": name, "id": skill.id, "description": skill.description, "path": skill.location}
