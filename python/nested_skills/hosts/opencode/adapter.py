"""One method for each opencode hook that the plugin forwards, in opencode's shapes. Only plugin.js calls them."""

from __future__ import annotations

import sys

from ...base.printable import one_line
from ...errors import SkillError, SkillPermissionError
from ...text.escaping import attribute
from ...toolcalls import touches
from . import history, prompt, startup
from .conversations import Conversations
from .options import read_options
from .rules import Rules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from ...driver.project import Project
    from ...session.session import Session
    from ..serve.service import Json, Service

_HOW_TO_ALLOW = (
    "It was not run, because it needs the user's consent. Do not try another way. Tell the user what you meant to do:"
    f" they can do it themselves, or type /{startup.ALLOW_COMMAND} to let you."
)


class Adapter:
    def __init__(self, service: Service) -> None:
        hooks = self.start, self.open, self.message, self.command, self.system, self.describe, self.skill
        self.methods: dict[str, Callable[..., Json]] = {
            f"opencode.{hook.__name__}": hook for hook in (*hooks, self.before, self.after)
        }
        self._service = service
        self._conversations = Conversations(service)
        self._options = read_options({}, service.tell)[1]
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
        self._conversations.open(conversation, info, messages, agents, skills)
        return {}

    def message(self, conversation: str, agent: str, parts: list[Json]) -> Json:
        """A user's turn begins: announce the skills of the files that it mentions, and expand those that it names."""
        marks = [part["mark"] for part in parts if part.get("mark")]
        opened = self._conversations.begin_turn(conversation, agent, marks)
        typed = [part["text"] for part in parts if part.get("text") and not part.get("synthetic")]
        paths = [touches.from_file_url(part["url"]) for part in parts if part.get("url", "").startswith("file:")]
        paths += touches.in_prompt("\n".join(typed), self._service.workspace.directory)
        added = []
        # A model wrote a subagent's prompt, and a command's skill is there already.
        if not opened.host["parent"] and not any("command" in mark for mark in marks):
            added = [{"text": opened.session.expand(text).removeprefix(text).strip()} for text in typed]
        news = self._touch(opened.session, paths)
        return {"parts": [part for part in (*added, news) if part.get("text")], "toast": news.pop("toast", None)}

    def command(self, conversation: str, name: str, arguments: str) -> Json:
        if name == startup.ALLOW_COMMAND:
            text = "Until their next message, the user lets you change skills and trust. Go on with what was refused."
        else:
            try:
                text = self._conversations.get(conversation).session.load(name, by="user")
            except (SkillError, OSError) as error:
                text = f"The user invoked a skill that could not be loaded. Tell them why: {error}"
        return {"typed": f"/{name} {arguments}".strip(), "text": text, "mark": {"command": name}}

    def system(self, conversation: str, texts: list[str]) -> Json:
        opened = self._conversations.get(conversation)

        def listing() -> str:
            natives = self._conversations.natives(opened).values()
            shown = (n for n in natives if n.description is not None)
            entries = [n.markup() for n in shown if n.permission(opened.project, opened.session) != "deny"]
            return prompt.listing(entries, opened.session.catalog())

        return {"texts": [prompt.with_listing(text, self._conversations.unescaped, listing) for text in texts]}

    def describe(self) -> Json:
        """One table serves every conversation, because opencode does not say which one is asking."""
        if not self._options.annotate:
            return {}
        workspace = self._service.workspace
        project = workspace.project()
        if self._scope_table is None or self._scope_table[0] is not project:
            layer = Rules.from_config(self._config.get("permission"))
            self._scope_table = project, workspace.session(project, permissions=[layer]).scope_table()
        return {"text": self._scope_table[1]}

    def skill(self, conversation: str, name: str = "", body: str = "") -> Json:
        """`body` is that of opencode's own skill of this name. The plugin puts `questions` before it shows `output`."""
        opened = self._conversations.get(conversation)
        if native := self._conversations.natives(opened).get(name):
            skill, verdict = native.skill, native.permission(opened.project, opened.session)
            if verdict == "deny":
                why = "only the user can invoke it, permissions deny it, or its project is not trusted"
                raise SkillPermissionError(f'The skill "{attribute(name)}" was not loaded: {why}.')
            output = native.content(body)
        else:
            skill = opened.session.find(name)
            output, verdict = opened.session.load(name, ask=lambda _: True), opened.session.permission(skill)
        questions = opened.host["rules"].questions(skill, must_ask=verdict == "ask")
        if questions is None:
            why = "it needs the user's consent, and this agent's permissions let nobody be asked; they can invoke it"
            raise SkillPermissionError(f'The skill "{attribute(name)}" was not loaded: {why}.')
        metadata = {"name": name, "dir": skill.folder_location}
        result = {"title": f"Loaded skill: {one_line(name)}", "output": output, "metadata": metadata}
        return {"questions": questions, "result": result}

    def before(self, conversation: str, tool: str, arguments: object = None) -> Json:
        """opencode lets a plugin refuse another tool's call, but not ask about it."""
        reason = self._service.check(tool, arguments).get("reason")
        if reason is None or self._conversations.may_edit_skills(conversation):
            return {}
        return {"refusal": f"{reason} {_HOW_TO_ALLOW}"}

    def after(self, conversation: str, tool: str, arguments: object = None) -> Json:
        if tool == "bash" and not self._options.watch_bash:
            return {}
        session = self._conversations.get(conversation).session
        return self._touch(session, touches.in_tool_call(tool, arguments, self._service.workspace.directory).paths)

    def _touch(self, session: Session, paths: Iterable[str]) -> Json:
        if (news := session.touch(*paths)) is None:
            return {}
        toast = {"title": news.title, "message": news.summarize(self._options.toast_limit), "variant": "info"}
        toast_part = {"toast": toast | {"duration": self._options.toast_duration}} if self._options.toast else {}
        return {"text": news.text, "mark": history.mark(session), **toast_part}
