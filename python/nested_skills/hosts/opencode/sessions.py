"""opencode's conversations, each under the rules of its agent and beside opencode's own skills."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from ...driver.consent import Consent
from ..serve.workspace import ServedSession
from . import history, native
from .native import NativeSkill
from .rules import Rules
from .startup import ALLOW_COMMAND

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...settings.types import ConversationOptions
    from ..serve.service import Json, Service
    from .rules import Rule


class Details:
    """What opencode knows of a conversation, and we do not."""

    def __init__(self, parent: str | None, own_rules: list[Rule]) -> None:
        self.parent = parent
        """For a subagent, the conversation that started it."""
        self.own_rules = own_rules
        self.rules = Rules(own_rules)
        """Those of the agent that has the turn, then the conversation's own."""


class Sessions:
    def __init__(self, service: Service) -> None:
        self.unescaped: list[str] = []
        """The names and descriptions in opencode's registry."""
        self.details: WeakKeyDictionary[ServedSession, Details] = WeakKeyDictionary()
        self._service = service
        self._agents: dict[str, list[Rule]] = {}
        self._natives: dict[str, NativeSkill] | None = None

    def get(self, name: str) -> ServedSession:
        return self._service.workspace.get(name)

    def open(self, name: str, info: Json, messages: list[Json], agents: list[Json], skills: list[Json]) -> None:
        workspace = self._service.workspace
        if workspace.find(name):
            return  # Parallel tool calls each found it closed.
        self._agents = {agent["name"]: agent["permission"] for agent in agents}
        if self._natives is None:  # The registry never changes.
            project = workspace.project().checked()
            found = [NativeSkill(skill["name"], skill["location"], skill.get("description")) for skill in skills]
            self._natives = dict(sorted(native.foreign(found, project, workspace.index(project)).items()))
            self.unescaped = [text for skill in found for text in (skill.name, skill.description or "")]

        turn = next((message for message in reversed(messages) if message["role"] == "user"), {})
        details = Details(info.get("parentID"), info.get("permission") or [])
        state, is_summarised = history.replay(messages)
        served = workspace.open(name, state, self._for_agent(details, turn.get("agent") or info.get("agent")), True)
        served.driver.consent.allows_changes = is_allow_command(turn.get("marks", []))
        self.details[served] = details
        if is_summarised:
            served.driver.session.compacted()

    def begin_turn(self, name: str, agent: str) -> ServedSession:
        served = self._service.workspace.find(name) or self.get(name)
        # The last turn's consent ends even if a wrong configuration file fails the rest.
        served.driver.consent.allows_changes = False
        return self._service.workspace.get(name, self._for_agent(self.details[served], agent))

    def _for_agent(self, details: Details, agent: str | None) -> ConversationOptions:
        details.rules = Rules(self._agents.get(agent or "", []) + details.own_rules)
        return {"host_skills": list(self._natives or ()), "permissions": [details.rules]}

    def consent(self, name: str) -> Consent | None:
        """The user's consent holds for the subagents of their turn too."""
        workspace = self._service.workspace
        served = workspace.find(name)
        while served and (parent := self.details[served].parent):
            served = workspace.find(parent)
        return served.driver.consent if served else None

    def natives(self, served: ServedSession) -> dict[str, NativeSkill]:
        """opencode's own skills, less those whose names `onConflict: "override"` has given to ours."""
        natives = self._natives or {}
        if served.project.settings.on_conflict != "override":
            return natives
        return {name: skill for name, skill in natives.items() if not served.driver.session.has_shown(name)}


def is_allow_command(marks: list[Json]) -> bool:
    return {"command": ALLOW_COMMAND} in marks
