"""Nested, gated skills for Pydantic AI."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from pydantic_ai import ApprovalRequired, FunctionToolset, RunContext, Tool, ToolDefinition, ToolFailed
from pydantic_ai.capabilities import AbstractCapability, CapabilityState
from pydantic_ai.messages import (
    InstructionPart,
    ModelMessage,
    ModelRequest,
    ToolCallPart,
    ToolReturnPart,
    post_compaction_window,
)
from pydantic_ai.models import ModelRequestContext

from .._core import Index
from ..errors import SkillError
from ..settings.checks import flag
from .framework import LOAD_DESCRIPTION, LOAD_TOOL, STATE_KEY, Setup, Thread, ToolResult, loads_first, refusal


@dataclass
class _Run:
    thread: Thread | None = None


class NestedSkills(AbstractCapability[Any]):
    """Lists the skills of a project, announces nested ones as their files are touched, and loads them.

    With `approvals`, a call that needs consent is deferred for approval, which the agent must be set up to handle;
    without, it is refused. `options` are those of `Session`.
    """

    _run: ClassVar[CapabilityState[_Run]] = CapabilityState(_Run)

    def __init__(
        self,
        source: Index | str | os.PathLike[str] = ".",
        *,
        approvals: bool = False,
        edit_guard: bool = True,
        **options: Any,
    ) -> None:
        super().__init__()
        self._setup = Setup(source, options, edit_guard)
        self._approvals = flag("approvals", approvals)

    def _thread(self, ctx: RunContext[Any]) -> Thread:
        run = self._run(ctx)
        run.thread = run.thread or self._setup.thread(_saved(ctx.messages))
        return run.thread

    def get_toolset(self) -> FunctionToolset[Any]:
        def load(ctx: RunContext[Any], name: str) -> str:
            try:
                return self._thread(ctx).load(name, ctx.tool_call_approved)
            except (SkillError, OSError) as error:
                raise ToolFailed(str(error)) from None

        return FunctionToolset([Tool(load, name=LOAD_TOOL, description=LOAD_DESCRIPTION)])

    async def before_run(self, ctx: RunContext[Any]) -> None:
        # Now, before a history processor can drop the message that holds the state.
        self._thread(ctx)

    async def process_history(self, ctx: RunContext[Any], messages: list[ModelMessage]) -> list[ModelMessage]:
        """Appends announcements to the latest tool results, and saves the state where the model is not sent it."""
        thread, visible = self._thread(ctx), post_compaction_window(messages)
        thread.notice_compaction(result for _, result in _results(visible))
        last_response = max((at for at, message in enumerate(visible) if message.kind == "response"), default=0)
        changed = {}
        for part, result in loads_first(_results(visible if thread.is_new else visible[last_response:])):
            if (news := thread.announce(result)) and news not in result.text:
                changed[id(part)] = replace(part, content=_appended(part.content, news))
        thread.is_new = False
        *earlier, last = [
            replace(message, parts=[changed.get(id(part), part) for part in message.parts])
            if isinstance(message, ModelRequest) and any(id(part) in changed for part in message.parts)
            else message
            for message in messages
        ]
        # The latest request is the one message that compaction must keep. Each run leaves one copy of the state.
        earlier = [_without_state(message) if message.run_id == ctx.run_id else message for message in earlier]
        return [*earlier, replace(last, metadata={**(last.metadata or {}), STATE_KEY: thread.saved()})]

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """Adds the catalog. `get_instructions` is asked before the history is processed, and would lag a step."""
        thread = self._thread(ctx)
        thread.notice_compaction(result for _, result in _results(post_compaction_window(request_context.messages)))
        if text := thread.instructions():
            parameters = request_context.model_request_parameters
            parts = [*(parameters.instruction_parts or ()), InstructionPart(text, dynamic=True)]
            request_context.model_request_parameters = replace(parameters, instruction_parts=parts)
        return request_context

    async def before_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any]
    ) -> dict[str, Any]:
        # As the model wrote them: validation may have made a path into a `Path`, or the whole into a model.
        why = self._setup.why_ask(self._thread(ctx).session, call.tool_name, call.args_as_dict())
        if why is None or ctx.tool_call_approved:
            return args
        if self._approvals:
            raise ApprovalRequired(metadata={"reason": why})
        raise ToolFailed(refusal(why, "it was made without approvals=True"))


def _without_state(message: ModelMessage) -> ModelMessage:
    if not message.metadata or STATE_KEY not in message.metadata:
        return message
    return replace(message, metadata={key: value for key, value in message.metadata.items() if key != STATE_KEY})


def _saved(messages: Sequence[ModelMessage]) -> Any:
    return next((m.metadata[STATE_KEY] for m in reversed(messages) if m.metadata and STATE_KEY in m.metadata), None)


def _results(messages: Sequence[ModelMessage]) -> Iterator[tuple[ToolReturnPart, ToolResult]]:
    calls: dict[str, ToolCallPart] = {}
    for turn, part in ((at, part) for at, message in enumerate(messages) for part in message.parts):
        if isinstance(part, ToolCallPart):
            calls[part.tool_call_id] = part
        elif isinstance(part, ToolReturnPart) and part.outcome == "success" and (call := calls.get(part.tool_call_id)):
            items = part.content if isinstance(part.content, list) else [part.content]
            text = "\n".join(item for item in items if isinstance(item, str))
            yield part, ToolResult(call.tool_call_id, call.tool_name, call.args_as_dict(), text, turn)


def _appended(content: Any, news: str) -> Any:
    if content is None:
        return news
    if isinstance(content, str):
        return f"{content}\n\n{news}"
    return [*content, news] if isinstance(content, list) else [content, news]
