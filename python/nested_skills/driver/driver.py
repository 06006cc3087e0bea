"""The one place that decides what happens around a tool call and a user's message."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from .._core import Skill
from ..base.mount import NO_MOUNT
from ..base.printable import one_line, size
from ..errors import SkillError
from ..session.session import Session
from ..settings import hints
from ..text.announcement import Announcement
from ..text.escaping import without_tags
from ..toolcalls.tools import declared_tools
from ..toolcalls.touches import Touches, in_message, in_tool_call
from .additions import Additions
from .consent import Consent
from .host_skills import HostSkills
from .snapshots import IN_THIS_PROCESS
from .verdict import Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .guard import Guard

LOAD_TOOL = "load_skill"
LOAD_DESCRIPTION = "Load a skill's instructions. Give its name as it was listed or announced."
SEARCH_TOOL = "search_skills"
SEARCH_DESCRIPTION = "Find skills by topic, those that are not listed too. Give a few words about the task."

NO_MATCH = "No skill matches that. Try other words, or go on without one."
_ADVICE = f"When a task fits the description of one of these skills, call {LOAD_TOOL} with its name before going on."
_ROOM_FOR_POINTERS = 1000  # bytes that an invoked skill leaves for the others in the message


class Driver:
    """Gives an agent gating, announcements and the guard for one `Session`.

    Call `user_message` for each message of the user's, and `before_tool` and `after_tool` around each tool call.
    `tools` declares your own tools by kind, beside the usual names that are known already. `mount` is the path by
    which the model knows the root; from now on the session shows its paths that way too.
    """

    def __init__(
        self,
        session: Session,
        *,
        tools: Mapping[str, hints.ToolKind] | None = None,
        mount: hints.StrPath | None = None,
    ) -> None:
        if not isinstance(session, Session):
            raise TypeError(f"a Driver takes a Session, not {session!r}")
        self.session = session
        self._tools = declared_tools(tools or {})
        if mount is not None:
            session.use_mount(mount)
        # An adapter replaces these: to share consent with subagents, and to say what its host does by itself.
        self.consent = Consent()
        self.host_skills = HostSkills()
        self.shell: str | None = None
        self.shell_sees_mount = True
        self.runs_denied_loads = False
        self.snapshots = IN_THIS_PROCESS
        self.untold: list[str] = []

    def instructions(self) -> str:
        """The catalog and the scope table, for the system prompt of an agent with `load_skill` and `search_skills`."""
        catalog = self.session.catalog() if self.session.settings.has_catalog else ""
        return "\n\n".join(filter(None, [catalog and f"{_ADVICE}\n{catalog}", self.session.scope_table()]))

    def before_tool(self, tool: str, arguments: object = None) -> Verdict:
        """Whether a call may run. `arguments` are as the model gave them: a mapping, its JSON text, or bare text."""
        return self.before(self.read_call(tool, arguments))

    def after_tool(self, tool: str, arguments: object = None) -> Announcement | None:
        """The skills that a call revealed. Append the announcement's `text` to the tool's result."""
        return self.after(self.read_call(tool, arguments))

    def user_message(self, text: str) -> str:
        """What to add to a message that the user wrote: the skills that it invokes, touches or fits."""
        return self.read_message(text).text

    def notices(self) -> list[str]:
        """What to tell the user, each thing once: that a skill or a setting changed during a call with no consent."""
        return [self.untold.pop(0) for _ in range(len(self.untold))]

    def load(self, name: str, *, agreed: bool = False) -> str:
        """The result of the `load_skill` tool. `agreed` means that the user said yes to an `"ask"` verdict.

        Raises a `SkillError`, whose message is for the model.
        """
        try:
            if self.consent.has_invoked(self.session.find(name).location):
                return self.session.load(name, by="user")
            return self.session.load(name, ask=(lambda _: True) if agreed else None)
        except (SkillError, OSError) as error:
            if (message := self.session.mount.in_message(str(error))) != str(error):
                raise SkillError(message) from error
            raise

    def search(self, query: str) -> str:
        """The result of the `search_skills` tool."""
        news = self.session.search(query)
        return news.text if news else NO_MATCH

    def skill_tools(self) -> list[Callable[[str], str]]:
        """`load_skill` and `search_skills` as plain functions, for a framework that makes tools of those."""

        def load_skill(name: str) -> str:
            try:
                return self.load(name)
            except (SkillError, OSError) as error:
                return str(error)

        def search_skills(query: str) -> str:
            return self.search(query)

        load_skill.__doc__, search_skills.__doc__ = LOAD_DESCRIPTION, SEARCH_DESCRIPTION
        return [load_skill, search_skills]

    # The steps of the methods above, for an adapter whose host has a working directory or a limit of its own.

    def read_call(self, tool: object, arguments: object, directory: str | None = None) -> Touches:
        """What a call names. Relative paths start at `directory`, by default where the agent started."""
        mount = self.session.mount
        shell_mount = mount if self.shell_sees_mount else NO_MOUNT
        directory = directory or self.session.directory
        return in_tool_call(tool, arguments, directory, self._tools, mount, shell_mount, self.shell)

    def before(self, call: Touches) -> Verdict:
        """As `before_tool`, for a call that `read_call` has read."""
        if call.tool == LOAD_TOOL:
            return self._guard().check_load(call.arguments.get("name"), is_final=not self.runs_denied_loads)
        return self._guard().check(call, self.snapshots)

    def before_load(self, name: object) -> Verdict:
        """Whether the model may load the skill of this name."""
        return self._guard().check_load(name)

    def pointer_to(self, name: str) -> str:
        """Where to read a skill of ours that the model asked the host's own tool for. Empty if it may not load that."""
        try:
            skill = self.session.find(name.removeprefix("/"))
        except SkillError:
            return ""
        if self.session.permission(skill) == "deny":
            return ""
        return without_tags(one_line(f'That tool does not know "{skill.name}". To load it, read {skill.location}'))

    def verdict_on(self, skill: Skill) -> Verdict:
        """Whether the model may load this skill."""
        return self._guard().verdict_on(skill)

    def _guard(self) -> Guard:
        from .guard import Guard

        return Guard(self.session, self.consent, self.host_skills)

    def after(self, call: Touches, max_bytes: int | None = None, also: Iterable[str] = ()) -> Announcement | None:
        """As `after_tool`, for a call that `read_call` has read.

        What the call wrote always reveals its skills, and so do the paths in `also`. The rest may be a survey.
        """
        if call.may_change_more:
            from . import watch

            self.untold += watch.end(call, self.session.index, self.snapshots)
        self._note_skills_read(call)
        news = self.session.touch(
            *call.writes,
            *also,
            surveyed=call.paths,
            written=bool(call.writes),
            max_bytes=max_bytes,
            known=lambda skill: self.host_skills.shows(skill, call),
        )
        self.consent.scopes.update(dict.fromkeys(self.session.scopes()))
        return news

    def _note_skills_read(self, call: Touches) -> None:
        files = [*call.reads, *filter(None, [self.host_skills.file_loaded_by(call, self.consent.scopes)])]
        if files := [file for file in files if file.casefold().endswith("skill.md")]:
            from .loading import skills_at

            for skill in (skill for file in files for skill in skills_at(file, self.session.index)[:1]):
                self.session.report("loaded", skill, "for the model, which read its file")

    def opening(self, max_bytes: int | None = None) -> Announcement | None:
        """For a host with no catalog of ours: what one would list, less what the host lists, and the scope table."""
        return self.session.opening(max_bytes=max_bytes, known=self._is_listed_by_host, scope_table=True)

    def _is_listed_by_host(self, skill: Skill) -> bool:
        return self.host_skills.shows(skill, None)

    def read_message(
        self,
        text: str,
        *,
        is_users: bool = True,
        files: Iterable[str] = (),
        directory: str | None = None,
        max_bytes: int | None = None,
    ) -> Additions:
        """As `user_message`, with the parts kept apart. `files` are those that the host attached to the message.

        A message that a model wrote, such as a subagent's task, invokes nothing and consents to nothing.
        """
        session, additions = self.session, Additions()
        call = in_message(text, directory or session.directory, session.mount, files)

        def room() -> int | None:
            return None if max_bytes is None else max(0, max_bytes - size(additions.text) - len("\n\n"))

        with session.view.one_reading:
            if is_users:
                self.consent.begin_turn(text)
                for path in call.reads:
                    if path.casefold().endswith("skill.md"):
                        self.consent.invoke(path)
                for skill, (name, arguments) in self._invocations(text).items():
                    self.consent.invoke(skill.location)
                    is_sent = self.host_skills.expands(skill, name, text)
                    additions.invoked[skill] = "" if is_sent else self._attached(skill, name, arguments, room())
                    if is_sent:
                        session.report("loaded", skill, "for the user, by the host")
            additions.news = self.after(call, room())
            # Whoever chose a skill or a command needs no advice.
            if not additions.invoked and not text.lstrip().startswith("/") and "<skill_content" not in text:
                additions.suggestion = session.suggest(text, max_bytes=room(), known=self._is_listed_by_host)
        return additions

    def _invocations(self, text: str) -> dict[Skill, tuple[str, str]]:
        text = self.host_skills.invocations_in(text)
        return self.session.invocations(text) if "@" in text or "/" in text else {}

    def _attached(self, skill: Skill, name: str, arguments: str, room: int | None) -> str:
        """An invoked skill's content; or, if that cannot be had or has no room, where to read it."""
        try:
            content = self.session.content(skill, name, arguments)
        except (SkillError, OSError):
            content = ""
        if content and (room is None or size(content) <= room - _ROOM_FOR_POINTERS):
            self.session.report("loaded", skill, "for the user")
            return content
        file = self.session.shown_path(skill.location)
        pointer = without_tags(one_line(f"The user invoked the skill {name}. Read it now: {file}"))
        return pointer if room is None or size(pointer) <= room else ""

    def invoke(self, name: str, arguments: str = "") -> str:
        """Loads the skill that the user chose from a menu or by a command of the host's, and returns its content."""
        content = self.session.load(name, by="user", arguments=arguments)
        self.consent.invoke(self.session.find(name, by="user").location)
        return content
