"""What a conversation is told after its start: for a touch, a survey, a search or a suggestion."""

from __future__ import annotations

from .._core import Skill
from ..base.log import log
from ..base.printable import size
from ..discovery.view import depth
from ..errors import SkillError
from ..text.announcement import Announcement, joined, room_left
from ..text.entry import Entry
from .listing import Listing
from .state import DESCRIBED, IN_OPENING, POINTED_AT, key_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from ..settings.types import EventKind, Known
    from ..text.layout import Layout, Occasion

_MOST_SCOPES_WORKED_IN_AT_ONCE = 3
_ROOM_FOR_NAMES = 2_000  # bytes that one announcement may take however small the budget is
_LEAST_ROOM_FOR_THE_START = 500
_MOST_THAT_A_HOST_LISTS_WHOLE = 100


class Announcer:
    """Makes a conversation's announcements, and records in its state what the model has been told.

    Most touches have nothing to tell, so the code that writes text is imported only once there is something.
    """

    def __init__(self, listing: Listing, report: Callable[[EventKind, Skill, str], None]) -> None:
        self._listing = listing
        self._view, self._state, self._settings = listing.view, listing.state, listing.settings
        self._by_path = not listing.settings.has_catalog
        self._report = report

    def touch(
        self,
        revealed: list[str],
        surveyed: list[str],
        is_write: bool,
        max_bytes: int | None,
        known: Known | None,
    ) -> Announcement | None:
        """Announces the skills at `revealed`. Those at `surveyed` count too, unless they lie in many scopes."""
        self._view.check([*revealed, *surveyed])
        pointer = None
        if scopes := self._too_many_scopes(surveyed, revealed, known):
            pointer, surveyed = self._pointer(scopes, max_bytes), []
        places = [*surveyed, *revealed]
        start_has_changed = self._state.start_checksum != self._listing.start_checksum()
        parts = [pointer, self._deleted(places, start_has_changed, room_left(max_bytes, [pointer]))]
        room = room_left(max_bytes, parts)
        opens = self._listing.touch_opens and not self._state.is_opened
        if room is not None and opens:
            room //= 2
        cause = f"{', '.join([place for place in places if place != '.'][:5]) or '.'} was touched"
        parts.insert(0, self._of_scopes(self._reveal(places, known), "write" if is_write else "touch", room, cause))
        if opens or (start_has_changed and self._state.is_opened):
            parts.insert(1, self.opening(room_left(max_bytes, parts), known, may_walk=False))
        return joined(*parts)

    def _news_at(self, places: Iterable[str]) -> list[Skill]:
        """The visible skills at these places that the model has not been told of."""
        covering = dict.fromkeys(skill for place in places for skill in self._view.gated(place))
        return self._listing.visible(skill for skill in covering if not self._state.knows(skill))

    def _too_many_scopes(self, surveyed: list[str], revealed: list[str], known: Known | None) -> list[Skill]:
        """The hidden skills that a survey spans; none if the call is no survey."""
        if len(surveyed) <= _MOST_SCOPES_WORKED_IN_AT_ONCE:
            return []
        told = {skill for place in revealed for skill in self._view.gated(place)}
        hidden = [skill for skill in self._news_at(surveyed) if skill not in told and not (known and known(skill))]
        scopes = {skill.scope or "." for skill in hidden if skill.is_nested}
        above = {ancestor for scope in scopes for ancestor in _ancestors(scope) if ancestor != scope}
        return hidden if len(scopes - above) > _MOST_SCOPES_WORKED_IN_AT_ONCE else []

    def _pointer(self, hidden: list[Skill], max_bytes: int | None) -> Announcement | None:
        """Says where the skills of a survey are, unless an earlier pointer has named all their scopes."""
        from ..text.scope_table import survey_pointer

        keys, text = {(skill.scope or "", "") for skill in hidden}, survey_pointer(hidden)
        if all(self._state.marks.has(key, POINTED_AT) for key in keys) or not _fits(text, max_bytes):
            return None
        for key in sorted(keys):
            self._state.marks.add(key, POINTED_AT)
        log(lambda: [f"revealed nothing: the call was a survey of {len(keys)} scopes"])
        return Announcement(text)

    def _deleted(self, places: list[str], start_has_changed: bool, max_bytes: int | None) -> Announcement | None:
        """Of the scopes above `places`, the skills that the model was told of and that are gone since."""
        if max_bytes is not None and max_bytes < _ROOM_FOR_NAMES:
            return None
        state, index = self._state, self._view.index
        scopes = dict.fromkeys(scope for place in places for scope in _ancestors(place))
        gone = []
        for scope in [*scopes, ".", ""] if start_has_changed else scopes:
            if shown := state.names.get(scope):
                there = {skill.name for skill in index.skills_in(scope or None)}
                gone += [(scope, name) for name in shown if name not in there]
        # Of a skill that only the catalog told of, dropping it there is enough.
        only_listed = {key for key in gone if key in state.rows or (key[0] in ("", ".") and not self._by_path)}
        gone = state.marks.forget(key for key in gone if key not in only_listed or state.marks.has(key, DESCRIBED))
        if not gone:
            return None
        from ..text.drafts import of_deleted

        return of_deleted([self._listing.names.shown(key) or key[1] for key in gone])

    def _reveal(self, places: list[str], known: Known | None) -> list[Skill]:
        """Notes the touch, and gives the skills that are news, the deepest first."""
        for place in places:
            covering = self._view.gated(place)
            if covering and covering[0].is_nested:
                self._state.touch(covering[0].scope or ".")
            self._state.woken.update((key_of(skill), None) for skill in covering if skill.paths)
        news = sorted(self._news_at(places), key=lambda skill: -max(0, depth(skill)))
        return self._less_known(news, known)

    def _less_known(self, skills: list[Skill], known: Known | None) -> list[Skill]:
        """The skills that the host does not show by itself. The others are recorded as told, under their names."""
        hosts = dict.fromkeys(filter(known, skills)) if known else {}
        for skill, name in self._listing.names.propose(skill for skill in hosts if skill.is_nested).items():
            self._listing.names.bind(skill, name)
        for skill in hosts:
            self._state.tell(skill)
        return [skill for skill in skills if skill not in hosts]

    def _layout(self, occasion: Occasion) -> Layout:
        from ..text.layout import Layout

        return Layout(occasion, self._by_path)

    def _allowance(self) -> int:
        """The bytes that announcements have left for descriptions until the next compaction."""
        return max(0, self._settings.budget - self._state.spent)

    def _of_scopes(self, skills: list[Skill], occasion: Occasion, room: int | None, cause: str) -> Announcement | None:
        """Announces the skills that a touch revealed, with their bodies if the mode is `inject`."""
        if not skills or not (entries := self._listing.entries(skills, self._by_path)):
            return None
        from ..text import drafts

        # A touch after a compaction announces again, and need not repeat what the opening has just said.
        is_in_opening = (self._state.marks.has(key_of(entry.skill), IN_OPENING) for entry in entries)
        entries = [e.by_name_alone() if was else e for e, was in zip(entries, is_in_opening, strict=True)]
        if (news := self.draft(entries, occasion, room)) is None:
            return None
        self._state.spent += size(news.text)
        injected: list[Entry] = []
        if self._settings.mode == "inject":
            layout = self._layout(occasion)
            news, injected = drafts.with_bodies(news, layout, self._body_to_inject, self._settings.budget, room)
        for entry in news.entries:
            self._note_shown(entry, "injected" if entry in injected else "announced", cause)
        return news

    def draft(self, entries: list[Entry], occasion: Occasion, room: int | None) -> Announcement | None:
        """What would be said of these entries now. Nothing is recorded."""
        from ..text import drafts

        allowance = self._allowance()
        most = allowance + max(self._settings.budget, _ROOM_FOR_NAMES) if room is None else room
        return drafts.of_scopes(entries, self._layout(occasion), allowance, most)

    def _body_to_inject(self, entry: Entry) -> str | None:
        from ..text.content import skill_content

        if self._listing.access.permission(entry.skill) != "allow":
            return None
        try:
            return skill_content(entry.skill, entry.name, self._listing.mount)
        except (SkillError, OSError):
            # It is announced instead, and loading it says what is wrong.
            return None

    def _note_shown(self, entry: Entry, kind: EventKind, cause: str, is_told: bool = True) -> None:
        """Records that the model saw an entry. Unless `is_told`, a later touch still announces the skill."""
        self._listing.names.bind(entry.skill, entry.name)
        if is_told:
            self._state.tell(entry.skill)
        if entry.description:
            self._state.marks.add(key_of(entry.skill), DESCRIBED)
        self._report(kind, entry.skill, cause)

    def opening(self, max_bytes: int | None, known: Known | None, may_walk: bool) -> Announcement | None:
        """The start, in one message. Later, the root and global skills that have appeared or changed since."""
        listing, state = self._listing, self._state
        is_first = not state.is_opened
        if not is_first:
            self._view.check([])
        if not is_first and state.start_checksum == listing.start_checksum():
            return None
        if max_bytes is not None and max_bytes < _LEAST_ROOM_FOR_THE_START:
            return None
        from ..text import drafts

        table = (self.scope_table() if may_walk else state.scope_table or "") if is_first else ""
        skills = listing.current(recent_first=True) if is_first else listing.visible(self._view.everywhere())
        untold = [skill for skill in skills if not state.knows(skill)]
        skills = self._less_known(untold, known)
        # Hosts cut a long list of their own, so the model may have to search for skills that it seems to have.
        is_cut_by_host = len(untold) - len(skills) > _MOST_THAT_A_HOST_LISTS_WHOLE
        endings = self._endings(table, must_search=bool(table) or is_cut_by_host) if is_first else []
        entries = listing.by_importance(listing.entries(skills, self._by_path))
        room = self._settings.budget if is_first else max(self._settings.budget, _ROOM_FOR_NAMES)
        room = room if max_bytes is None else min(room, max_bytes)
        allowance = room if is_first else self._allowance()
        news = drafts.of_start(entries, self._layout("touch"), allowance, room, listing.how_to_search, endings, skills)
        if not is_first:
            state.spent += size(news.text)
        start = set(listing.start_skills())
        for entry in news.entries:
            # As with a catalog, a touch still announces a scope that is here by name alone or for a compaction's sake.
            is_told = entry.skill in start and bool(entry.description) and self._settings.mode != "inject"
            self._note_shown(entry, "announced", "it applies from the start", is_told)
            if entry.description and entry.skill.is_gated:
                state.marks.add(key_of(entry.skill), IN_OPENING)
        listing.close_start(skill for skill in skills if not skill.is_gated)
        return joined(news)

    def _endings(self, table: str, must_search: bool) -> list[str]:
        from ..text.escaping import without_tags

        search = without_tags(self._listing.how_to_search) if must_search else ""
        return [without_tags(self._listing.reminder(self._by_path)), "\n".join(filter(None, [table, search]))]

    def scope_table(self) -> str:
        from ..text.scope_table import scope_table

        if self._state.scope_table is None or not self._state.is_opened:
            self._state.scope_table = scope_table(self._listing.hidden())
        return self._state.scope_table

    def found(
        self, skills: Sequence[Skill], occasion: Occasion, max_bytes: int | None, known: Known | None
    ) -> Announcement | None:
        """Announces a search's results or a suggestion. The model asked for a search, so that spends no budget."""
        from ..text import drafts

        # A skill that has lost its name to an override is still found, under its id.
        names = self._listing.names.propose(skills)
        entries = [self._listing.entry(s, names.get(s, s.qualified_name), self._by_path) for s in skills]
        allowance = self._settings.budget
        if occasion == "suggestion":
            is_listed = (self._is_described(entry.skill) or (known and known(entry.skill)) for entry in entries)
            entries = [Entry(e.skill, e.name, "") if was else e for e, was in zip(entries, is_listed, strict=True)]
            allowance = self._allowance()
        room = max(self._settings.budget, _ROOM_FOR_NAMES) if max_bytes is None else max_bytes
        news = drafts.of_start(entries, self._layout(occasion), allowance, room)
        if not news.entries:
            return None
        if occasion == "suggestion":
            news.verb = "suggested"
            self._state.spent += size(news.text)
            for entry in news.entries:
                self._note_shown(entry, "suggested", "it fits the user's message", is_told=bool(entry.description))
                self._state.suggested[key_of(entry.skill)] = None
        else:
            news.verb = "found"
            for entry in news.entries:
                self._note_shown(entry, "announced", "a search found it", is_told=bool(entry.description))
        return news

    def page_of_rest(self, places: list[str], page: int) -> tuple[str, bool]:
        """A budget's worth of the descriptions that were cut, at `places` or else at the start; and if more follow."""
        from ..text.catalog import render
        from ..text.fitting import how_many_fit

        listing = self._listing
        covering = (skill for place in places for skill in self._view.gated(place))
        entries = listing.entries(listing.visible(dict.fromkeys(covering) if places else listing.start_skills()))
        rest = [entry for entry in entries if entry.description and not self._is_described(entry.skill)]
        shown: list[Entry] = []
        for _ in range(min(page, len(rest) + 1)):
            count = max(1, how_many_fit(map(Entry.size, rest), self._settings.budget))
            shown, rest = rest[:count], rest[count:]
        for entry in shown:
            self._note_shown(entry, "announced", "the model asked for more")
        return render(shown, ""), bool(rest)

    def _is_described(self, skill: Skill) -> bool:
        """Whether the model can see the skill's description, in the catalog or in the history."""
        state, key = self._state, key_of(skill)
        if state.note is None and self._settings.has_catalog:
            is_in_catalog = any(entry.skill == skill and entry.description for entry in self._listing.catalog()[0])
        else:
            is_in_catalog = bool(state.rows.get(key))
        return is_in_catalog or state.marks.has(key, DESCRIBED)


def _ancestors(place: str) -> Iterator[str]:
    """The place and the directories above it, short of the root."""
    while place not in ("", "."):
        yield place
        place = place.rpartition("/")[0]


def _fits(text: str, max_bytes: int | None) -> bool:
    return max_bytes is None or size(text) <= max_bytes
