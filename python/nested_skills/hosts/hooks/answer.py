"""From an event to the reply that its host expects."""

from __future__ import annotations

from binascii import crc32

from ..._core import VERSION
from ...base.printable import one_line
from .before import SnapshotFiles, decide, end_turn
from .event import HookEvent
from .once import is_answered
from .records import Records, SharedRecord

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .host import Json

PROBE = "NestedSkillsProbe"
"""The event with which `install` and `doctor` see that an installed command answers."""


def answer(event: HookEvent) -> Json:
    """The reply to an event; empty if there is nothing to say."""
    if event.name == PROBE:
        return {"systemMessage": f"nested-skills {VERSION}"}
    if event.kind is None or event.host.matchers.get(event.name) not in (None, event.text("trigger")):
        return {}
    records = Records(event.host.name, event.conversation)
    if event.kind == "before" and event.tool != event.host.subagent_tool:
        return decide(event, records)
    if (typed := event.typed) is not None:
        end_turn(records, typed)
    with records:
        if is_answered(event, records.folder):
            return {}
        shared = records.shared()
        in_race = event.host.first_prompt_races_start and not shared.directory and not event.agent
        _follow_conversation(event, shared, in_race)
        reply = {} if event.kind == "before" else _inform(event, records, shared, in_race)
        shared.save()
    return reply


def _follow_conversation(event: HookEvent, shared: SharedRecord, in_race: bool) -> None:
    """Notes where the agent started, and whether a subagent is running."""
    if event.is_launch:
        shared.directory = event.cwd
    if event.name == "SessionStart" and event.text("source") in ("startup", "clear") and not in_race:
        shared.invoked, shared.allows_changes = [], False
    if event.kind in ("start", "prompt"):
        # No event ends a subagent that the user cancelled.
        shared.subagents_running = 0
    elif event.tool == event.host.subagent_tool and event.kind == "before":
        shared.subagents_started += 1
        shared.subagents_running += 1
    elif event.tool == event.host.subagent_tool:
        shared.subagents_running = max(0, shared.subagents_running - 1)


def _inform(event: HookEvent, records: Records, shared: SharedRecord, in_race: bool) -> Json:
    """Restores the agent's session, has it handle the event, saves it, and returns the reply."""
    from .session import HookSession

    project = event.project(shared.directory)
    subagent = event.agent or (str(shared.subagents_started) if shared.subagents_running else "")
    record = records.agent(f"{crc32(ascii(project.root).encode()):08x}-{subagent}")
    session = HookSession(event, project, record, shared)
    session.driver.snapshots = SnapshotFiles(records)
    session.handle(is_subagent=bool(subagent), in_race=in_race)
    session.messages += session.driver.notices()
    notice = one_line(f"nested-skills: no skills are announced: {project.fault}") if project.fault else project.notice()
    if notice and notice not in shared.notices:
        shared.notices.append(notice)
        session.messages.append(notice)
    # This record marks skills as told, so nothing that can fail may come between it and the reply.
    shared.save()
    record.save()
    return event.host.informing(event, "\n\n".join(session.context), "\n".join(session.messages))
