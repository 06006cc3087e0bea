"""What hooks remember between calls: a private folder for each conversation, with a file for each agent in it."""

from __future__ import annotations

import json
import os
import time

from ..._core import Lock
from ...base.atomic import patiently, write_atomically
from ...base.folders import state_home
from ...driver.consent import Consent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_VERSION = 2
_KEPT_FOR = 14 * 24 * 3600  # seconds


def state_folder() -> str:
    return os.path.join(state_home(), "hooks")


class Record:
    """One file, whose keys are the public attributes that a subclass sets before it calls `open`.

    A file that is missing, damaged, expired or from a later release is forgotten: the worst that follows is a repeat.
    """

    def open(self, path: str) -> None:
        self._path, self._saved = path, b""
        try:
            with patiently(lambda: open(path, "rb")) as file:
                age, text = time.time() - os.fstat(file.fileno()).st_mtime, file.read()
            saved = json.loads(text.decode())
            if saved["version"] == 1:
                saved = self._from_version_1(saved) | {"version": _VERSION}
            is_whole = all(type(saved[key]) is type(value) for key, value in self._fields().items())
            is_current = saved.pop("version") == _VERSION and age < _KEPT_FOR
        except (AttributeError, OSError, KeyError, TypeError, ValueError):
            return
        if is_whole and is_current:
            vars(self).update({key: saved[key] for key in self._fields()})
            # One that is in use is written again now and then, so that it does not expire.
            self._saved = text if age < _KEPT_FOR / 2 else b""

    def _from_version_1(self, saved: dict[str, Any]) -> dict[str, Any]:
        return saved

    def _fields(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if not key.startswith("_")}

    def save(self) -> None:
        if (text := json.dumps({"version": _VERSION} | self._fields()).encode()) != self._saved:
            write_atomically(self._path, text, mode=0o600, durable=False)
            self._saved = text

    def remove(self) -> None:
        os.remove(self._path)


class SharedRecord(Record):
    """What holds for the main agent and its subagents alike."""

    def __init__(self, path: str) -> None:
        self.directory = ""
        """Where the agent started."""
        self.invoked: list[str] = []
        self.allows_changes = False
        self.scopes: list[str] = []
        self.notices: list[str] = []
        """What the user has been told."""
        self.subagents_started = 0
        self.subagents_running = 0
        self.open(path)

    def consent(self) -> Consent:
        return Consent(self.invoked, self.allows_changes, self.scopes)

    def keep(self, consent: Consent) -> None:
        self.invoked, self.allows_changes = sorted(consent.invoked), consent.allows_changes
        self.scopes = list(consent.scopes)


class AgentRecord(Record):
    """What the main agent, or one subagent, has been told."""

    def __init__(self, path: str) -> None:
        self.session: dict[str, Any] = {}
        self.owed: list[str] = []
        """Touched paths whose skills the reply had no room for."""
        self.lasting = ""
        """The packed marks of the skills that came with a reply that a resume keeps."""
        self.transcript_read = -1
        """How much of the host's transcript has been searched for a compaction."""
        self.last_event: list[float] = []
        """The checksum and the time of the last start or prompt, which a second hook must not answer again."""
        self.open(path)

    def _from_version_1(self, saved: dict[str, Any]) -> dict[str, Any]:
        from ...session.upgrading import marks_from_version_1

        return saved | {"lasting": marks_from_version_1(saved["lasting"]).packed()}


class Records:
    """One conversation's records. Hooks run in parallel, so hold them in a `with` block to change them."""

    def __init__(self, host: str, conversation: str) -> None:
        self.folder = os.path.join(state_folder(), f"{host}-{_file_name(conversation)}")

    def shared(self) -> SharedRecord:
        return SharedRecord(os.path.join(self.folder, "conversation.json"))

    def agent(self, key: str) -> AgentRecord:
        return AgentRecord(os.path.join(self.folder, f"agent-{_file_name(key)}.json"))

    def __enter__(self) -> Records:
        if not os.path.isdir(self.folder):
            os.makedirs(state_folder(), mode=0o700, exist_ok=True)
            _remove_expired()
            os.makedirs(self.folder, mode=0o700, exist_ok=True)
        self._lock = Lock(os.path.join(self.folder, "lock"))
        return self

    def __exit__(self, *exception: object) -> None:
        self._lock.close()


def _file_name(key: str) -> str:
    if len(key) <= 100 and key.isascii() and key.replace("-", "").replace("_", "").isalnum():
        return key
    from hashlib import sha256

    return sha256(key.encode(errors="backslashreplace")).hexdigest()


def _remove_expired() -> None:
    oldest = time.time() - _KEPT_FOR
    for entry in list(os.scandir(state_folder())):
        try:
            if entry.is_dir(follow_symlinks=False) and entry.stat().st_mtime < oldest:
                for name in os.listdir(entry.path):
                    os.remove(os.path.join(entry.path, name))
                os.rmdir(entry.path)
        except OSError:
            # Another hook got there first.
            continue
