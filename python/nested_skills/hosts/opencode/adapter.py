"""One method for each hook that the plugin forwards, in the shapes of opencode 1. Only the plugin calls them."""

from __future__ import annotations

import sys
from collections.abc import Callable

from ..._core import Skill
from ...base.paths import is_within, real_path
from ...base.printable import one_line
from ...driver.project import Project
from ...errors import SkillError, SkillPermissionError
from ...text.announcement import Announcement
from ...text.escaping import attribute
from ...toolcalls.touches import from_file_url
from ..serve.workspace import ServedSession
from . import prompt, rules, startup
from .options import PluginOptions, read_options
from .sessions import Sessions, is_allow_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..serve.service import Json, Service

_HOOKS = (
    "start",
    "open",
    "message",
    "command",
    "system",
    "describe",
    "questions",
    "skill",
    "search",
    "before",
    "after",
)
_NOT_RUN = "It was not run. Do not try another way, and tell the user what you meant to do."
_OR_BY_COMMAND = f"For a change, typing /{startup.ALLOW_COMMAND} does the same."


class Adapter:
    def __init__(self, service: Service) -> None:
        service.host = "opencode"
        self.methods: dict[str, Callable[..., Json]] = {f"opencode.{name}": getattr(self, name) for name in _HOOKS}
        self.methods["compacted"] = self.compacted
        self._service = service
        self._sessions = Sessions(service)
        self._options = PluginOptions()
        self._config: Json = {}
        self._major = 1
        self._scope_table: tuple[Project, str] | None = None

    def start(
        self, version: int, directory: str, options: Json, config: Json, root: str | None = None, major: int = 1
    ) -> Json:
        """Reads the project, and gives what to add to opencode's configuration.

        `version` is the protocol's, and `major` is opencode's.
        """
        shared, self._options = read_options(options, self._service.tell)
        self._config, self._major = config, major
        if self._options.debug:
            import logging

            logging.basicConfig(stream=sys.stderr, level=logging.INFO, format="%(message)s")
        try:
            # A root that was given to a global install holds only inside that folder.
            root = root if root and is_within(real_path(directory), root) else None
            root = directory if self._options.root == "directory" else root
            self._service.start(version, directory, root, shared.given())
            return startup.additions(self._service.workspace, config, self._options.register, major)
        except (OSError, ValueError) as error:
            # The configuration is wrong, so permissions are unknown: no skill is safe to show until it is mended.
            self._service.tell(str(error))
            return {"safe": []}

    def open(self, conversation: str, info: Json, messages: list[Json], agents: list[Json], skills: list[Json]) -> Json:
        self._sessions.open(conversation, info, messages, agents, skills)
        return {}

    def message(self, conversation: str, agent: str, parts: list[Json], picked: list[Json] | None = None) -> Json:
        """Begins a turn, and gives what to add to the user's message.

        A subagent's prompt invokes nothing, as a model wrote it, and a command's skill is in its message already.
        `picked` are the skills chosen from the menu of opencode 2, which sends those that we leave to it.
        """
        served = self._sessions.begin_turn(conversation, agent)
        marks = [part["mark"] for part in parts if part.get("mark")]
        text = "\n".join(part["text"] for part in parts if part.get("text") and not part.get("synthetic"))
        text, files = prompt.split_attachments(text)
        files += [from_file_url(part["url"]) for part in parts if part.get("url", "").startswith("file:")]
        ours, theirs = self._sessions.sort_picked(served, picked or [])
        additions = served.driver.read_message(
            prompt.with_picked(text, ours),
            is_users=not self._sessions.details[served].parent and not any("command" in mark for mark in marks),
            files=files,
        )
        served.driver.consent.allows_changes |= is_allow_command(marks)
        toast = self._toast(additions.announcement)
        if additions.attached:
            lines = [additions.attached, *([toast["title"], toast["message"]] if toast else [])]
            toast = self._toast_of("nested-skills", "\n".join(lines))
        return {
            "parts": [{"text": additions.text, "mark": self._sessions.mark(served)}] if additions.text else [],
            "toast": toast,
            "attached": additions.attached,
            "left_to_opencode": theirs,
        }

    def command(self, conversation: str, name: str, arguments: str) -> Json:
        """Gives the text that replaces one of our commands."""
        mark = {"command": name}
        if name == startup.ALLOW_COMMAND:
            text = "Until their next message, the user lets you change skills and trust. Go on with what was refused."
        else:
            try:
                served = self._sessions.get(conversation)
                if not served.driver.session.find(name, by="user").user_invocable:
                    raise SkillError("only the model can use it.")
                text = served.driver.invoke(name, prompt.unquoted(arguments))
                mark |= self._sessions.mark(served)
            except (SkillError, OSError) as error:
                text = f"The user invoked a skill that could not be loaded. Tell them why: {error}"
        return {"typed": f"/{name} {arguments}".strip(), "text": text, "mark": mark}

    def system(
        self,
        conversation: str,
        texts: list[str],
        agent: str | None = None,
        has_tool: bool = False,
        updates: list[str] | None = None,
    ) -> Json:
        """Puts our catalog in the system prompt.

        Only opencode 2 gives the last three arguments. There, each conversation has a scope table of its own.
        """
        session = self._sessions.get(conversation, agent).driver.session
        return {
            "texts": prompt.with_listing(texts, self._sessions.unescaped, session.catalog, has_tool),
            "updates": list(map(prompt.without_skills, updates or ())),
            "scope_table": session.scope_table() if has_tool and self._options.annotate else "",
        }

    def describe(self) -> Json:
        """Gives the scope table. opencode 1 does not say which conversation is asking, so one table serves all."""
        if not self._options.annotate:
            return {}
        workspace = self._service.workspace
        project = workspace.read_project().checked()
        if self._scope_table is None or self._scope_table[0] is not project:
            permissions = rules.Rules.from_config(self._config.get("permission"))
            index = workspace.read_index(project, as_last_read=True)
            session = project.session(None, index, permissions=permissions, trusted=project.trusts_as_last_read)
            self._scope_table = project, session.scope_table()
        return {"text": self._scope_table[1]}

    def questions(self, conversation: str, name: str = "") -> Json:
        """What the plugin puts to opencode before it calls `skill`. Nothing is loaded yet."""
        served = self._sessions.get(conversation)
        driver, native = served.driver, self._sessions.natives(served).get(name)
        skill = native.skill if native else driver.session.find(name)
        verdict = driver.verdict_on(skill)
        if verdict.action == "deny":
            raise _refusal(served, skill, verdict.reason)
        if native and not native.is_trusted(served.project):
            raise _refusal(served, skill, f'The skill "{attribute(name)}" was not loaded: its project is not trusted.')
        agent_rules = self._sessions.details[served].rules
        questions = agent_rules.questions(skill, must_ask=verdict.action == "ask", can_ask=self._major > 1)
        if questions is None:
            raise _refusal(served, skill, f"{verdict.reason} This agent's rules let nobody be asked. {verdict.remedy}")
        return {"questions": questions}

    def skill(self, conversation: str, name: str = "", body: str = "") -> Json:
        """Loads a skill. `body` is that of opencode's own skill of this name.

        The reply repeats the questions, because a plugin from release 0.1 asks only after this call.
        """
        questions = self.questions(conversation, name)
        served = self._sessions.get(conversation)
        native = self._sessions.natives(served).get(name)
        output = native.content(body) if native else served.driver.load(name, agreed=True)
        folder = (native.skill if native else served.driver.session.find(name)).folder_location
        result = self._result(served, f"Loaded skill: {name}", output, name=name, dir=folder)
        return questions | {"result": result}

    def search(self, conversation: str, query: str = "") -> Json:
        served = self._sessions.get(conversation)
        return self._result(served, query, served.driver.search(query))

    def _result(self, served: ServedSession, title: str, output: str, **metadata: str) -> Json:
        mark = {"nestedSkills": self._sessions.mark(served)}
        return {"title": one_line(title), "output": output, "metadata": metadata | mark}

    def before(self, conversation: str, tool: str, arguments: object = None, shell: str | None = None) -> Json:
        """Checks a tool call. opencode 1 lets a plugin refuse one, and only opencode 2 lets it ask the user.

        An agent's own rules play no part: one that has no skill tool may still be asked to read a skill's file.
        """
        guard = self._service.workspace.guard(self._sessions.consent(conversation))
        guard.shell = shell or _usual_shell()
        verdict = guard.before_tool(tool, arguments)
        if verdict.action == "allow":
            return {}
        if verdict.action == "ask" and self._major > 1:
            return {"question": rules.question(f"{tool}. {one_line(verdict.reason)}", tool, offers_always=False)}
        how = _OR_BY_COMMAND if verdict.action == "ask" else ""
        return {"refusal": " ".join(filter(None, [verdict.reason, _NOT_RUN, verdict.remedy, how]))}

    def after(self, conversation: str, tool: str, arguments: object = None, shell: str | None = None) -> Json:
        served = self._sessions.get(conversation)
        served.driver.shell = shell or _usual_shell()
        call = served.driver.read_call(tool, arguments)
        if call.kind == "shell" and not self._options.watch_bash:
            # It touches nothing, but the guard still looks at what it changed.
            call.paths, call.writes = [], []
        news = served.driver.after(call)
        return {"text": news.text, "mark": self._sessions.mark(served), "toast": self._toast(news)} if news else {}

    def compacted(self, conversation: str) -> Json:
        self._sessions.compacted(conversation)
        return {}

    def _toast(self, news: Announcement | None) -> Json | None:
        if news is None or not news.skills or not self._options.toast:
            return None
        return self._toast_of(news.title, news.summarize(self._options.toast_limit))

    def _toast_of(self, title: str, message: str) -> Json:
        return {"title": title, "message": message, "variant": "info", "duration": self._options.toast_duration}


def _usual_shell() -> str:
    """The shell that opencode picks by default. Its tool may be called `bash` whichever that is."""
    return "powershell" if sys.platform == "win32" else "bash"


def _refusal(served: ServedSession, skill: Skill, reason: str) -> SkillPermissionError:
    served.driver.session.report("refused", skill, reason)
    return SkillPermissionError(reason)
