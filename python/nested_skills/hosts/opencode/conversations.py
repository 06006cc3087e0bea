"""opencode's sessions as conversations, each under the rules of its agent and beside opencode's own skills."""

from __future__ import annotations

from . import history, native, rules
from .native import NativeSkill
from .startup import ALLOW_COMMAND

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..serve.service import Json, Service
    from ..serve.workspace import OpenConversation


class Conversations:
    def __init__(self, service: Service) -> None:
        self.unescaped: list[str] = []
        """The names and descriptions in opencode's registry."""
        self._service = service
        self._agents: dict[str, list[rules.Rule]] = {}
        self._natives: dict[str, NativeSkill] | None = None

    def get(self, name: str) -> OpenConversation:
        return self._service.workspace.conversation(name)

    def open(self, name: str, info: Json, messages: list[Json], agents: list[Json], skills: list[Json]) -> None:
        workspace = self._service.workspace
        if workspace.find(name):
            return  # Parallel tool calls each found it closed.
        self._agents = {agent["name"]: agent["permission"] for agent in agents}
        if self._natives is None:  # The registry never changes.
            project = workspace.project()
            found = [NativeSkill(skill["name"], skill["location"], skill.get("description")) for skill in skills]
            self._natives = dict(sorted(native.foreign(found, project, workspace.session(project)).items()))
            self.unescaped = [text for skill in found for text in (skill.name, skill.description or "")]

        turn = next((message for message in reversed(messages) if message["role"] == "user"), {})
        host = {"parent": info.get("parentID"), "own_rules": info.get("permission") or []}
        options = self._begin_turn(host, turn.get("agent") or info.get("agent"), turn.get("marks", []))
        state, is_summarised = history.replay(messages)
        try:
            conversation = workspace.open(name, state, options)
        except ValueError:
            # Another release stored it. The worst that follows is an announcement made twice.
            conversation = workspace.open(name, None, options)
        conversation.host = host
        if is_summarised:
            conversation.session.compacted()

    def begin_turn(self, name: str, agent: str, marks: list[Json]) -> OpenConversation:
        # The last turn's consent must end even if `get` would fail on a wrong configuration file.
        conversation = self._service.workspace.find(name) or self.get(name)
        self._service.workspace.update(conversation, self._begin_turn(conversation.host, agent, marks))
        return conversation

    def _begin_turn(self, host: Json, agent: str | None, marks: list[Json]) -> Json:
        """Notes the turn's agent and consent in `host`, and returns the session options that follow."""
        host["rules"] = rules.Rules(self._agents.get(agent or "", []) + host["own_rules"])
        host["may_edit_skills"] = {"command": ALLOW_COMMAND} in marks
        return {"host_skills": list(self._natives or ()), "permissions": [host["rules"]]}

    def may_edit_skills(self, name: str) -> bool:
        """The user's consent holds for the subagents of their turn too."""
        workspace = self._service.workspace
        conversation = workspace.find(name)
        while conversation and conversation.host["parent"]:
            conversation = workspace.find(conversation.host["parent"])
        return bool(conversation and conversation.host["may_edit_skills"])

    def natives(self, conversation: OpenConversation) -> dict[str, NativeSkill]:
        """opencode's own skills, less those whose names `onConflict: "override"` has given to ours."""
        natives = self._natives or {}
        if conversation.project.settings.on_conflict != "override":
            return natives
        bound = conversation.session.state()["conversation"]["names"]
        return {name: skill for name, skill in natives.items() if name not in bound}
