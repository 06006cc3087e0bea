"""The protocol's methods, for any host. Each translates one call on a driver or its session."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable

from ... import _core
from ..._core import Skill
from ...driver.driver import Driver
from ...driver.verdict import strictest
from ...session.session import Session
from ...settings import checks, hints
from ...settings.options import DISCOVERY, SESSION, Settings
from ...text.announcement import Announcement
from ...toolcalls.touches import Touches, in_message
from .wire import ProtocolError
from .workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    Json: TypeAlias = dict[str, Any]

PROTOCOL_VERSION = 1

_METHODS = (
    *("version", "start", "open", "catalog", "scope_table", "touch", "check", "load", "completions", "search"),
    *("message", "expand", "compacted", "state", "end"),
)
_TEXTS = ("conversation", "directory", "root", "name", "tool", "prompt", "prefix", "message", "query")
_PARAMETERS: dict[str, Any] = dict.fromkeys(_TEXTS, (str, "a string")) | {
    "options": (dict, "an object"),
    "state": (dict, "an object"),
    "agreed": (bool, "true or false"),
}


class Service:
    host = "serve"
    """The name under which the use of skills is recorded."""

    def __init__(self) -> None:
        self.methods: dict[str, Callable[..., Json]] = {name: getattr(self, name) for name in _METHODS}
        self._workspace: Workspace | None = None
        self._untold: list[str] = []
        self._told: set[str] = set()

    def call(self, method: str, params: Json) -> Json:
        """Checks the parameters, and calls the method. A parameter that is `null` counts as left out."""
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

    def take_notices(self) -> list[str]:
        """The notices that go with this reply. Each is given out once."""
        if self._workspace:
            self.tell(self._workspace.notice())
            self._untold += self._workspace.take_notices()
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
        self._workspace = Workspace(directory, root, settings, self.host)
        project = self._workspace.read_project().checked()
        return {"root": project.root, "trusted": project.trusted}

    def open(
        self, conversation: str, state: Json | None = None, host_skills: Iterable[str] = (), permissions: Any = ()
    ) -> Json:
        self.workspace.open(conversation, state, {"host_skills": host_skills, "permissions": permissions})
        return {}

    def _driver(self, conversation: str) -> Driver:
        return self.workspace.get(conversation).driver

    def _session(self, conversation: str) -> Session:
        return self._driver(conversation).session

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
        driver, directory = self._driver(conversation), self.workspace.directory
        call = _read_call(driver, tool, arguments)
        call.paths += in_message(prompt or "", directory).paths
        return _announced(driver.after(call, max_bytes, also=checks.texts("paths", paths))) | _if_unknown(call)

    def search(self, conversation: str, query: str, limit: int = 5) -> Json:
        return _announced(self._session(conversation).search(query, limit))

    def check(
        self,
        tool: str | None = None,
        arguments: object = None,
        paths: Iterable[str] | None = None,
        conversation: str | None = None,
    ) -> Json:
        if tool is None and paths is None:
            raise TypeError("check needs tool or paths")
        is_served = conversation is not None and not self.workspace.read_project().fault
        driver = self._driver(conversation) if conversation and is_served else self.workspace.guard()
        call = _read_call(driver, tool, arguments)
        written = driver.read_call("write", {"paths": list(checks.texts("paths", paths or []))})
        verdict = strictest([driver.before(call), driver.before(written)])
        if verdict.action == "allow":
            return _if_unknown(call)
        return {"action": verdict.action, "reason": verdict.reason, "remedy": verdict.remedy} | _if_unknown(call)

    def load(self, conversation: str, name: str, by: hints.By = "model", agreed: bool = False) -> Json:
        driver = self._driver(conversation)
        skill = driver.session.find(name, by=by)
        if by == "model" and not agreed and driver.before_load(name).action == "ask":
            raise ProtocolError("consent_needed", f"Ask the user whether to load {skill.id}.")
        text = driver.load(name, agreed=agreed) if by == "model" else driver.invoke(name)
        return _described(name, skill) | {"text": text}

    def message(self, conversation: str, message: str) -> Json:
        additions = self._driver(conversation).read_message(message)
        invoked = [_described(skill.name, skill) for skill in additions.invoked]
        return _announced(additions.announcement) | {"text": additions.text, "invoked": invoked}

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


def _read_call(driver: Driver, tool: str | None, arguments: object) -> Touches:
    if tool is None:
        if arguments is not None:
            raise TypeError("arguments needs tool")
        return Touches()
    call = driver.read_call(tool, arguments)
    is_free_form = call.kind in ("shell", "patch", None)
    if not is_free_form and arguments is not None and call.arguments == {"command": arguments}:
        raise TypeError("arguments must be an object, or the JSON text of one")
    return call


def _if_unknown(call: Touches) -> Json:
    return {"unknown_tool": True} if call.tool and call.kind is None else {}


def _announced(news: Announcement | None) -> Json:
    if news is None:
        return {}
    skills = [_described(name, skill) for name, skill in zip(news.names, news.skills, strict=True)]
    return {"text": news.text, "title": news.title, "summary": news.summary, "skills": skills}


def _check_names(method: str, function: Callable[..., Json], params: Json) -> None:
    """Raises a `TypeError` that names a parameter which is unknown or missing, if one is."""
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
