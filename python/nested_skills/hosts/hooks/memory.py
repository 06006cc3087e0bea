"""What hooks remember between calls: a private folder for each conversation, with a file for each agent in it."""

from __future__ import annotations

import json
import os
import time

from ...base.atomic import lock, write_atomically

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_VERSION = 1
_KEPT_FOR = 14 * 24 * 3600  # seconds


def state_folder() -> str:
    base = os.environ.get("XDG_STATE_HOME", "")
    if not os.path.isabs(base):
        base = (os.name == "nt" and os.environ.get("LOCALAPPDATA")) or os.path.expanduser("~/.local/state")
    return os.path.join(base, "nested-skills", "hooks")


class Record:
    """One file. What is missing, damaged, expired or of another version is forgotten: the worst is a repeat."""

    def __init__(self, path: str, blank: dict[str, Any]) -> None:
        self._path = path
        self.data = {"version": _VERSION} | blank
        self._saved = b""
        try:
            with open(path, "rb") as file:
                age, text = time.time() - os.fstat(file.fileno()).st_mtime, file.read()
            saved = json.loads(text)
            is_whole = all(type(saved[key]) is type(value) for key, value in self.data.items())
        except (OSError, KeyError, TypeError, ValueError):
            return
        if is_whole and saved["version"] == _VERSION and age < _KEPT_FOR:
            # One that is in use is written again now and then, so that it does not expire.
            self.data, self._saved = saved, text if age < _KEPT_FOR / 2 else b""

    def save(self) -> None:
        if (text := json.dumps(self.data).encode()) != self._saved:
            write_atomically(self._path, text, mode=0o600, durable=False)


class Memory:
    """One conversation. Anyone may read it; to change it, hold it in a `with` block, because hooks run in parallel."""

    def __init__(self, host: str, conversation: str) -> None:
        self._folder = os.path.join(state_folder(), f"{host}-{_file_name(conversation)}")

    def shared(self) -> Record:
        """What holds for the main agent and its subagents alike."""
        blank = {
            "directory": "",  # where the agent started
            "invoked": [],  # the real paths of the skills that the user asked for
            "allows_changes": False,  # the user's latest message lets the edit guard through
            "scopes": [],  # those with skills that any agent has been in
            "notices": [],  # what the user has been told
            "subagents_started": 0,
            "subagents_running": 0,
        }
        return Record(os.path.join(self._folder, "conversation.json"), blank)

    def agent(self, key: str) -> Record:
        """What one agent has been told."""
        blank = {
            "session": {},
            "owed": [],  # touched paths whose skills did not all fit
            "lasting": {},  # the ids and descriptions that came with a tool's result
            "transcript_read": -1,
            "last_event": [],
        }
        return Record(os.path.join(self._folder, f"agent-{_file_name(key)}.json"), blank)

    def __enter__(self) -> Memory:
        if not os.path.isdir(self._folder):
            os.makedirs(state_folder(), mode=0o700, exist_ok=True)
            _remove_expired()
            os.makedirs(self._folder, mode=0o700, exist_ok=True)
        self._lock = lock(os.path.join(self._folder, "lock"))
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
