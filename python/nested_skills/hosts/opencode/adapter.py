"""One method for each opencode hook that the plugin forwards, in opencode's shapes. Only plugin.js calls them."""

from __future__ import annotations

import sys
from collections.abc import Callable

from ...base.printable import one_line
from ...driver.driver import Driver
from ...driver.project import Project
from ...errors import SkillError, SkillPermissionError
from ...text.announcement import Announcement
from ...text.escaping import attribute
from ...toolcalls.touches import from_file_url
from . import history, prompt, startup
from .options import PluginOptions, read_options
from .rules import Rules
from .sessions import Sessions, is_allow_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..serve.service import Json, Service

_NOT_RUN = "It was not run. Do not try another way, and tell the user what you meant to do."
_OR_BY_COMMAND = f"For a change, typing /{startup.ALLOW_COMMAND} does the same."


class Adapter:
    def __init__(self, service: Service) -> None:
        service.host = "opencode"
        hooks = self.start, self.open, self.message, self.command, self.system, self.describe, self.skill
        self.methods: dict[str, Callable[..., Json]] = {
            f"opencode.{hook.__name__}": hook for hook in (*hooks, self.before, self.after)
        }
        self._service = service
        self._sessions = Sessions(service)
        self._options = PluginOptions()
        self._config: Json = {}
        self._scope_table: tuple[Project, str] | None = None

    def start(self, version: int, directory: str, options: Json, config: Json) -> Json:
        shared, self._options = read_options(options, self._service.tell)
        self._config = config
        if self._options.debug:
            import logging

            logging.basicConfig(stream=sys.stderr, level=logging.INFO, format="%(message)s")
        try:
            self._service.start(
                version, directory, directory if self._options.root == "directory" else None, shared.given()
            )
            return startup.additions(self._service.workspace, config, self._options.register)
        except (OSError, ValueError) as error:
            # The configuration is wrong, so permissions are unknown: no skill is safe to show until it is mended.
            self._service.tell(str(error))
            return {"safe": []}

    def open(self, conversation: str, info: Json, messages: list[Json], agents: list[Json], skills: list[Json]) -> Json:
        self._sessions.open(conversation, info, messages, agents, skills)
        return {}

    def message(self, conversation: str, agent: str, parts: list[Json]) -> Json:
        """A turn begins. A model wrote a subagent's prompt, and a command's skill is in its message already."""
        served = self._sessions.begin_turn(conversation, agent)
        marks = [part["mark"] for part in parts if part.get("mark")]
        additions = served.driver.read_message(
            "\n".join(part["text"] for part in parts if part.get("text") and not part.get("synthetic")),
            is_users=not self._sessions.details[served].parent and not any("command" in mark for mark in marks),
            files=[from_file_url(part["url"]) for part in parts if part.get("url", "").startswith("file:")],
        )
        served.driver.consent.allows_changes |= is_allow_command(marks)
        news = self._announced(served.driver, additions.announcement)
        added = [*({"text": text} for text in additions.invoked.values()), news]
        return {"parts": [part for part in added if part.get("text")], "toast": news.pop("toast", None)}

    def command(self, conversation: str, name: str, arguments: str) -> Json:
        if name == startup.ALLOW_COMMAND:
            text = "Until their next message, the user lets you change skills and trust. Go on with what was refused."
        else:
            try:
                text = self._sessions.get(conversation).driver.invoke(name, arguments)
            except (SkillError, OSError) as error:
                text = f"The user invoked a skill that could not be loaded. Tell them why: {error}"
        return {"typed": f"/{name} {arguments}".strip(), "text": text, "mark": {"command": name}}

    def system(self, conversation: str, texts: list[str]) -> Json:
        served = self._sessions.get(conversation)
        session = served.driver.session

        def listing() -> str:
            shown = (native for native in self._sessions.natives(served).values() if native.description is not None)
            entries = [native.markup() for native in shown if native.permission(served.project, session) != "deny"]
            return prompt.listing(entries, session.catalog())

        return {"texts": [prompt.with_listing(text, self._sessions.unescaped, listing) for text in texts]}

    def describe(self) -> Json:
        """One table serves every conversation, because opencode does not say which one is asking."""
        if not self._options.annotate:
            return {}
        workspace = self._service.workspace
        project = workspace.project().checked()
        if self._scope_table is None or self._scope_table[0] is not project:
            rules = Rules.from_config(self._config.get("permission"))
            self._scope_table = (
                project,
                project.session(None, workspace.index(project), permissions=rules).scope_table(),
            )
        return {"text": self._scope_table[1]}

    def skill(self, conversation: str, name: str = "", body: str = "") -> Json:
        """`body` is that of opencode's own skill of this name. The plugin puts `questions` before it shows `output`."""
        served = self._sessions.get(conversation)
        driver, native = served.driver, self._sessions.natives(served).get(name)
        skill = native.skill if native else driver.session.find(name)
        verdict = driver.verdict_on(skill)
        if verdict.action == "deny":
            raise SkillPermissionError(verdict.reason)
        if native and not native.is_trusted(served.project):
            raise SkillPermissionError(f'The skill "{attribute(name)}" was not loaded: its project is not trusted.')
        questions = self._sessions.details[served].rules.questions(skill, must_ask=verdict.action == "ask")
        if questions is None:
            raise SkillPermissionError(f"{verdict.reason} This agent's rules let nobody be asked. {verdict.remedy}")
        output = native.content(body) if native else driver.load(name, agreed=True)
        metadata = {"name": name, "dir": skill.folder_location}
        result = {"title": f"Loaded skill: {one_line(name)}", "output": output, "metadata": metadata}
        return {"questions": questions, "result": result}

    def before(self, conversation: str, tool: str, arguments: object = None) -> Json:
        """opencode lets a plugin refuse another tool's call, but not ask about it.

        An agent's own rules play no part: one that has no skill tool may still be asked to read a skill's file.
        """
        verdict = self._service.workspace.guard(self._sessions.consent(conversation)).before_tool(tool, arguments)
        if verdict.action == "allow":
            return {}
        how = _OR_BY_COMMAND if verdict.action == "ask" else ""
        return {"refusal": " ".join(filter(None, [verdict.reason, _NOT_RUN, verdict.remedy, how]))}

    def after(self, conversation: str, tool: str, arguments: object = None) -> Json:
        if tool == "bash" and not self._options.watch_bash:
            return {}
        driver = self._sessions.get(conversation).driver
        return self._announced(driver, driver.after_tool(tool, arguments))

    def _announced(self, driver: Driver, news: Announcement | None) -> Json:
        if news is None:
            return {}
        toast = {"title": news.title, "message": news.summarize(self._options.toast_limit), "variant": "info"}
        toast_part = (
            {"toast": toast | {"duration": self._options.toast_duration}} if self._options.toast and news.skills else {}
        )
        return {"text": news.text, "mark": history.mark(driver.session), **toast_part}
