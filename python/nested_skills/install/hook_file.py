"""Our handlers in one of a host's settings files."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from . import commands
from .jsonc import JsonFile

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..hosts.hooks.host import HookHost

_EARLIER = "Lists the skills in place of the host. Before, {} was "
_VALUES = {"on": True, "off": False, "not set": None}


class Handler(NamedTuple):
    keys: tuple[str | int, ...]
    event: str
    command: str
    description: str


class HookFile(JsonFile):
    def __init__(self, host: HookHost, path: str) -> None:
        super().__init__(path)
        self._host = host

    def ours(self) -> list[Handler]:
        return [handler for handler in self._handlers() if commands.is_ours(self._host, handler.command)]

    def _handlers(self) -> Iterator[Handler]:
        for event, entries in _member(self.value, "hooks", dict).items():
            for at, entry in enumerate(entries if isinstance(entries, list) else []):
                grouped = [(("hooks", nth), each) for nth, each in enumerate(_member(entry, "hooks", list))]
                for inner, each in grouped if self._host.groups_handlers else [((), entry)]:
                    texts = (_member(each, key, str) for key in ("command", "description"))
                    yield Handler(("hooks", event, at, *inner), event, *texts)

    def missing_events(self) -> list[str]:
        present = {handler.event for handler in self.ours()}
        return [event for event in self._host.events if event not in present]

    def add(self, event: str, command: str) -> None:
        host = self._host
        for key, value in host.file_header.items():
            if key not in self.value:
                self.set([key], value)
        matcher = {"matcher": host.matchers[event]} if event in host.matchers else {}
        handler = {"type": "command", "command": command, "timeout": host.timeout}
        self.append(["hooks", event], matcher | ({"hooks": [handler]} if host.groups_handlers else handler))

    def drop(self, handler: Handler) -> None:
        self._restore_catalog(handler)
        _, event, at, *inner = handler.keys
        has_neighbours = inner and len(self.value["hooks"][event][at]["hooks"]) > 1
        self.remove(handler.keys if has_neighbours else handler.keys[:3])
        if self.value == self._host.file_header:
            for key in self._host.file_header:
                self.remove([key])

    def turn_catalog_off(self) -> None:
        """Turns the host's own list off, and notes the old setting in our first handler for anyone's `uninstall`."""
        keys, handlers = self._host.catalog_switch, self.ours()
        note = _EARLIER.format(".".join(keys))
        if self._catalog_setting() is not False or not any(each.description.startswith(note) for each in handlers):
            was = next((word for word, value in _VALUES.items() if value is self._catalog_setting()), "not set")
            self.set([*handlers[0].keys, "description"], note + was)
        self.set(keys, False)

    def _restore_catalog(self, handler: Handler) -> None:
        keys = self._host.catalog_switch
        _, is_noted, was = handler.description.partition(_EARLIER.format(".".join(keys)))
        # The user may have changed it since.
        if keys and is_noted and was in _VALUES and self._catalog_setting() is False:
            if _VALUES[was] is None:
                self.remove(keys)
            else:
                self.set(keys, _VALUES[was])

    def _catalog_setting(self) -> object:
        value: Any = self.value
        for key in self._host.catalog_switch:
            value = value.get(key) if isinstance(value, dict) else None
        return value


def _member(value: Any, key: str, kind: type) -> Any:
    return value[key] if isinstance(value, dict) and isinstance(value.get(key), kind) else kind()
