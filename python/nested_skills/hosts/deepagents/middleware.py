"""Nested, gated skills for deepagents."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Container, Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Annotated, Any, NotRequired, Unpack

from deepagents.backends.protocol import BackendProtocol
from deepagents.middleware.skills import SkillsMiddleware, SkillSource, SkillsState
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
from ...base.mount import Mount
from ...base.paths import real_path
from ...driver.driver import LOAD_DESCRIPTION, LOAD_TOOL, SEARCH_DESCRIPTION, SEARCH_TOOL
from ...driver.verdict import Verdict
from ...errors import SkillError
from ...session.state import checksum
from ...settings.options import DISCOVERY, DiscoverySettings
from ...settings.types import SessionOptions, StrPath, ToolKind
from ..framework import STATE_KEY, USER, AgentSetup, History, Step, cannot_ask
from .backends import on_disk, with_backends_paths, working_directory
from .declared import declared_skills
from .remote import RemoteSkills

_APPROVED_KEY = "nested_skills_approved"
_FILES_KEY = "nested_skills_files"


class NestedSkillsState(SkillsState):
    nested_skills: NotRequired[Annotated[dict[str, Any], PrivateStateAttr]]
    nested_skills_approved: NotRequired[Annotated[list[str], PrivateStateAttr]]
    nested_skills_files: NotRequired[Annotated[int, PrivateStateAttr]]


class NestedSkillsMiddleware(SkillsMiddleware):
    """Lists the skills of a project, announces nested ones as their files are touched, and loads them.

    `source` is the agent's backend, or else the project's root or index, which the model then knows as `mount`.
    For a sandbox, `mount` is the project's path in it. `skills` adds folders of skills, as in `create_deep_agent`.
    `tools` declares your own tools by kind, as for `Driver`, and `options` are those of `Session`.
    """

    state_schema = NestedSkillsState
    before_agent = AgentMiddleware.before_agent  # type: ignore[assignment]
    abefore_agent = AgentMiddleware.abefore_agent  # type: ignore[assignment]
    wrap_tool_call = AgentMiddleware.wrap_tool_call
    awrap_tool_call = AgentMiddleware.awrap_tool_call

    def __init__(
        self,
        source: BackendProtocol | Index | StrPath = ".",
        *,
        skills: Sequence[SkillSource] = (),
        mount: StrPath | None = None,
        tools: Mapping[str, ToolKind] | None = None,
        **options: Unpack[SessionOptions],
    ) -> None:
        if isinstance(skills, str):
            raise TypeError(f"skills must be a list of paths, not {skills!r}")
        self._source, self._mount, self._kinds = source, mount, tools
        self._options: dict[str, Any] = dict(options) | DiscoverySettings(_among(options, DISCOVERY)).given()
        self.sources = self._own_sources = _paths_of(skills)
        self._agents_sources: list[str] | None = None
        self._set_up()
        self.tools = [
            StructuredTool.from_function(
                self._load, name=LOAD_TOOL, description=LOAD_DESCRIPTION, handle_tool_error=True
            ),
            StructuredTool.from_function(self._search, name=SEARCH_TOOL, description=SEARCH_DESCRIPTION),
        ]

    @property
    def name(self) -> str:
        """Only under this name and base class does it reach the general-purpose subagent, which needs the guard too.

        deepagents asks for it as it drops its own middleware, which is the one moment to take over that one's folders.
        """
        for skills in declared_skills(self):
            self._take_over([path for path in _paths_of(skills) if path not in self._own_sources])
        return "SkillsMiddleware"

    def _take_over(self, sources: list[str]) -> None:
        """Adds the folders of the first agent. Other folders would reach that agent too, so they are refused."""
        if self._agents_sources not in (None, sources):
            raise ValueError(
                f"this NestedSkillsMiddleware serves an agent with skills={self._agents_sources}, so it cannot serve "
                f"one with skills={sources}; give each agent a middleware of its own"
            )
        if self._agents_sources is None and sources:
            self.sources = [*self._own_sources, *sources]
            self._set_up()
        self._agents_sources = sources

    def _set_up(self) -> None:
        source, mount, options = self._source, self._mount, self._options
        discovery = _among(options, DISCOVERY)
        # In deepagents the last source wins a name, and in `skill_dirs` the first.
        sources = self.sources[::-1]
        self._remote: RemoteSkills | None = None
        if not isinstance(source, BackendProtocol):
            root, known_as = source, "/"
        elif local := on_disk(source, sources):
            root, known_as = local
        else:
            mount = os.fspath(mount or working_directory(source))
            self._remote = RemoteSkills(source, mount, _no_containers(sources, mount, discovery), discovery)
            self._setup = AgentSetup(
                self._remote.empty, _among(options, options.keys() - DISCOVERY), self._kinds, mount, is_stand_in=True
            )
            return
        if sources:
            folder = root.location if isinstance(root, Index) else real_path(os.fspath(root))
            folders = _no_containers(
                map(Mount(folder, os.fspath(mount or known_as)).on_disk, sources), folder, discovery
            )
            options = options | ({"skill_dirs": [*folders, *options.get("skill_dirs", ())]} if folders else {})
        # A local backend's virtual paths are for its file tools alone: its shell sees the real disk.
        local_shell = None if mount is not None else "cmd" if os.name == "nt" else "sh"
        self._setup = AgentSetup(root, options, self._kinds, mount or known_as, local_shell)

    def _history(self, state: Mapping[str, Any]) -> History:
        index = self._remote.index(state.get(_FILES_KEY), state)[1] if self._remote else None
        return self._setup.history(state.get(STATE_KEY), index)

    def _files_now(self, state: Mapping[str, Any]) -> dict[str, int]:
        """A backend that is not on this disk is read for each message of the user's."""
        if self._remote is None:
            return {}
        is_due = self._options.get("live", True) and not any(isinstance(m, ToolMessage) for m in state["messages"][-1:])
        return {_FILES_KEY: self._remote.index(None if is_due else state.get(_FILES_KEY), state)[0]}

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
        history = self._history(runtime.state)
        for call in takewhile(lambda call: call["id"] != runtime.tool_call_id, _unanswered(runtime.state["messages"])):
            history.repeat(call["name"], call["args"])
        return history

    def before_model(self, state: Any, runtime: Any) -> dict[str, Any]:
        """Appends announcements to the latest tool results, and suggestions to the user's message."""
        files = self._files_now(state)
        history, messages = self._history({**state, **files}), state["messages"]
        followed = history.follow(list(_steps(messages)), sum(isinstance(message, AIMessage) for message in messages))
        changed = [_with_news(message, news) for message, news in followed]
        return {STATE_KEY: history.saved(), **files} | ({"messages": changed} if changed else {})

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        request, save = self._with_catalog(request)
        return ExtendedModelResponse(handler(request), save)

    def _with_catalog(self, request: ModelRequest[Any]) -> tuple[ModelRequest[Any], Command[Any]]:
        history = self._history(request.state)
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
        driver = self._history(state).driver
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


def _among(options: Mapping[str, Any], names: Container[str]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in names}


def _paths_of(sources: Sequence[SkillSource]) -> list[str]:
    return [source if isinstance(source, str) else source[0] for source in sources]


def _no_containers(folders: Iterable[str], root: str, discovery: Mapping[str, Any]) -> list[str]:
    """A container below the root is found anyway, and would lose its gate as one of `skill_dirs`."""
    probe = Index.from_files({}, root, containers=DiscoverySettings(discovery).containers)
    return [folder for folder in folders if not probe._container_around(probe.locate(folder) or ".")]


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
