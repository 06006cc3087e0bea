"""Before a tool runs: permissions and the edit guard. On these hosts a model loads a skill by reading its file."""

from __future__ import annotations

import os
import re

from ... import _core
from ...base.folders import PROJECT_FILE, project_root, user_file
from ...base.paths import upward
from ...base.printable import one_line
from ...driver.project import Project
from ...errors import ConfigError
from ...policy.guard import why_consent_is_needed
from ...session.session import Session
from ...text.escaping import attribute, without_tags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from ..._core import Index, Skill
    from .event import Event

ALLOW_CHANGES = "allow skill changes"


def allows_changes(typed: str) -> bool:
    """The message starts with the phrase, and neither asks about it nor takes it back."""
    text = typed.lstrip().casefold()
    doubt = r"\w|[^,.:;!\n]*\?|\W*(?:no|nope|not|never)\b"
    return text.startswith(ALLOW_CHANGES) and not re.match(doubt, text.removeprefix(ALLOW_CHANGES))


class Refusal:
    def __init__(self, reason: str, *, user_may_agree: bool) -> None:
        self.reason = reason
        self.user_may_agree = user_may_agree


def check(event: Event, shared: dict[str, Any]) -> Refusal | None:
    directory = event.project_directory(event.start_directory(shared["directory"]))
    fault, trusted = None, False
    try:
        project = Project(directory, event.root)
        # Trust is for what we announce. A file that the model opens of itself is the host's to trust or not.
        session, trusted = project.session(trusted=True, gate=True), project.trusted
    except ConfigError as error:
        session, fault = Session(event.root or project_root(directory), global_skills=True), one_line(str(error))
    call = event.touches()
    refusals = []
    for file in [*call.reads, *_file_for_skill_tool(event, session.index, directory, shared["scopes"])]:
        for skill in _skill_at(file, session.index):
            if fault:
                reason = f'The skill "{attribute(skill.name)}" was not loaded, as its permissions are unknown: {fault}'
                return Refusal(reason, user_may_agree=False)
            invoked = os.path.realpath(file) in shared["invoked"]
            refusals.append(_refusal_to_load(session, skill, invoked, trusted))
    if not shared["allows_changes"] and (why := why_consent_is_needed(call, session.index)):
        reason = (
            f"This call {why}. That needs the user's consent: they can do it themselves, "
            f'or start their next message with "{ALLOW_CHANGES}".'
        )
        refusals.append(Refusal(reason, user_may_agree=True))
    # One yes lets the whole call through, so a question names all that it is for, and a flat no comes first.
    found = [refusal for refusal in refusals if refusal]
    if flat := [refusal for refusal in found if not refusal.user_may_agree]:
        return flat[0]
    return Refusal(" ".join(refusal.reason for refusal in found), user_may_agree=True) if found else None


def _refusal_to_load(session: Session, skill: Skill, invoked: bool, trusted: bool) -> Refusal | None:
    if session.permission(skill) == "allow":
        return None
    start = f'The skill "{attribute(skill.name)}"'
    if session.permission(skill, by="user") == "deny":
        where = f"[permissions] in {attribute(user_file())} or {PROJECT_FILE}"
        return Refusal(f"{start} is denied. The user can change that under {where}.", user_may_agree=False)
    if invoked:
        return None
    how = f"They can allow it by writing {_mention(skill, trusted)} in a message."
    if not skill.model_invocable:
        return Refusal(f"{start} is one that only the user can invoke. {how}", user_may_agree=False)
    return Refusal(f"{start} needs the user's consent. {how}", user_may_agree=True)


def _mention(skill: Skill, trusted: bool) -> str:
    """Its id, where a session would take that for the skill; else its file."""
    from ...toolcalls.mentions import mentioned_names

    name = skill.qualified_name
    is_usable = trusted and skill.container and mentioned_names(f"@{name}", os.devnull) == [attribute(name)]
    return f"@{name}" if is_usable else f'@"{without_tags(one_line(skill.location))}"'


def _skill_at(file: str, index: Index) -> list[Skill]:
    """The skill that reading `file` would load, if any."""
    real = os.path.realpath(file)
    if "skill.md" not in (os.path.basename(file).casefold(), os.path.basename(real).casefold()):
        return []
    # Where a link sits and where it leads may be different scopes.
    spelt = os.path.relpath(file, index.location)
    around = index._container_around(spelt)
    places = [place for place in (around and index.locate(around[0]), index.locate(real), ".") if place]
    skills = index.refresh(*places).skills
    if same := [skill for skill in skills if os.path.realpath(skill.location) == real]:
        return same
    # A copy that lost to another container's, or a skill outside the project, obeys the rules for its name.
    containers = index._options()["containers"]
    is_in_container = any(f"/{container}/" in file.replace(os.sep, "/") for container in containers)
    alone = _core.read_skill(real, "lenient")[0] if is_in_container and os.path.isfile(real) else None
    if alone is None:
        return []
    winners = [skill for skill in skills if around and (skill.scope, skill.name) == (around[0], alone.name)]
    return winners if winners and alone.model_invocable else [*winners, alone]


def _file_for_skill_tool(event: Event, index: Index, directory: str, scopes: list[str]) -> list[str]:
    """The file that the host's own skill tool would load."""
    tool, key = event.host.skill_tool or (None, "")
    arguments = event.fields.get("tool_input")
    if event.tool != tool or not isinstance(arguments, dict) or not isinstance(arguments.get(key), str):
        return []
    scope, _, name = arguments[key].strip().removeprefix("/").rpartition(":")
    owners = [os.path.join(directory, scope), os.path.join(index.location, scope)] if scope else []
    owners = owners or [*upward(directory, index.location), *(os.path.join(index.location, each) for each in scopes)]
    containers = [os.path.join(owner, container) for owner in owners for container in event.host.containers]
    containers += [] if scope else event.host.user_containers()
    return [file for container in containers for file in _files_named(name, container)][:1]


def _files_named(name: str, container: str) -> Iterator[str]:
    """A host knows a skill by its folder's name or by its own."""
    for folder in sorted(os.listdir(container)) if os.path.isdir(container) else ():
        file = os.path.join(container, folder, "SKILL.md")
        skill = _core.read_skill(file, "lenient")[0] if os.path.isfile(file) else None
        if skill and name in (folder, skill.name):
            yield file
