"""A hook's answer before a tool runs, and what keeps that answer safe when something fails."""

from __future__ import annotations

import os

from ...driver.consent import allows_changes
from ...driver.snapshots import Snapshots
from ...driver.verdict import Verdict
from ..abilities import HOSTS
from .event import HookEvent
from .own_skills import OwnSkills
from .records import Records

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .host import Json

_SNAPSHOT = "snapshot-"


def decide(event: HookEvent, records: Records) -> Json:
    """The reply to an event that comes before a tool call. It changes no record, and so needs no lock."""
    shared = records.shared()
    host, project = event.host, event.project(shared.directory)
    driver = project.guard()
    driver.consent, driver.host_skills = shared.consent(), OwnSkills(host, project)
    driver.snapshots = SnapshotFiles(records)
    # Consent that could not have been withdrawn may be from an earlier turn.
    if driver.consent.allows_changes and not os.access(records.folder, os.W_OK):
        driver.consent.allows_changes = False
    return reply_for(event, driver.before(driver.read_call(event.tool, event.arguments, host.call_directory(event))))


def reply_for(event: HookEvent, verdict: Verdict) -> Json:
    if verdict.action == "allow":
        return {}
    host, reason = event.host, f"{verdict.reason} {verdict.remedy}".strip()
    if verdict.action == "ask" and HOSTS[host.name].can("ask to change"):
        return host.refusing(event, reason, ask=True)
    return host.refusing(event, reason, ask=False) | host.informing(event, "", f"nested-skills: {reason}")


def end_turn(records: Records, message: str) -> None:
    """Withdraws consent before all else that a user's message calls for, because that may fail or run out of time."""
    if records.shared().allows_changes and not allows_changes(message):
        try:
            with records:
                shared = records.shared()
                shared.allows_changes = False
                shared.save()
        except OSError:
            # A full disk still lets a file be removed.
            records.shared().remove()
    # A call that the host refused has left its snapshot behind.
    for name in os.listdir(records.folder) if os.access(records.folder, os.R_OK) else ():
        if name.startswith(_SNAPSHOT):
            SnapshotFiles(records).take(name.removeprefix(_SNAPSHOT))


class SnapshotFiles(Snapshots):
    """One file for each call that is running, in the conversation's folder."""

    def __init__(self, records: Records) -> None:
        self._records = records

    def put(self, key: str, snapshot: bytes) -> None:
        """Writes the file, not atomically: that could wait for the disk, and half a snapshot costs only a notice."""
        if not os.path.isdir(self._records.folder):
            with self._records:
                pass
        self.take(key)
        with open(self._file(key), "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(snapshot)

    def take(self, key: str) -> bytes | None:
        try:
            with open(self._file(key), "rb") as file:
                snapshot = file.read()
            os.remove(self._file(key))
        except OSError:
            return None
        return snapshot

    def _file(self, key: str) -> str:
        return os.path.join(self._records.folder, _SNAPSHOT + key)
