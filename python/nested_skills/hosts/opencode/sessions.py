"""opencode's conversations, each under the rules of its agent and beside opencode's own skills."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from ...driver.consent import Consent
from ..serve.workspace import ServedSession
from . import native
from .history import History
from .native import NativeSkill
from .rules import Rules
from .startup import ALLOW_COMMAND

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..._core import Skill
    from ...settings.types import ConversationOptions
    from ..serve.service import Json, Service
    from .rules import Rule


class Details:
    """What opencode knows of a conversation, and we do not."""

    def __init__(self, parent: str | None, own_rules: list[Rule], history: History) -> None:
        self.history = history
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
        self._registry: list[Json] = []
        self._natives: dict[str, NativeSkill] = {}

    def get(self, name: str, agent: str | None = None) -> ServedSession:
        """An open conversation. If `agent` is given, it has the turn from now on."""
        workspace = self._service.workspace
        served = workspace.find(name)
        return workspace.get(name, self._for_agent(self.details[served], agent) if served and agent else None)

    def open(self, name: str, info: Json, messages: list[Json], agents: list[Json], skills: list[Json]) -> None:
        workspace = self._service.workspace
        if workspace.find(name):
            return  # Parallel tool calls each found it closed.
        self._agents = {agent["name"]: agent["permission"] for agent in agents}
        if skills != self._registry:
            project = workspace.read_project().checked()
            found = [NativeSkill(skill["name"], skill["location"], skill.get("description")) for skill in skills]
            index = workspace.read_index(project, as_last_read=not self._registry)
            self._natives = dict(sorted(native.foreign(found, project, index).items()))
            self.unescaped = [text for skill in found for text in (skill.name, skill.description or "")]
            self._registry = skills

        turn = next((message for message in reversed(messages) if message["role"] == "user"), {})
        details = Details(info.get("parentID"), info.get("permission") or [], History(messages))
        options = self._for_agent(details, turn.get("agent") or info.get("agent"))
        served = workspace.open(name, details.history.state, options, or_afresh=True)
        served.driver.consent.allows_changes = is_allow_command(turn.get("marks", []))
        self.details[served] = details
        if details.history.is_summarised:
            served.driver.session.compacted()

    def compacted(self, name: str) -> None:
        """Tells an open conversation that it was summarised. One that is not open learns of it from its history."""
        if served := self._service.workspace.find(name):
            self.details[served].history.summarised()
            self.get(name).driver.session.compacted()

    def mark(self, served: ServedSession) -> Json:
        return self.details[served].history.mark(served.driver.session)

    def begin_turn(self, name: str, agent: str) -> ServedSession:
        served = self._service.workspace.find(name) or self.get(name)
        # The last turn's consent ends even if a wrong configuration file fails the rest.
        served.driver.consent.allows_changes = False
        return self.get(name, agent)

    def _for_agent(self, details: Details, agent: str | None) -> ConversationOptions:
        details.rules = Rules(self._agents.get(agent or "", []) + details.own_rules)
        return {"host_skills": list(self._natives), "host_listed": self._listed, "permissions": [details.rules]}

    def _listed(self) -> list[Skill]:
        project = self._service.workspace.read_project()
        natives = self._natives.values()
        return [each.skill for each in natives if each.description is not None and each.is_trusted(project)]

    def consent(self, name: str) -> Consent | None:
        """The user's consent in a conversation. A subagent has that of the conversation that started it."""
        workspace = self._service.workspace
        served = workspace.find(name)
        while served and (parent := self.details[served].parent):
            served = workspace.find(parent)
        return served.driver.consent if served else None

    def natives(self, served: ServedSession) -> dict[str, NativeSkill]:
        """opencode's own skills, less those whose names `onConflict: "override"` has given to ours."""
        if served.project.settings.on_conflict != "override":
            return self._natives
        return {name: skill for name, skill in self._natives.items() if not served.driver.session.has_shown(name)}

    def sort_picked(self, served: ServedSession, picked: list[Json]) -> tuple[list[Skill], list[str]]:
        """Of the skills that the user chose from opencode's menu: ours, and the names of its own that are allowed."""
        session, locations = served.driver.session, {each.get("location") for each in picked}
        ours = [skill for skill in session.index if skill.location in locations] if picked else []
        theirs = (self._natives[each["name"]] for each in picked if each["name"] in self._natives)
        trusted = (each for each in theirs if each.is_trusted(served.project))
        return ours, [each.name for each in trusted if session.permission(each.skill, by="user") != "deny"]


def is_allow_command(marks: list[Json]) -> bool:
    return any(mark.get("command") == ALLOW_COMMAND for mark in marks)
