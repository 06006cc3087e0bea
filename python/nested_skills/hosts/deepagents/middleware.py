"""Nested, gated skills for deepagents."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterator, Sequence
from itertools import takewhile
from typing import Annotated, Any, NotRequired

from deepagents.backends.protocol import BackendProtocol
from deepagents.middleware.skills import SkillsMiddleware, SkillsState
from langchain.agents.middleware.human_in_the_loop import ActionRequest, HITLRequest, ReviewConfig
from langchain.agents.middleware.types import (
    AgentMiddleware,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
    PrivateStateAttr,
)
from langchain.tools import ToolRuntime
from langchain_core.messages import AIMessage, AnyMessage, SystemMessage, ToolCall, ToolMessage
from langchain_core.tools import StructuredTool, ToolException
from langgraph.config import get_config
from langgraph.constants import CONFIG_KEY_CHECKPOINTER
from langgraph.types import Command, interrupt

from ..._core import Index
from ...errors import SkillError
from ..framework import LOAD_DESCRIPTION, LOAD_TOOL, STATE_KEY, Setup, ToolResult, loads_first, refusal
from .backends import Mount, on_disk

_APPROVED_KEY = "nested_skills_approved"


class NestedSkillsState(SkillsState):
    nested_skills: NotRequired[Annotated[dict[str, Any], PrivateStateAttr]]
    nested_skills_approved: NotRequired[Annotated[list[str], PrivateStateAttr]]


class NestedSkillsMiddleware(SkillsMiddleware):
    """Lists the skills of a project, announces nested ones as their files are touched, and loads them.

    `source` is the agent's backend, or else the project's root or index, which the model then knows as `mount`.
    `options` are those of `Session`.
    """

    state_schema = NestedSkillsState
    # Only under this name and base class does it reach the general-purpose subagent, which the guard must hold too.
    name = "SkillsMiddleware"
    before_agent = AgentMiddleware.before_agent  # type: ignore[assignment]
    abefore_agent = AgentMiddleware.abefore_agent  # type: ignore[assignment]
    wrap_tool_call = AgentMiddleware.wrap_tool_call
    awrap_tool_call = AgentMiddleware.awrap_tool_call

    def __init__(
        self,
        source: BackendProtocol | Index | str | os.PathLike[str] = ".",
        *,
        mount: str | None = None,
        edit_guard: bool = True,
        **options: Any,
    ) -> None:
        source, known_as = on_disk(source) if isinstance(source, BackendProtocol) else (source, "/")
        self._setup = Setup(source, options, edit_guard, lambda tool, given, _: self._mount.touches(tool, given))
        self._mount = Mount(self._setup.root, os.fspath(mount or known_as))
        self.sources = []
        self.tools = [
            StructuredTool.from_function(
                self._load, name=LOAD_TOOL, description=LOAD_DESCRIPTION, handle_tool_error=True
            )
        ]

    def _load(self, name: str, runtime: ToolRuntime[Any, Any]) -> str:
        approved = runtime.tool_call_id in runtime.state.get(_APPROVED_KEY, ())
        thread = self._setup.thread(runtime.state.get(STATE_KEY))
        # Parallel loads have a copy of the session each, and must not show two skills under one name.
        for call in takewhile(lambda call: call["id"] != runtime.tool_call_id, _unanswered(runtime.state["messages"])):
            if call["name"] == LOAD_TOOL:
                thread.note_load(call["args"])
        try:
            return self._mount.shown(thread.load(name, approved))
        except (SkillError, OSError) as error:
            raise ToolException(str(error)) from None

    def before_model(self, state: Any, runtime: Any) -> dict[str, Any]:
        """Appends announcements to the latest tool results."""
        thread, messages = self._setup.thread(state.get(STATE_KEY)), state["messages"]
        thread.notice_compaction(result for _, result in _results(messages))
        changed = []
        for message, result in loads_first(_results(messages if thread.is_new else _last_turn(messages))):
            if (news := self._mount.shown(thread.announce(result) or "")) not in result.text:
                content = message.content
                content = f"{content}\n\n{news}" if isinstance(content, str) else [*content, _text_block(news)]
                changed.append(message.model_copy(update={"content": content}))
        return {STATE_KEY: thread.saved()} | ({"messages": changed} if changed else {})

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        request, save = self._with_catalog(request)
        return ExtendedModelResponse(handler(request), save)

    def _with_catalog(self, request: ModelRequest[Any]) -> tuple[ModelRequest[Any], Command[Any]]:
        thread = self._setup.thread(request.state.get(STATE_KEY))
        # deepagents summarises in the request alone, and keeps the whole history in the state.
        thread.notice_compaction(result for _, result in _results(request.messages))
        if text := self._mount.shown(thread.instructions()):
            blocks = request.system_message.content_blocks if request.system_message else []
            block = _text_block(f"\n\n{text}" if blocks else text)
            request = request.override(system_message=SystemMessage(content_blocks=[*blocks, block]))
        return request, Command(update={STATE_KEY: thread.saved()})

    def after_model(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        """Holds the calls that need consent, with the interrupt that `interrupt_on` gives."""
        calls = _unanswered(state["messages"])
        if not calls:
            return None
        session = self._setup.thread(state.get(STATE_KEY)).session
        held = [(call, why) for call in calls if (why := self._setup.why_ask(session, call["name"], call["args"]))]
        approved, refused = [], []
        for (call, _), objection in zip(held, _objections(held) if held else (), strict=True):
            if objection is None:
                approved.append(call["id"])
            else:
                refused.append(ToolMessage(objection, name=call["name"], tool_call_id=call["id"], status="error"))
        return {_APPROVED_KEY: approved} | ({"messages": refused} if refused else {})

    # The disk is read, and callbacks run, off the event loop.
    async def abefore_model(self, state: Any, runtime: Any) -> dict[str, Any]:
        return await asyncio.to_thread(self.before_model, state, runtime)

    async def aafter_model(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        return await asyncio.to_thread(self.after_model, state, runtime)

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ExtendedModelResponse[Any]:
        request, save = await asyncio.to_thread(self._with_catalog, request)
        return ExtendedModelResponse(await handler(request), save)


def _objections(held: list[tuple[ToolCall, str]]) -> list[str | None]:
    """For each call, why it may not run; `None` if the user approved it."""
    if not get_config()["configurable"].get(CONFIG_KEY_CHECKPOINTER):
        return [refusal(why, "it has no checkpointer") for _, why in held]
    request = HITLRequest(
        action_requests=[ActionRequest(name=call["name"], args=call["args"], description=why) for call, why in held],
        review_configs=[
            ReviewConfig(action_name=call["name"], allowed_decisions=["approve", "reject"]) for call, _ in held
        ],
    )
    decisions = interrupt(request)["decisions"]
    if len(decisions) != len(held):
        raise ValueError(f"resume with one decision for each of the {len(held)} calls, not with {len(decisions)}")
    return [None if d["type"] == "approve" else d.get("message") or "The user did not agree." for d in decisions]


def _results(messages: Sequence[AnyMessage]) -> Iterator[tuple[ToolMessage, ToolResult]]:
    calls: dict[str | None, ToolCall] = {}
    turn = 0
    for message in messages:
        turn += isinstance(message, AIMessage)
        calls |= {call["id"]: call for call in _calls([message])}
        if isinstance(message, ToolMessage) and message.status != "error" and (call := calls.get(message.tool_call_id)):
            yield message, ToolResult(message.tool_call_id, call["name"], call["args"], message.text, turn)


def _calls(messages: Sequence[AnyMessage]) -> list[ToolCall]:
    return [call for message in messages if isinstance(message, AIMessage) for call in message.tool_calls]


def _unanswered(messages: Sequence[AnyMessage]) -> list[ToolCall]:
    turn = _last_turn(messages)
    answered = {message.tool_call_id for message in turn if isinstance(message, ToolMessage)}
    return [call for call in _calls(turn[:1]) if call["id"] not in answered]


def _last_turn(messages: Sequence[AnyMessage]) -> Sequence[AnyMessage]:
    """The model's last message, and what follows it."""
    return next((messages[at:] for at in reversed(range(len(messages))) if isinstance(messages[at], AIMessage)), ())


def _text_block(text: str) -> Any:
    return {"type": "text", "text": text}
