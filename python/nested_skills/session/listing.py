"""Which skills a conversation's catalog lists, in what order and under what names."""

from __future__ import annotations

from ..base.log import log
from ..text import catalog
from ..text.catalog import Entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from .._core import Skill
    from ..discovery.view import View
    from ..policy.access import Access
    from ..settings.options import Settings
    from .conversation import Conversation


class Listing:
    def __init__(self, view: View, access: Access, conversation: Conversation, settings: Settings) -> None:
        self._view = view
        self._access = access
        self._conversation = conversation
        self._settings = settings
        self._host_names = frozenset(settings.host_skills)
        self.directory = view.index.locate(settings.directory or ".") or "."
        self._pinned = [self._pinned_scope(path) for path in settings.pinned]

    def _pinned_scope(self, path: str) -> str:
        scope = self._view.index.locate(path)
        if scope is None:
            raise ValueError(f"pinned must name directories inside the root, not {path!r}")
        return scope

    def start_scopes(self) -> list[str]:
        ungated = () if self._settings.gate else (skill.scope for skill in self._view.walk())
        return [self.directory, *self._pinned, *filter(None, dict.fromkeys(ungated))]

    def start_skills(self) -> list[Skill]:
        """What is listed before any touch, those with first claim first."""
        index = self._view.index
        skills = [*self._view.everywhere(), *self._view.covering(self.directory)]
        skills += (skill for scope in self._pinned for skill in index.skills_in(scope))
        skills += () if self._settings.gate else (skill for skill in self._view.walk() if skill.is_nested)
        return list({skill.id: skill for skill in skills}.values())

    def reveal(self, skills: Iterable[Skill]) -> list[Entry]:
        """Names those of `skills` that the model may see. Root and global skills choose their names first."""
        visible = self.visible(skills)
        override = self._settings.on_conflict == "override"
        for skill in sorted(visible, key=lambda skill: skill.is_nested):
            self._conversation.reveal(skill, self._host_names, override)
        shown = (skill for skill in visible if not self._conversation.is_overridden(skill.id))
        return [Entry(skill, self._conversation.revealed[skill.id]) for skill in shown]

    def visible(self, skills: Iterable[Skill]) -> list[Skill]:
        reserved = self._reserved_names() if self._settings.on_conflict == "skip" else frozenset()
        visible, hidden = [], []
        for skill in skills:
            reason = self._access.why_hidden(skill)
            if reason is None and reserved and skill.name in reserved and skill.is_nested:
                reason = "on_conflict is skip, and a root, global or host skill has its name"
            if reason is None:
                visible.append(skill)
            else:
                hidden.append((skill, reason))
        if hidden:
            log(lambda: (f"hidden {skill.id}: {reason}" for skill, reason in hidden))
        return visible

    def _reserved_names(self) -> frozenset[str]:
        return self._host_names | {skill.name for skill in filter(self._access.is_trusted, self._view.everywhere())}

    def name_for_load(self, skill: Skill) -> str:
        conversation = self._conversation
        if skill.id in conversation.revealed and not conversation.is_overridden(skill.id):
            return conversation.revealed[skill.id]
        return conversation.bind(skill, self._host_names, override=False)

    def begin(self) -> None:
        """Starts the catalog, or starts it again: start skills, then the most recently touched scopes."""
        conversation = self._conversation
        conversation.told.clear()
        conversation.frozen = conversation.scope_table = None
        if not self._settings.has_catalog:
            return
        entries = self._current(reversed(conversation.touched))
        conversation.reorder(entry.skill.id for entry in entries)
        listed, omitted = self.fitted(entries)
        if self._settings.stable_prompt:
            self._freeze(listed, omitted)
        if self._settings.has_catalog:
            # What the catalog shows from the start is no news. A touch still has bodies to add in inject mode.
            known = () if self._settings.mode == "inject" else {entry.skill.id for entry in listed}
            for skill in self.start_skills():
                if skill.id in conversation.revealed and (skill.id in known or not skill.is_nested):
                    conversation.tell(skill)
        log(lambda: self._beginning(entries))

    def _beginning(self, entries: list[Entry]) -> Iterator[str]:
        yield f"catalog starts in {self._view.index.location}"
        yield from (f"listed {entry.skill.id} as {entry.name}" for entry in entries)
        yield from (f"pinned {scope} has no skills" for scope in self._pinned if not self._view.index.skills_in(scope))
        gated = (skill for skill in self._view.index.skills if skill.id not in self._conversation.revealed)
        yield from (f"hidden {s.id}: until a file in {s.scope} is touched" for s in gated if s.is_nested)

    def resume(self) -> None:
        """A restored conversation may have been saved with `stable_prompt` set the other way."""
        if not self._settings.stable_prompt:
            self._conversation.frozen = None
        elif self._conversation.frozen is None:
            self._freeze(*self.fitted(self.entries()))

    def _freeze(self, listed: list[Entry], omitted: list[Entry]) -> None:
        frozen = {entry.skill.id: entry.description for entry in listed}
        self._conversation.frozen = frozen | {entry.skill.id: "" for entry in omitted}

    def entries(self) -> list[Entry]:
        """Everything revealed that is still on disk and allowed."""
        return self._current(self._conversation.touched)

    def _current(self, touched: Iterable[str]) -> list[Entry]:
        self._view.check([*self.start_scopes(), *self._conversation.touched])
        nested = (skill for scope in touched for skill in self._view.covering(scope) if skill.is_nested)
        skills = list({skill.id: skill for skill in (*self.start_skills(), *nested)}.values())
        if self._conversation.overridden():
            self._conversation.end_overrides({skill.id for skill in self.visible(skills)})
        return self.reveal(skills)

    def fitted(self, entries: list[Entry]) -> tuple[list[Entry], list[Entry]]:
        """Given what `entries()` has just read: the catalog's entries, and those that its budget leaves out."""
        return self._fit(entries) if self._conversation.frozen is None else self._frozen(self._conversation.frozen)

    def _fit(self, entries: list[Entry]) -> tuple[list[Entry], list[Entry]]:
        """Root and global skills, and those that override one, come first; the rest are in the order revealed."""
        by_id, overriding = {entry.skill.id: entry for entry in entries}, self._conversation.overridden().values()
        ordered = [by_id[key] for key in self._conversation.revealed if key in by_id]
        ordered.sort(key=lambda entry: entry.skill.is_nested and entry.name not in overriding)
        return catalog.fit(ordered, self._settings.budget)

    def _frozen(self, frozen: dict[str, str]) -> tuple[list[Entry], list[Entry]]:
        """A skill that is gone or no longer allowed is dropped for good, and nothing takes its place."""
        conversation, index = self._conversation, self._view.index
        places = [*self.start_scopes(), *conversation.touched]
        on_disk = (skill for place in places for skill in index.skills_for(place, shadowed=True))
        skills = {
            skill.id: skill for skill in self.visible(dict.fromkeys(on_disk)) if skill.id in conversation.revealed
        }
        for key in frozen.keys() - skills.keys():
            del frozen[key]
            conversation.told.pop(key, None)
        entries = {key: Entry(skills[key], conversation.revealed[key], text) for key, text in frozen.items()}
        return [entries[key] for key in frozen if frozen[key]], [entries[key] for key in frozen if not frozen[key]]
