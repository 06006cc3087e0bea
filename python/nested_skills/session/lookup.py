"""From a name that a model or a user typed to the skill that it means."""

from __future__ import annotations

import os

from ..base.wording import did_you_mean
from ..discovery.view import built_in_skills
from ..errors import SkillNotFoundError
from ..text.escaping import attribute, xml

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .._core import Skill
    from ..discovery.view import View
    from ..policy.access import Access
    from .conversation import Conversation
    from .listing import Listing


class Lookup:
    def __init__(self, view: View, access: Access, conversation: Conversation, listing: Listing) -> None:
        self._view = view
        self._access = access
        self._conversation = conversation
        self._listing = listing

    def find(self, name: str, by: str) -> Skill:
        """A skill that the model may not load is the answer only if no namesake will do, so that it hears why."""
        refused = None
        for skill in self._candidates(name.strip(), by):
            if by == "user" or self._listing.visible([skill]):
                return skill
            if self._access.why_hidden(skill):
                refused = refused or skill
                if not skill.is_nested:
                    break
        if refused:
            return refused
        hint = self._hint_for_user(name) if by == "user" else did_you_mean(name, self._seen_by_model())
        raise SkillNotFoundError(f'No skill is named "{attribute(name[:200])}".{xml(hint)}')

    def _seen_by_model(self) -> set[str]:
        entries = self._listing.entries()
        announced = (entry for entry in entries if entry.skill.id in self._conversation.told)
        return {entry.name for entry in (*self._listing.fitted(entries)[0], *announced)}

    def _hint_for_user(self, name: str) -> str:
        known = self.completions("")
        errors = (fault for fault in self._view.index.diagnostics if fault.severity == "error")
        errors = (fault for fault in errors if self._access.is_trusted_path(str(fault.path)))
        broken = next((fault for fault in errors if name in (fault.path.name, fault.path.parent.name)), None)
        return f" {broken}" if broken else did_you_mean(name, known)

    def _candidates(self, name: str, by: str) -> Iterator[Skill]:
        if self._conversation.overridden():
            # This gives a name back if the skill that took it is gone.
            self._listing.entries()
        names = self._conversation.names
        # A model may repeat a name as the catalog's XML spells it.
        bound = names.get(name) or names.get(name.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"))
        exact = self._view.by_id(bound or name) if bound or ":" in name else None
        if bound or exact:
            yield from filter(self._access.is_trusted, filter(None, [exact]))
            return
        yield from filter(self._access.is_trusted, self._view.by_name(name, self._nearby()))
        yield from (skill for skill in built_in_skills() if skill.name == name and by == "user")

    def _nearby(self) -> list[str]:
        return [*reversed(self._conversation.touched), self._listing.directory]

    def completions(self, prefix: str) -> dict[str, Skill]:
        typed = prefix[1:] if prefix.startswith(("/", "@")) else prefix
        self._view.walk()
        offered = self._for_user(None)
        names = (name for name, skill in offered.items() if name.startswith(typed) or skill.name.startswith(typed))
        return {name: offered[name] for name in sorted(names)}

    def mentioned(self, names: list[str], walk: bool) -> dict[Skill, str]:
        """The skills that `names` invoke. Most words after `@` are no skill, so a miss does not walk again."""
        if not names:
            return {}
        if walk:
            self._view.walk()
        self._view.check(name.rpartition(":")[0] for name in names if ":" in name)
        offered = self._for_user({name.rpartition(":")[2] for name in names})
        offered = {skill.qualified_name: skill for skill in offered.values()} | offered
        invoked = {offered[name]: name for name in names if name in offered}
        return {skill: name for skill, name in invoked.items() if os.path.exists(skill.location)}

    def _for_user(self, only: set[str] | None) -> dict[str, Skill]:
        """The skills that a user can invoke, each under its bare name where `find` would give it for that."""
        nearby = self._nearby()
        self._view.check(nearby)
        near = [skill for place in (".", *nearby) for skill in self._view.covering(place)]
        skills = [s for s in self._view.index.skills if only is None or s.name.rpartition(":")[2] in only]
        offered: dict[str, Skill] = {}
        taken = dict(self._conversation.names)
        for skill in filter(self._access.is_trusted, dict.fromkeys(near + self._view.ranked(skills))):
            is_bare = taken.setdefault(skill.name, skill.id) == skill.id
            if self._access.permission(skill) != "deny":
                offered[skill.name if is_bare else skill.qualified_name] = skill
        return {skill.name: skill for skill in built_in_skills() if skill.name not in taken} | offered
