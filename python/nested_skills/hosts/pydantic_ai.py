"""Nested, gated skills for Pydantic AI."""

from asyncio import to_thread
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self, Unpack

from pydantic_ai import ApprovalRequired, FunctionToolset, RunContext, Tool, ToolDefinition, ToolFailed
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.messages import (
    InstructionPart,
    ModelMessage,
    ModelRequest,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
    post_compaction_window,
)
from pydantic_ai.models import ModelRequestContext

from .._core import Index
from ..driver.driver import LOAD_DESCRIPTION, LOAD_TOOL, SEARCH_DESCRIPTION, SEARCH_TOOL
from ..errors import SkillError
from ..settings.checks import flag
from ..settings.types import SessionOptions, StrPath, ToolKind
from .framework import STATE_KEY, USER, AgentSetup, History, Step, cannot_ask


class NestedSkills(AbstractCapability[Any]):
    """Lists the skills of a project, announces nested ones as their files are touched, and loads them.

    With `approvals`, a call that needs consent is deferred for approval, which the agent must be set up to handle;
    without, it is refused. `tools` and `mount` are those of `Driver`, and `options` those of `Session`.
    """

    _followed: History | None = None
    # The base class is a dataclass with none of our fields, so to it any two would be equal.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __init__(
        self,
        source: Index | StrPath = ".",
        *,
        approvals: bool = False,
        mount: StrPath | None = None,
        tools: Mapping[str, ToolKind] | None = None,
        **options: Unpack[SessionOptions],
    ) -> None:
        super().__init__()
        self._setup = AgentSetup(source, options, tools, mount)
        self._approvals = flag("approvals", approvals)

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        """A copy for one run, which follows that run's history."""
        fresh = copy(self)
        fresh._followed = None
        return fresh

    def get_ordering(self) -> CapabilityOrdering:
        """Runs this capability last, so that it sees the history after every other has trimmed it."""
        return CapabilityOrdering(position="innermost")

    def get_toolset(self) -> FunctionToolset[Any]:
        # Pydantic AI runs a tool that is not async in a thread.
        def load(ctx: RunContext[Any], name: str) -> str:
            try:
                return self._history(ctx).driver.load(name, agreed=ctx.tool_call_approved)
            except (SkillError, OSError) as error:
                raise ToolFailed(str(error)) from None

        def search(ctx: RunContext[Any], query: str) -> str:
            return self._history(ctx).driver.search(query)

        return FunctionToolset(
            [
                Tool(load, name=LOAD_TOOL, description=LOAD_DESCRIPTION),
                Tool(search, name=SEARCH_TOOL, description=SEARCH_DESCRIPTION),
            ]
        )

    # The disk is read, and callbacks run, off the event loop.
    async def before_run(self, ctx: RunContext[Any]) -> None:
        # Now, before a history processor can drop the message that holds the state.
        await to_thread(self._history, ctx)

    async def process_history(self, ctx: RunContext[Any], messages: list[ModelMessage]) -> list[ModelMessage]:
        return await to_thread(self._with_announcements, ctx, messages)

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """Adds the catalog. `get_instructions` is asked before the history is processed, and would lag a step."""
        if text := await to_thread(self._instructions, ctx, request_context.messages):
            parameters = request_context.model_request_parameters
            parts = [*(parameters.instruction_parts or ()), InstructionPart(text, dynamic=True)]
            request_context.model_request_parameters = replace(parameters, instruction_parts=parts)
        return request_context

    async def before_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any]
    ) -> dict[str, Any]:
        # As the model wrote them: validation may have made a path into a `Path`, or the whole into a model.
        verdict = await to_thread(lambda: self._history(ctx).driver.before_tool(call.tool_name, call.args_as_dict()))
        # A load refuses by itself.
        if verdict.action == "deny" and call.tool_name != LOAD_TOOL:
            raise ToolFailed(verdict.reason)
        if verdict.action != "ask" or ctx.tool_call_approved:
            return args
        if self._approvals:
            raise ApprovalRequired(metadata={"reason": verdict.reason})
        raise ToolFailed(cannot_ask(verdict, "it was made without approvals=True"))

    def notices(self) -> list[str]:
        """What to tell the user, each thing once, from all of this agent's conversations. See `Driver.notices`."""
        return self._setup.notices()

    def _history(self, ctx: RunContext[Any]) -> History:
        self._followed = self._followed or self._setup.history(_saved(ctx.messages))
        return self._followed

    def _instructions(self, ctx: RunContext[Any], messages: list[ModelMessage]) -> str:
        history = self._history(ctx)
        history.notice_compaction(step for _, step in _steps(post_compaction_window(messages)))
        return history.driver.instructions()

    def _with_announcements(self, ctx: RunContext[Any], messages: list[ModelMessage]) -> list[ModelMessage]:
        """Appends to the latest results and the user's message, and saves the state where the model is not sent it."""
        history, visible = self._history(ctx), post_compaction_window(messages)
        followed = history.follow(list(_steps(visible)), sum(message.kind == "response" for message in visible))
        changed = {id(part): replace(part, content=_appended(part.content, news)) for part, news in followed}
        *earlier, last = [
            replace(message, parts=[changed.get(id(part), part) for part in message.parts])
            if isinstance(message, ModelRequest) and any(id(part) in changed for part in message.parts)
            else message
            for message in messages
        ]
        # The latest request is the one message that compaction must keep. Each run leaves one copy of the state.
        earlier = [_without_state(message) if message.run_id == ctx.run_id else message for message in earlier]
        return [*earlier, replace(last, metadata={**(last.metadata or {}), STATE_KEY: history.saved()})]


def _without_state(message: ModelMessage) -> ModelMessage:
    if not message.metadata or STATE_KEY not in message.metadata:
        return message
    return replace(message, metadata={key: value for key, value in message.metadata.items() if key != STATE_KEY})


def _saved(messages: Sequence[ModelMessage]) -> Any:
    return next((m.metadata[STATE_KEY] for m in reversed(messages) if m.metadata and STATE_KEY in m.metadata), None)


def _steps(messages: Sequence[ModelMessage]) -> Iterator[tuple[ToolReturnPart | UserPromptPart, Step]]:
    calls: dict[str, ToolCallPart] = {}
    turn = 0
    for message in messages:
        turn += message.kind == "response"
        for part in message.parts:
            if isinstance(part, ToolCallPart):
                calls[part.tool_call_id] = part
            elif isinstance(part, UserPromptPart):
                yield part, Step(part.timestamp.isoformat(), USER, {}, _text_of(part.content), turn)
            elif isinstance(part, ToolReturnPart) and part.outcome == "success" and part.tool_call_id in calls:
                call = calls[part.tool_call_id]
                yield part, Step(call.tool_call_id, call.tool_name, call.args_as_dict(), _text_of(part.content), turn)


def _text_of(content: Any) -> str:
    return "\n".join(item for item in (content if isinstance(content, list) else [content]) if isinstance(item, str))


def _appended(content: Any, news: str) -> Any:
    if content is None:
        return news
    if isinstance(content, str):
        return f"{content}\n\n{news}"
    return [*content, news] if isinstance(content, list) else [content, news]
