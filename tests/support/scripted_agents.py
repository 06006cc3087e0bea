"""Real deepagents and Pydantic AI agents behind one interface, with only the model scripted.

A script is a list of turns, and a turn a list of `(tool, arguments)` calls. After the last, the model says "done".
"""

import asyncio
import os
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pydantic_ai
from deepagents import create_deep_agent
from deepagents.backends import FilesystemBackend
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic_ai import messages as parts
from pydantic_ai.models.function import FunctionModel

from nested_skills.hosts.deepagents.middleware import NestedSkillsMiddleware
from nested_skills.hosts.pydantic_ai import NestedSkills

os.environ |= {"LANGSMITH_TRACING_V2": "false", "LANGCHAIN_TRACING_V2": "false", "PYDANTIC_AI_NO_BANNER": "1"}
pydantic_ai.models.ALLOW_MODEL_REQUESTS = False


@dataclass
class Request:
    """What the model was sent."""

    system: str
    results: list[str]
    said: str = ""
    """The user's last message."""


class ChatModel(BaseChatModel):
    answer: Callable

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        system = "".join(message.text for message in messages if message.type == "system")
        request = Request(system, [message.text for message in messages if message.type == "tool"])
        request.said = next((message.text for message in reversed(messages) if message.type == "human"), "")
        calls = [{"name": tool, "args": arguments, "id": uuid.uuid4().hex} for tool, arguments in self.answer(request)]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("" if calls else "done", tool_calls=calls))])


class Scripted:
    def __init__(self, is_async):
        self.is_async = is_async
        self.requests = []
        self.turns = []
        self.message = "Go on."
        self.waiting = []
        """The reasons for which the last run stopped to ask."""

    def answer(self, request):
        self.requests.append(request)
        return self.turns.pop(0) if self.turns else []

    def run(self, *turns, conversation="first"):
        """Returns the requests of this run."""
        self.turns, before = list(turns), len(self.requests)
        self._run(conversation, None)
        return self.requests[before:]

    def resume(self, *approvals, conversation="first"):
        self._run(conversation, approvals)
        return self.requests[-1]

    def load(self, name):
        return "load_skill", {"name": name}


class Deep(Scripted):
    def __init__(self, root, is_async=False, *, can_ask=True, backend=None, middleware=(), **options):
        super().__init__(is_async)
        self.backend = backend or FilesystemBackend(root)
        self.store = InMemorySaver() if can_ask else None
        self._middleware, self._options = middleware, options
        self.restart()

    def restart(self, **options):
        """A new agent, as in a new process, on the stored conversations."""
        skills = self.skills = NestedSkillsMiddleware(self.backend, **self._options | options)
        model, middleware = ChatModel(answer=self.answer), [skills, *self._middleware]
        self.agent = create_deep_agent(
            model, system_prompt="Be brief.", backend=self.backend, middleware=middleware, checkpointer=self.store
        )

    def _run(self, conversation, approvals):
        decisions = [{"type": "approve" if approved else "reject"} for approved in approvals or ()]
        given = Command(resume={"decisions": decisions}) if approvals else {"messages": [("user", self.message)]}
        arguments = given, {"configurable": {"thread_id": conversation}}
        self.result = asyncio.run(self.agent.ainvoke(*arguments)) if self.is_async else self.agent.invoke(*arguments)
        stops = self.result.get("__interrupt__", ())
        self.waiting = [action["description"] for stop in stops for action in stop.value["action_requests"]]

    def read(self, path):
        return "read_file", {"file_path": f"/{path}"}

    def write(self, path):
        return "write_file", {"file_path": f"/{path}", "content": "new"}


class Pydantic(Scripted):
    def __init__(self, root, is_async=False, *, can_ask=True, capabilities=(), tools=(), after=(), **options):
        super().__init__(is_async)
        self._after = after
        self.store = {}
        self._root, self._capabilities, self._tools = root, capabilities, tools
        self._options = options | {"approvals": can_ask}
        self.restart()

    def restart(self, **options):
        def read_file(path: Path) -> str:
            try:
                return (self._root / path).read_text()
            except OSError as error:
                raise pydantic_ai.ToolFailed(error.strerror) from None

        def write_file(path: Path, content: str) -> None:
            (self._root / path).parent.mkdir(parents=True, exist_ok=True)
            (self._root / path).write_text(content)

        self.skills = NestedSkills(self._root, **self._options | options)
        self.agent = pydantic_ai.Agent(
            FunctionModel(self._respond),
            instructions="Be brief.",
            tools=[read_file, write_file, *self._tools],
            output_type=[str, pydantic_ai.DeferredToolRequests] if self._options["approvals"] else str,
            capabilities=[*self._capabilities, self.skills, *self._after],
        )

    def _respond(self, messages, info):
        sent = [part for message in parts.post_compaction_window(messages) for part in message.parts]
        results = [part.model_response_str(wrap_if_error=False) for part in sent if part.part_kind == "tool-return"]
        said = next((part.content for part in reversed(sent) if part.part_kind == "user-prompt"), "")
        request = Request(info.instructions or "", results, said if isinstance(said, str) else "\n".join(said))
        calls = [parts.ToolCallPart(*call) for call in self.answer(request)]
        return parts.ModelResponse(calls or [parts.TextPart("done")])

    def _run(self, conversation, approvals):
        options = {"message_history": parts.ModelMessagesTypeAdapter.validate_json(self.store.get(conversation, "[]"))}
        if approvals:
            ids = (call.tool_call_id for call in self.result.output.approvals)
            answers = dict(zip(ids, approvals, strict=True))
            options["deferred_tool_results"] = pydantic_ai.DeferredToolResults(approvals=answers)
        else:
            options["user_prompt"] = self.message
        self.result = asyncio.run(self.agent.run(**options)) if self.is_async else self.agent.run_sync(**options)
        self.store[conversation] = self.result.all_messages_json()
        self.waiting = [about["reason"] for about in getattr(self.result.output, "metadata", {}).values()]

    def read(self, path):
        return "read_file", {"path": path}

    def write(self, path):
        return "write_file", {"path": path, "content": "new"}
