"""The one place that decides what happens around a tool call and a user's message."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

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
from .verdict import Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .guard import Guard

LOAD_TOOL = "load_skill"
LOAD_DESCRIPTION = "Load a skill's instructions. Give its name as it was listed or announced."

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
        self.shell_sees_mount = True

    def instructions(self) -> str:
        """For the system prompt of an agent with a `load_skill` tool; `""` if there is nothing to say."""
        catalog = self.session.catalog()
        return catalog and f"{_ADVICE}\n{catalog}"

    def before_tool(self, tool: str, arguments: object = None) -> Verdict:
        """Whether a call may run. `arguments` are as the model gave them: a mapping, its JSON text, or bare text."""
        return self.before(self.read_call(tool, arguments))

    def after_tool(self, tool: str, arguments: object = None) -> Announcement | None:
        """The skills that a call revealed. Append the announcement's `text` to the tool's result."""
        return self.after(self.read_call(tool, arguments))

    def user_message(self, text: str) -> str:
        """What to add to a message that the user wrote: the skills that it invokes, and those of its `@paths`."""
        return self.read_message(text).text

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

    # The steps of the methods above, for an adapter whose host has a working directory or a limit of its own.

    def read_call(self, tool: object, arguments: object, directory: str | None = None) -> Touches:
        """What a call names. Relative paths start at `directory`, by default where the agent started."""
        mount = self.session.mount
        shell_mount = mount if self.shell_sees_mount else NO_MOUNT
        return in_tool_call(tool, arguments, directory or self.session.directory, self._tools, mount, shell_mount)

    def before(self, call: Touches) -> Verdict:
        if call.tool == LOAD_TOOL:
            return self.before_load(call.arguments.get("name"))
        return self._guard().check(call)

    def before_load(self, name: object) -> Verdict:
        return self._guard().check_load(name)

    def verdict_on(self, skill: Skill) -> Verdict:
        return self._guard().verdict_on(skill)

    def _guard(self) -> Guard:
        from .guard import Guard

        return Guard(self.session, self.consent, self.host_skills)

    def after(self, call: Touches, max_bytes: int | None = None) -> Announcement | None:
        news = self.session.touch(*call.paths, max_bytes=max_bytes, known=lambda s: self.host_skills.shows(s, call))
        self.consent.scopes.update(dict.fromkeys(self.session.scopes(call.paths)))
        return news

    def opening(self, max_bytes: int | None = None) -> Announcement | None:
        """For a host with no catalog of ours: what one would list, less what the host lists itself."""
        return self.session.opening(max_bytes=max_bytes, known=lambda skill: self.host_skills.shows(skill, None))

    def read_message(
        self,
        text: str,
        *,
        is_users: bool = True,
        files: Iterable[str] = (),
        directory: str | None = None,
        max_bytes: int | None = None,
    ) -> Additions:
        """A message that a model wrote, such as a subagent's task, invokes nothing and consents to nothing.

        `files` are those that the host attached to the message.
        """
        call = in_message(text, directory or self.session.directory, self.session.mount, files)
        additions = Additions()

        def room() -> int | None:
            return None if max_bytes is None else max(0, max_bytes - size(additions.text) - len("\n\n"))

        if is_users:
            self.consent.begin_turn(text)
            for path in call.reads:
                if path.casefold().endswith("skill.md"):
                    self.consent.invoke(path)
            for skill, name in self._invoked_by(text).items():
                self.consent.invoke(skill.location)
                is_sent = self.host_skills.expands(skill, name, text)
                additions.invoked[skill] = "" if is_sent else self._content_or_pointer(skill, name, room())
        additions.news = self.after(call, room())
        return additions

    def _invoked_by(self, text: str) -> dict[Skill, str]:
        text = self.host_skills.invocations_in(text)
        # A hook cannot afford a walk.
        return self.session.invoked(text, walk=self.session.settings.has_catalog) if "@" in text or "/" in text else {}

    def _content_or_pointer(self, skill: Skill, name: str, room: int | None) -> str:
        file = self.session.shown_path(skill.location)
        pointer = without_tags(one_line(f"The user invoked the skill {name}. Read it now: {file}"))
        try:
            content = self.session.content(skill, name, by="user")
        except (SkillError, OSError):
            content = pointer
        if room is None or size(content) <= room - _ROOM_FOR_POINTERS:
            return content
        return pointer if size(pointer) <= room else ""

    def invoke(self, name: str) -> str:
        """The skill that the user chose from a menu, or by a command of the host's."""
        content = self.session.load(name, by="user")
        self.consent.invoke(self.session.find(name, by="user").location)
        return content
