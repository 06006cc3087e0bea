"""From an event to the reply that its host expects."""

from __future__ import annotations

from binascii import crc32

from ..._core import VERSION
from ...base.printable import one_line
from ...driver.project import Project
from ...errors import ConfigError
from . import gate
from .memory import Memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .event import Event

PROBE = "NestedSkillsProbe"
"""The event with which `install` and `doctor` see that an installed command answers."""


def answer(event: Event) -> dict[str, Any]:
    """Empty if there is nothing to say. Codex drops a reply with any key that it does not know."""
    if event.name == PROBE:
        return {"systemMessage": f"nested-skills {VERSION}"}
    if event.kind is None or event.host.matchers.get(event.name) not in (None, event.text("trigger")):
        return {}
    memory = Memory(event.host.name, event.conversation)
    if event.kind == "before" and event.tool != event.host.subagent_tool:
        return _decide(event, memory)
    with memory:
        shared = memory.shared()
        _follow_conversation(event, shared.data)
        reply = {} if event.kind == "before" else _inform(event, memory, shared.data)
        shared.save()
    return reply


def _decide(event: Event, memory: Memory) -> dict[str, Any]:
    refusal = gate.check(event, memory.shared().data)
    if refusal is None:
        return {}
    ask = refusal.user_may_agree and event.host.can_ask
    reply = event.host.refusal(event.name, refusal.reason, ask)
    return reply if ask else reply | {"systemMessage": f"nested-skills: {refusal.reason}"}


def _typed(event: Event) -> str | None:
    """A subagent's prompt was written by a model, and consents to nothing."""
    return event.host.typed(event.text("prompt")) if event.kind == "prompt" and not event.agent else None


def _follow_conversation(event: Event, shared: dict[str, Any]) -> None:
    if event.is_launch:
        shared["directory"] = event.cwd
    if event.name == "SessionStart" and event.text("source") in ("startup", "clear"):
        shared.update(invoked=[], allows_changes=False)
    if (typed := _typed(event)) is not None:
        shared["allows_changes"] = gate.allows_changes(typed)
    if event.kind in ("start", "prompt"):
        # No event ends a subagent that the user cancelled.
        shared["subagents_running"] = 0
    elif event.tool == event.host.subagent_tool:
        starts = event.kind == "before"
        shared["subagents_started"] += starts
        shared["subagents_running"] = max(0, shared["subagents_running"] + (1 if starts else -1))


def _inform(event: Event, memory: Memory, shared: dict[str, Any]) -> dict[str, Any]:
    from .agent import Agent

    subagent = event.agent or (str(shared["subagents_started"]) if shared["subagents_running"] else "")
    try:
        project = Project(event.project_directory(event.start_directory(shared["directory"])), event.root)
        record = memory.agent(f"{crc32(ascii(project.root).encode()):08x}-{subagent}")
        agent = Agent(event, project, record.data, shared)
    except (ConfigError, ValueError) as error:
        return _reply(event, [], _once(one_line(f"nested-skills: no skills are announced: {error}"), shared))
    if event.host.name == "gemini" and not subagent:
        from .transcript import compressed_since

        offset = record.data["transcript_read"]
        compressed, record.data["transcript_read"] = compressed_since(event.text("transcript_path"), offset)
        if compressed:
            agent.forget()
    if event.kind == "compaction":
        agent.forget()
    elif event.kind == "start":
        agent.start()
    elif event.kind == "prompt":
        agent.prompt(_typed(event) or "")
    elif event.kind == "after":
        agent.after_tool()
    agent.finish()
    record.save()
    return _reply(event, agent.context, agent.messages + _once(project.notice(), shared))


def _once(notice: str | None, shared: dict[str, Any]) -> list[str]:
    if notice is None or notice in shared["notices"]:
        return []
    shared["notices"].append(notice)
    return [notice]


def _reply(event: Event, context: list[str], messages: list[str]) -> dict[str, Any]:
    reply: dict[str, Any] = {"systemMessage": "\n".join(messages)} if messages else {}
    if context:
        reply["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": "\n\n".join(context)}
    return reply
