"""Whether the model may load a skill, with a skill tool or by reading its file."""

from __future__ import annotations

import os

from .. import _core
from .._core import Index, Skill
from ..base.folders import PROJECT_FILE, user_file
from ..base.paths import is_within, real_path
from ..base.printable import one_line
from ..errors import ConfigError
from ..policy.access import Access
from ..session.session import Session
from ..settings.options import index_settings
from ..text.escaping import attribute, without_tags
from .consent import Consent
from .verdict import Verdict


def verdict_on(skill: Skill, session: Session, consent: Consent) -> Verdict:
    """Whether the model may load the skill, by permissions and the manual-only flag.

    Trust plays no part: it decides what we show, and not what a model opens.
    """
    subject = f'The skill "{attribute(skill.name)}"'
    try:
        permission = session.permission(skill, by="user")
    except ConfigError as error:
        return Verdict("deny", f"{subject} was not loaded, as its permissions are unknown: {one_line(str(error))}")
    access = Access(session.settings)
    if why_off := access.why_off(skill):
        return Verdict("deny", f"{subject} was not loaded: {why_off}.")
    if permission == "deny":
        where = f"[permissions] in {attribute(user_file())} or {PROJECT_FILE}"
        return Verdict("deny", f"{subject} is denied.", f"The user can change that under {where}.")
    why_manual = access.why_manual(skill)
    if (permission == "allow" and not why_manual) or consent.has_invoked(skill.location):
        return Verdict("allow")
    remedy = f"They can allow it by writing {_mention(skill, session)} in a message."
    if why_manual:
        return Verdict("deny", f"{subject} was not loaded: {why_manual}.", remedy)
    reason = f'This call loads the skill "{attribute(skill.id)}", which needs the user\'s consent.'
    return Verdict("ask", reason, remedy)


def _mention(skill: Skill, session: Session) -> str:
    """What the user writes to invoke the skill: `@` and its id if that would do it, and else its file."""
    name = skill.qualified_name
    if name == attribute(name) and skill in session.invoked(f"@{name}", walk=False):
        return f"@{name}"
    return f'@"{without_tags(one_line(session.shown_path(skill.location)))}"'


def skills_at(file: str, index: Index) -> list[Skill]:
    """The skills whose rules hold for reading `file`: none, unless it is a skill's file."""
    real = real_path(file)
    if "skill.md" not in (os.path.basename(file).casefold(), os.path.basename(real).casefold()):
        return []
    file = _core.as_stored(file)
    # Where a link sits and where it leads may be different scopes.
    inside = (os.path.relpath(path, index.location) for path in (file, real) if is_within(path, index.location))
    around = next(filter(None, map(index._container_around, inside)), None)
    places = [place for place in (around and index.locate(around[0]), index.locate(real), ".") if place]
    index = index.refresh(*places)
    skills = list(dict.fromkeys(skill for place in places for skill in index.skills_for(place, shadowed=True)))
    if same := [skill for skill in skills if real_path(skill.location) == real]:
        return same
    # A copy that lost to another container's, a broken skill, or one outside the project, obeys the rules for its name.
    containers = index_settings(index).containers
    spellings = [_core.folded(path.replace(os.sep, "/")) for path in (file, real)]
    is_in_container = any(
        _core.folded(f"/{container}/") in spelling for container in containers for spelling in spellings
    )
    if around and not index.on_disk:
        return list(filter(None, [index._skill(around[0], os.path.basename(os.path.dirname(file)))]))
    is_in_container |= around is not None or any(is_within(real, folder) for folder in index._skill_dirs())
    if not is_in_container or not os.path.isfile(real):
        return []
    alone = as_far_as_read(real, around[0] if around else None)
    names = {each.name for each in alone}
    winners = [skill for skill in skills if around and skill.scope == around[0] and skill.name in names]
    return winners if winners and alone[0].model_invocable and len(alone) == 1 else [*winners, *alone]


def as_far_as_read(file: str, scope: str | None = None) -> list[Skill]:
    """The skill in a file. If that does not parse, one for each name by which a host may still load it."""
    skill = _core.read_skill(file, "lenient")[0]
    names, model_invocable = ([skill.name], skill.model_invocable) if skill else _core.salvage(file)
    return [_core.restore_skill(name, "", scope, "", file, model_invocable) for name in dict.fromkeys(names)]
