"""A session as plain JSON data, and back."""

from __future__ import annotations

import os

from ..base.paths import is_within
from ..settings.options import PROGRAM, SESSION, Settings, discovery_options
from .state import SessionState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .._core import Index

_VERSION = 2


def saved_state(index: Index, settings: Settings, conversation: SessionState) -> dict[str, Any]:
    return {
        "version": _VERSION,
        "root": index.location,
        **({} if index.on_disk else {"on_disk": False}),
        "discovery": discovery_options(index),
        "options": _saved_options(index.location, settings),
        "conversation": conversation.to_json(),
    }


def saved_conversation(conversation: SessionState) -> dict[str, Any]:
    return {"version": _VERSION, "conversation": conversation.to_json()}


def _saved_options(root: str, settings: Settings) -> dict[str, Any]:
    values = {name: getattr(settings, name) for name in SESSION | PROGRAM}
    options = {name: list(v) if isinstance(v, tuple) else v for name, v in values.items() if not callable(v)}
    # A function cannot be saved, and what it forbade must stay forbidden.
    options["trusted"] = settings.trusted is True
    options["permissions"] = [{"*": "deny"} if callable(rules) else dict(rules) for rules in settings.permissions]
    if options.pop("host_switch", True):
        options["host_switch"] = "off"
    # Kept relative, so that a saved session can move with its root.
    directory = os.path.abspath(os.path.join(root, settings.directory or "."))
    options["directory"] = os.path.relpath(directory, root) if is_within(directory, root) else directory
    return options


def read_state(state: dict[str, Any]) -> tuple[str, Settings, SessionState]:
    """The root, the settings and the conversation. Raises `ValueError`."""
    conversation = read_conversation(state)
    try:
        options = {**state["discovery"], **state["options"]}
        if options.get("host_switch"):
            options["host_switch"] = _all_off
        return os.fspath(state["root"]), Settings(options), conversation
    except (KeyError, TypeError, ValueError) as error:
        raise _not_a_state(error) from None


def _all_off(skill: object) -> tuple[str, str]:
    return "off", "a host_switch that was not given to restore()"


def read_conversation(state: dict[str, Any]) -> SessionState:
    try:
        if state["version"] == 1:
            from .upgrading import from_version_1

            return from_version_1(state["conversation"])
        if state["version"] != _VERSION:
            raise ValueError(f"it has version {state['version']!r}, and this release reads up to {_VERSION}")
        return SessionState.from_json(state["conversation"])
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise _not_a_state(error) from None


def _not_a_state(error: Exception) -> ValueError:
    return ValueError(f"not a state that Session.state() gave: {error}")
