"""Nested, gated skills for deepagents."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Annotated, Any, NotRequired, Unpack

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
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolCall, ToolMessage
from langchain_core.tools import StructuredTool, ToolException
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.config import get_config
from langgraph.types import Command, interrupt

from ..._core import Index
from ...driver.driver import LOAD_DESCRIPTION, LOAD_TOOL, SEARCH_DESCRIPTION, SEARCH_TOOL
from ...driver.verdict import Verdict
from ...errors import SkillError
from ...session.state import checksum
from ...settings.types import SessionOptions, StrPath, ToolKind
from ..framework import STATE_KEY, USER, AgentSetup, History, Step, cannot_ask
from .backends import on_disk, with_backends_paths

_APPROVED_KEY = "nested_skills_approved"


class NestedSkillsState(SkillsState):
    nested_skills: NotRequired[Annotated[dict[str, Any], PrivateStateAttr]]
    nested_skills_approved: NotRequired[Annotated[list[str], PrivateStateAttr]]


class NestedSkillsMiddleware(SkillsMiddleware):
    """Lists the skills of a project, announces nested ones as their files are touched, and loads them.

    `source` is the agent's backend, or else the project's root or index, which the model then knows as `mount`.
    `tools` declares your own tools by kind, as for `Driver`, and `options` are those of `Session`.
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
        source: BackendProtocol | Index | StrPath = ".",
        *,
        mount: StrPath | None = None,
        tools: Mapping[str, ToolKind] | None = None,
        **options: Unpack[SessionOptions],
    ) -> None:
        root, known_as = on_disk(source) if isinstance(source, BackendProtocol) else (source, "/")
        # A local backend's virtual paths are for its file tools alone: its shell sees the real disk.
        self._setup = AgentSetup(root, options, tools, mount or known_as, shell_sees_mount=mount is not None)
        self.sources = []
        self.tools = [
            StructuredTool.from_function(
                self._load, name=LOAD_TOOL, description=LOAD_DESCRIPTION, handle_tool_error=True
            ),
            StructuredTool.from_function(self._search, name=SEARCH_TOOL, description=SEARCH_DESCRIPTION),
        ]

    def _load(self, name: str, runtime: ToolRuntime[Any, Any]) -> str:
        agreed = runtime.tool_call_id in runtime.state.get(_APPROVED_KEY, ())
        try:
            return self._history_for(runtime).driver.load(name, agreed=agreed)
        except (SkillError, OSError) as error:
            raise ToolException(str(error)) from None

    def _search(self, query: str, runtime: ToolRuntime[Any, Any]) -> str:
        return self._history_for(runtime).driver.search(query)

    def _history_for(self, runtime: ToolRuntime[Any, Any]) -> History:
        """Parallel calls have a copy of the session each, and must not show two skills under one name."""
        history = self._setup.history(runtime.state.get(STATE_KEY))
        for call in takewhile(lambda call: call["id"] != runtime.tool_call_id, _unanswered(runtime.state["messages"])):
            history.repeat(call["name"], call["args"])
        return history

    def before_model(self, state: Any, runtime: Any) -> dict[str, Any]:
        """Appends announcements to the latest tool results, and suggestions to the user's message."""
        history, messages = self._setup.history(state.get(STATE_KEY)), state["messages"]
        followed = history.follow(list(_steps(messages)), sum(isinstance(message, AIMessage) for message in messages))
        changed = [_with_news(message, news) for message, news in followed]
        return {STATE_KEY: history.saved()} | ({"messages": changed} if changed else {})

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        request, save = self._with_catalog(request)
        return ExtendedModelResponse(handler(request), save)

    def _with_catalog(self, request: ModelRequest[Any]) -> tuple[ModelRequest[Any], Command[Any]]:
        history = self._setup.history(request.state.get(STATE_KEY))
        # deepagents summarises in the request alone, and keeps the whole history in the state.
        history.notice_compaction(step for _, step in _steps(request.messages))
        if text := history.driver.instructions():
            blocks = request.system_message.content_blocks if request.system_message else []
            block = _text_block(f"\n\n{text}" if blocks else text)
            request = request.override(system_message=SystemMessage(content_blocks=[*blocks, block]))
        return request, Command(update={STATE_KEY: history.saved()})

    def notices(self) -> list[str]:
        """What to tell the user, each thing once, from all of this agent's conversations. See `Driver.notices`."""
        return self._setup.notices()

    def after_model(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        """Answers the calls that are denied, and holds those that need consent with the interrupt of `interrupt_on`."""
        calls = _unanswered(state["messages"])
        if not calls:
            return None
        driver = self._setup.history(state.get(STATE_KEY)).driver
        verdicts = [(call, driver.before_tool(call["name"], with_backends_paths(call))) for call in calls]
        held = [(call, verdict) for call, verdict in verdicts if verdict.action == "ask"]
        answers = _ask(held) if held else []
        # A load refuses by itself, in its turn among the other calls.
        answers += [(call, v.reason) for call, v in verdicts if v.action == "deny" and call["name"] != LOAD_TOOL]
        refused = [
            ToolMessage(refusal, name=call["name"], tool_call_id=call["id"], status="error")
            for call, refusal in answers
            if refusal
        ]
        approved = [call["id"] for call, refusal in answers if not refusal]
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


def _ask(held: list[tuple[ToolCall, Verdict]]) -> list[tuple[ToolCall, str | None]]:
    """Each call with why it may not run; with `None` if the user approved it."""
    if not any(isinstance(value, BaseCheckpointSaver) for value in get_config()["configurable"].values()):
        return [(call, cannot_ask(verdict, "it has no checkpointer")) for call, verdict in held]
    request = HITLRequest(
        action_requests=[
            ActionRequest(name=call["name"], args=call["args"], description=verdict.reason) for call, verdict in held
        ],
        review_configs=[
            ReviewConfig(action_name=call["name"], allowed_decisions=["approve", "reject"]) for call, _ in held
        ],
    )
    decisions = interrupt(request)["decisions"]
    if len(decisions) != len(held):
        raise ValueError(f"resume with one decision for each of the {len(held)} calls, not with {len(decisions)}")
    return [
        (call, None if decision["type"] == "approve" else decision.get("message") or "The user did not agree.")
        for (call, _), decision in zip(held, decisions, strict=True)
    ]


def _steps(messages: Sequence[AnyMessage]) -> Iterator[tuple[AnyMessage, Step]]:
    calls: dict[str | None, ToolCall] = {}
    turn = 0
    for message in messages:
        turn += isinstance(message, AIMessage)
        calls |= {call["id"]: call for call in _calls([message])}
        if isinstance(message, ToolMessage) and message.status != "error" and (call := calls.get(message.tool_call_id)):
            yield message, Step(message.tool_call_id, call["name"], with_backends_paths(call), message.text, turn)
        elif isinstance(message, HumanMessage):
            yield message, Step(_id_of(message), USER, {}, message.text, turn)


def _with_news(message: AnyMessage, news: str) -> AnyMessage:
    # A message that was given as bare text has no id, so it cannot be replaced. The news then follows it.
    if message.id is None:
        return HumanMessage(news, id=_id_of(message))
    content = message.content
    content = f"{content}\n\n{news}" if isinstance(content, str) else [*content, _text_block(news)]
    return message.model_copy(update={"content": content})


def _id_of(message: AnyMessage) -> str:
    return message.id or f"nested-skills-{checksum(message.text)}"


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
