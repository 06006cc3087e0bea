"""From a name that a model or a user typed to the skill that it means."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from .._core import Skill
from ..base.paths import is_nameable
from ..base.wording import did_you_mean
from ..discovery.view import built_in_skills
from ..errors import SkillNotFoundError
from ..text.escaping import attribute, xml
from .listing import Listing
from .state import key_of

_RECENT_PLACES = 8


class Lookup:
    """Resolves names for one conversation: those that it has shown first, then the root's, then the nearest nested."""

    def __init__(self, listing: Listing) -> None:
        self._listing = listing
        self._view, self._access, self._names = listing.view, listing.access, listing.names

    def find(self, name: str, by: str) -> Skill:
        """The skill that a name means. Raises `SkillNotFoundError`.

        One that the model may not load is the answer only if it has no namesake. Loading it then says why.
        """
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

    def _seen_by_model(self) -> list[str]:
        self._view.check(filter(None, self._listing.state.names))
        shown = {self._view.at(key): name for name, key in self._names.meanings().items()}
        return [shown[skill] for skill in self._listing.visible(filter(None, shown))]

    def _hint_for_user(self, name: str) -> str:
        known = self.completions("")
        errors = (fault for fault in self._view.index.diagnostics if fault.severity == "error")
        errors = (fault for fault in errors if self._access.is_trusted_path(str(fault.path)))
        broken = next((fault for fault in errors if name in (fault.path.name, fault.path.parent.name)), None)
        return f" {broken}" if broken else did_you_mean(name, known)

    def _candidates(self, name: str, by: str, walk: bool = True, guess: bool = True) -> Iterator[Skill]:
        """The trusted skills that `name` could mean, best first."""
        if not is_nameable(name.replace("\0", "")):
            return
        if self._names.overrides():
            # This gives a name back if the skill that took it is gone.
            self._listing.current()
        meanings = self._names.meanings()
        # A model may repeat a name as the catalog spells it.
        unescaped = name.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
        if key := meanings.get(name) or meanings.get(unescaped):
            self._view.check(filter(None, key[:1]))
            yield from self._trusted([self._view.at(key)])
        elif ":" in name and (exact := self._view.by_id(name)):
            yield from self._trusted([exact])
        else:
            self._view.check([])
            yield from self._trusted(self._view.at((scope, name)) for scope in (".", ""))
            yield from self._nested(name, walk, guess)
            yield from (skill for skill in built_in_skills() if skill.name == name and by == "user")

    def _trusted(self, skills: Iterable[Skill | None]) -> list[Skill]:
        return [skill for skill in skills if skill and self._access.is_trusted(skill)]

    def _nested(self, name: str, walk: bool, guess: bool) -> Iterator[Skill]:
        """The nested skills of this name: those near the agent's work, then the rest of the tree's.

        Without `guess`, the rest count only if there is just one.
        """
        recent = self._nearby()[:_RECENT_PLACES]
        self._view.check(recent)
        yield from self._trusted(skill for place in recent for skill in self._view.gated(place) if skill.name == name)
        if walk:
            self._view.read_all()
        found = self._trusted(skill for skill in self._view.index._named(name) if skill.is_nested)
        near = self._near(found)
        yield from near
        if guess or len(found) == 1:
            yield from self._view.ranked(found)

    def _nearby(self) -> list[str]:
        """The places where the agent has worked, the latest first."""
        return [*reversed(self._listing.state.touched), self._listing.directory]

    def _near(self, skills: list[Skill]) -> list[Skill]:
        """Those that cover a place where the agent has worked: the latest place first, and in it the deepest."""
        among = set(skills)
        near = (skill for place in self._nearby() for skill in self._view.gated(place)) if among else ()
        return list(dict.fromkeys(skill for skill in near if skill in among))

    def _may_be_invoked(self, skill: Skill) -> bool:
        return skill.user_invocable and self._access.permission(skill) != "deny"

    def completions(self, prefix: str) -> dict[str, Skill]:
        """Each skill that a user can invoke, under its bare name where `find` would give it for that."""
        typed = prefix[1:] if prefix.startswith(("/", "@")) else prefix
        self._view.walk()
        self._view.check(self._nearby()[:_RECENT_PLACES])
        skills = [skill for skill in self._view.index if self._access.is_trusted(skill)]
        everywhere = [skill for skill in reversed(skills) if not skill.is_nested]
        taken, offered = dict(self._names.meanings()), {}
        for skill in dict.fromkeys([*everywhere, *self._near(skills), *self._view.ranked(skills)]):
            is_bare = taken.setdefault(skill.name, key_of(skill)) == key_of(skill)
            if self._may_be_invoked(skill):
                offered[skill.name if is_bare else skill.qualified_name] = skill
        offered = {skill.name: skill for skill in built_in_skills() if skill.name not in taken} | offered
        names = (name for name, skill in offered.items() if name.startswith(typed) or skill.name.startswith(typed))
        return {name: offered[name] for name in sorted(names)}

    def mentioned(self, names: Iterable[str], walk: bool) -> dict[Skill, str]:
        """The skills that `names` invoke."""
        # With no catalog of ours the host has no menu of ours either, which would show what a shared name means.
        guess = self._listing.settings.has_catalog
        meant = {name: next(self._candidates(name, "user", walk, guess), None) for name in names}
        invoked = {skill: name for name, skill in meant.items() if skill and self._may_be_invoked(skill)}
        return {skill: name for skill, name in invoked.items() if skill._exists()}
