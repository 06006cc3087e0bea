"""Which skills a conversation may see and starts with, and the catalog that lists them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from .._core import Skill
from ..base.log import log
from ..base.mount import Mount
from ..discovery.view import View
from ..policy.access import Access
from ..settings.options import Settings
from ..text.entry import Entry, description_of
from .names import Names
from .state import DESCRIBED, Key, SessionState, checksum, key_of

_SCOPES_KEPT_BY_A_COMPACTION = 8


class Listing:
    """Chooses the skills that a conversation lists, and keeps its catalog in the session's state."""

    def __init__(self, view: View, access: Access, state: SessionState, settings: Settings) -> None:
        self.view, self.access, self.state, self.settings = view, access, state, settings
        self.names = Names(view, access, state, settings)
        self.mount = Mount.of(view.index)
        self.directory = view.index.locate(settings.directory or ".") or "."
        self._pinned = [self._pinned_scope(path) for path in settings.pinned]
        self.touch_opens = True
        """Whether a touch brings the opening message, if the model has not had it."""

    def policy(self) -> int:
        """A checksum of the permissions, and of whether the root is trusted, for which one of its skills is asked."""
        settings = self.settings
        sample = self.view.index.skills_in(".")[:1] if callable(settings.trusted) else []
        # A function's address differs from one process to the next, and its name does not.
        layers = [getattr(layer, "__qualname__", layer) for layer in settings.permissions]
        return checksum(repr((bool(settings.trusted) and all(map(self.access.is_trusted, sample)), layers)))

    def _pinned_scope(self, path: str) -> str:
        scope = self.view.index.locate(path)
        if scope is None:
            raise ValueError(f"pinned must name directories inside the root, not {path!r}")
        return scope

    @property
    def how_to_search(self) -> str:
        usual = "call search_skills" if self.settings.has_catalog else "run: nested-skills search --by model QUERY"
        chosen = self.settings.search_with
        return f"To find a skill by topic, {(chosen() if callable(chosen) else chosen) or usual}"

    def visible(self, skills: Iterable[Skill]) -> list[Skill]:
        """Those that the model may hear of."""
        reasons = {skill: self.why_hidden(skill) for skill in skills}
        if any(reasons.values()):
            log(lambda: (f"hidden {skill.id}: {reason}" for skill, reason in reasons.items() if reason))
        return [skill for skill, reason in reasons.items() if reason is None]

    def why_hidden(self, skill: Skill) -> str | None:
        if reason := self.access.why_hidden(skill):
            return reason
        if self.settings.on_conflict == "skip" and skill.is_nested and self.names.is_reserved(skill.name):
            return "on_conflict is skip, and a root, global or host skill has its name"
        return None

    def entries(self, skills: Iterable[Skill], by_path: bool = False) -> list[Entry]:
        """Visible skills under the names that they would be shown by. None of those is bound yet."""
        return [self.entry(skill, name, by_path) for skill, name in self.names.propose(skills).items()]

    def entry(self, skill: Skill, name: str, by_path: bool) -> Entry:
        description = description_of(skill, name) if self.access.describes(skill) else ""
        return Entry(skill, name, description, self.mount.shown(skill.location) if by_path else "")

    def start_skills(self) -> list[Skill]:
        """What is listed before any touch, in the catalog's order."""
        everything = () if self.settings.gate else self.view.walk()
        return list(dict.fromkeys([*self.view.everywhere(), *self._near(), *(s for s in everything if s.is_gated)]))

    def _of_host(self) -> dict[Key, Skill]:
        """The host's own skills, which share the catalog and its budget. The host loads them itself."""
        skills = self.settings.host_listed() if self.settings.host_listed else ()
        return {key_of(skill): skill for skill in self.visible(skills)}

    def _near(self) -> list[Skill]:
        """The skills that cover the directory where the agent started, then the pinned ones."""
        pinned = (skill for scope in self._pinned for skill in self.view.index.skills_in(scope))
        return [*self.view.gated(self.directory), *pinned]

    def _worked_with(self, touched: Iterable[str]) -> list[Skill]:
        """The skills that cover the `touched` scopes, then those whose globs a touch has matched."""
        woken = filter(None, map(self.view.at, self.state.woken))
        return [*(skill for scope in touched for skill in self.view.gated(scope) if not skill.paths), *woken]

    def current(self, recent_first: bool = False) -> list[Skill]:
        """Reads the disk, and gives the visible skills of the start and of all that has been touched."""
        state = self.state
        ungated = () if self.settings.gate else dict.fromkeys(skill.scope for skill in self.view.walk())
        self.view.check([self.directory, *self._pinned, *filter(None, ungated), *state.touched])
        touched = reversed(state.touched) if recent_first else state.touched
        skills = self.visible([*self.start_skills(), *self._worked_with(touched)])
        if self.names.overrides():
            self.names.end_overrides(set(map(key_of, skills)))
        return skills

    def by_importance(self, entries: Iterable[Entry]) -> list[Entry]:
        """The entries, the most important first: those for where the agent started, then for where it works."""
        first = dict.fromkeys([*self._near(), *self._worked_with(reversed(self.state.touched))])
        ranks = {skill: rank for rank, skill in enumerate(first)}
        return sorted(entries, key=lambda entry: ranks.get(entry.skill, len(ranks)))

    def reminder(self, by_path: bool) -> str:
        """The sentence that names the skills that were loaded before a compaction, and may be loaded again."""
        from ..text.drafts import reminder_of_loaded

        self.view.check(scope for scope, _ in self.state.loaded if scope)
        there = filter(None, map(self.view.at, self.state.loaded))
        allowed = (s for s in there if self.access.is_trusted(s) and self.access.permission(s) != "deny")
        return reminder_of_loaded(self.entry(skill, self.names.for_load(skill), by_path) for skill in allowed)

    def begin(self) -> None:
        """Starts the conversation, or starts it again after a compaction."""
        state = self.state
        state.start_again()
        state.touched = dict.fromkeys(list(state.touched)[-_SCOPES_KEPT_BY_A_COMPACTION:])
        if self.settings.has_catalog:
            state.scope_table = None
            self._build(recent_first=True)
            log(self._beginning)

    def _build(self, recent_first: bool) -> None:
        """Chooses the catalog's rows from the disk as it is now."""
        state = self.state
        skills = self.current(recent_first)
        state.reminder = state.reminder if state.is_opened else self.reminder(by_path=False)
        listed, note = self._fitted(skills)
        if self.settings.stable_prompt:
            state.rows, state.note = {key_of(entry.skill): entry.description for entry in listed}, note
        # The start is no news, even where the budget cut it. But a touch may still have a description or a body to add.
        described = {entry.skill for entry in listed if entry.description and self.settings.mode != "inject"}
        start = set(self.start_skills())
        self.close_start(skill for skill in skills if skill in start and (not skill.is_gated or skill in described))

    def close_start(self, covered: Iterable[Skill]) -> None:
        """Records that the model has had the start, which told it of the `covered` skills."""
        for skill in [*covered, *self._of_host().values()]:
            self.state.tell(skill)
        self.state.is_opened, self.state.policy = True, self.policy()
        self.state.start_checksum = self.start_checksum()

    def start_checksum(self) -> int:
        """A number that changes with the root's or the global skills, and with `policy`."""
        # JSON in JavaScript keeps only 53 bits.
        return self.view.index._start_checksum() >> 11 ^ self.policy()

    def _beginning(self) -> Iterator[str]:
        index = self.view.index
        yield f"catalog starts in {index.location}"
        yield from (f"listed {entry.skill.id} as {entry.name}" for entry in self.catalog()[0])
        yield from (f"pinned {scope} has no skills" for scope in self._pinned if not index.skills_in(scope))
        gated = (skill for skill in index if skill.is_gated and key_of(skill) not in self.state.rows)
        yield from (f"hidden {s.id}: until a file in {', '.join(s.paths) or s.scope} is touched" for s in gated)

    def catalog(self) -> tuple[list[Entry], str]:
        """Checks the catalog against the disk, trust and permissions. Returns its entries and the text after them."""
        state = self.state
        if not self.settings.stable_prompt or not self.settings.has_catalog:
            state.note = None
            return self._fitted(self.current())
        self.view.check(dict.fromkeys(scope for scope, _ in state.rows if scope))
        policy = self.policy()
        if state.note is None or (state.policy != policy and self._start_has_grown()):
            self._build(recent_first=False)
        state.policy = policy
        return self._fixed(), state.note or ""

    def _start_has_grown(self) -> bool:
        """Whether new trust or permissions let in skills that the catalog was made without."""
        self.view.check([])
        return not all(map(self.state.knows, [*self.visible(self.view.everywhere()), *self._of_host().values()]))

    def _fitted(self, skills: list[Skill]) -> tuple[list[Entry], str]:
        """Fits skills into the budget, and records them as the catalog's rows. Returns those, and the text after them.

        Skills that are listed already keep their order, behind the root's and the global ones.
        """
        from ..text import catalog

        state = self.state
        places = {key: place for place, key in enumerate(state.rows)}
        overrides = {key for key in self.names.overrides() if key[1] not in self.settings.host_skills}

        def place(entry: Entry) -> tuple[bool, int]:
            key = key_of(entry.skill)
            return entry.skill.is_gated and key not in overrides, places.get(key, len(places))

        ours = {entry.name: entry for entry in self.entries(skills)}
        theirs = [self.entry(skill, skill.name, False) for skill in self._of_host().values() if skill.name not in ours]
        entries = sorted([*theirs, *ours.values()], key=place)
        order = {entry.skill: at for at, entry in enumerate(entries)}
        listed, note = catalog.fit(
            self.by_importance(entries), self.settings.budget, self.how_to_search, state.reminder
        )
        listed.sort(key=lambda entry: order[entry.skill])
        for entry in listed:
            if entry.name in ours:
                self.names.bind(entry.skill, entry.name)
        state.rows = dict.fromkeys((key_of(entry.skill) for entry in listed), "")
        return listed, note

    def _fixed(self) -> list[Entry]:
        """The fixed catalog's entries. A skill that is gone or no longer allowed is dropped, and not replaced."""
        state = self.state
        skills = {key_of(skill): skill for skill in self.visible(filter(None, map(self.view.at, state.rows)))}
        skills |= self._of_host()
        if dropped := state.rows.keys() - skills.keys():
            state.rows = {key: text for key, text in state.rows.items() if key in skills}
            # It is news again if it comes back, unless the history still describes it.
            state.marks.forget(key for key in dropped if not state.marks.has(key, DESCRIBED))
        return [Entry(skills[key], self.names.shown(key) or key[1], text) for key, text in state.rows.items()]

    def omitted(self) -> list[Skill]:
        """Those that the catalog would list but for its budget."""
        listed = {entry.skill for entry in self.catalog()[0]}
        skills = self.current()
        if self.state.note is not None:
            start = set(self.start_skills())
            skills = [
                skill for skill in skills if skill in start and not self.state.marks.has(key_of(skill), DESCRIBED)
            ]
            # One that is new since the catalog was fixed was not cut: it waits to be announced.
            skills = [skill for skill in skills if skill.is_gated or self.state.knows(skill)]
        return [skill for skill in self.names.propose(skills) if skill not in listed]

    def hidden(self) -> list[Skill]:
        """Walks the tree for the skills that a touch would reveal."""
        gated = [skill for skill in self.view.walk() if skill.is_gated] if self.settings.mode != "off" else []
        shown = set(self.current() if gated else ())
        return self.visible(skill for skill in gated if skill not in shown)
