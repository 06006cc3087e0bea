"""The protocol's methods, for any host. Each translates one call on a session."""

from __future__ import annotations

import json
import os
from contextlib import suppress

from ... import _core
from ...base.folders import project_root
from ...errors import ConfigError
from ...policy.guard import why_consent_is_needed
from ...settings import checks
from ...settings.options import DISCOVERY, INTEGRATION_DEFAULTS, SESSION, Settings
from ...toolcalls import touches
from .wire import ProtocolError
from .workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, Literal, TypeAlias

    from ..._core import Skill
    from ...session.session import Session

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
        try:
            return self.methods[method](**params)
        except TypeError:
            _check_names(method, self.methods[method], params)
            raise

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
        settings = Settings(options, (DISCOVERY | SESSION).keys() - {"permissions", "edit_guard"})
        settings.check_with_core()
        self._workspace = Workspace(directory, root, settings)
        project = self._workspace.project()
        return {"root": project.root, "trusted": project.trusted}

    def open(
        self, conversation: str, state: Json | None = None, host_skills: Iterable[str] = (), permissions: Any = ()
    ) -> Json:
        options = {"host_skills": host_skills, "permissions": permissions}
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
        paths = list(checks.texts("paths", paths)) + touches.in_prompt(prompt, directory)
        news = session.touch(*paths, *self._call(tool, arguments).paths, max_bytes=max_bytes)
        if news is None:
            return _if_unknown(tool)
        skills = [_described(name, skill) for name, skill in zip(news.names, news.skills, strict=True)]
        return {"text": news.text, "title": news.title, "summary": news.summary, "skills": skills} | _if_unknown(tool)

    def check(self, tool: str | None = None, arguments: object = None, paths: Iterable[str] | None = None) -> Json:
        if tool is None and paths is None:
            raise TypeError("check needs tool or paths")
        calls = self._call(tool, arguments), self._call("write", {"paths": list(checks.texts("paths", paths or []))})
        index = self._guarded_tree()
        reason = next(filter(None, (why_consent_is_needed(call, index) for call in calls)), None)
        return ({"reason": f"This call {reason}."} if reason else {}) | _if_unknown(tool)

    def _call(self, tool: str | None, arguments: object) -> touches.Touches:
        # Model APIs give a call's arguments as JSON text.
        if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
            with suppress(ValueError):
                arguments = json.loads(arguments)
        if tool is None and arguments is not None:
            raise TypeError("arguments needs tool")
        is_free_form = touches.tool_name(tool) in touches.SHELL_TOOLS | touches.PATCH_TOOLS or _if_unknown(tool)
        if not is_free_form and not isinstance(arguments, dict | None):
            raise TypeError("arguments must be an object, or the JSON text of one")
        return touches.in_tool_call(tool, arguments, self.workspace.directory)

    def _guarded_tree(self) -> _core.Index:
        """Unwalked, because the guard looks at every skill that an index holds."""
        try:
            project = self.workspace.project()
            root, options = project.root, project.settings
        except ConfigError:
            root, options = project_root(self.workspace.directory), INTEGRATION_DEFAULTS
        return _core.unwalked(root, options.for_core())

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


def _if_unknown(tool: str | None) -> Json:
    return {} if tool is None or touches.tool_name(tool) in touches.KNOWN_TOOLS else {"unknown_tool": True}


def _check_names(method: str, function: Callable[..., Json], params: Json) -> None:
    from inspect import signature

    known = signature(function).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values()):
        return
    if unknown := [name for name in params if name not in known]:
        raise TypeError(f"{method} has no parameter {unknown[0][:80]!r}. It takes: {', '.join(known) or 'none'}.")
    if missing := [name for name, each in known.items() if each.default is each.empty and name not in params]:
        raise TypeError(f"{method} needs {' and '.join(missing)}")


def _described(name: str, skill: Skill) -> Json:
    return {"name": name, "id": skill.id, "description": skill.description, "path": skill.location}
