"""One conversation's skills: gated until touched, announced once, loaded by name."""

from __future__ import annotations

import errno
import os
from _thread import RLock
from collections.abc import Callable, Iterable, Mapping

from .. import _core
from .._core import Index, Skill
from ..base.log import log
from ..base.mount import NO_MOUNT, Mount
from ..base.paths import is_nameable
from ..discovery.view import View, depth
from ..errors import SkillError
from ..policy.access import Access
from ..settings import checks, hints
from ..settings.options import DISCOVERY, PROGRAM, SESSION, Settings
from ..text import catalog
from ..text.announcement import Announcement, Draft
from ..text.catalog import Entry
from .conversation import Conversation
from .listing import Listing
from .saving import read_conversation, read_state, saved_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .lookup import Lookup


class Session:
    """What one conversation has seen of a tree's skills. Safe to use from several threads.

    `source` is the root or an `Index`, and `help(ns.SessionOptions)` lists the options. Given a root, a session reads
    only the directories that it needs. It reads no configuration file: pass it `**read_config(root)` for that.
    """

    def __init__(self, source: Index | hints.StrPath = ".", **options: hints.Unpack[hints.SessionOptions]) -> None:
        self._open(source, settings_for(source, options), None, may_walk=True)

    def _open(
        self, source: Index | hints.StrPath, settings: Settings, conversation: Conversation | None, may_walk: bool
    ) -> None:
        index = source if isinstance(source, Index) else _core.unwalked(source, settings.for_core())
        self.settings = settings
        self.mount = NO_MOUNT
        self.directory = os.path.abspath(os.path.join(index.location, settings.directory or "."))
        if settings.directory is not None and conversation is None and not os.path.isdir(self.directory):
            raise NotADirectoryError(errno.ENOTDIR, "directory must be an existing directory", self.directory)
        self._lock = RLock()
        self._access = Access(settings)
        is_trusted = None if settings.trusted is True else self._access.is_trusted
        self._view = View(index, settings.live, is_trusted, may_walk and settings.trusted is not False)
        if not settings.live:
            self._view.walk()
        self._conversation = conversation or Conversation()
        self._listing = Listing(self._view, self._access, self._conversation, settings)
        if conversation is None:
            self._listing.begin()
        else:
            self._listing.resume()

    @property
    def index(self) -> Index:
        """The tree as this session last read it."""
        return self._view.index

    def catalog(self) -> str:
        """The `<available_skills>` block, or `""` when there is nothing to list."""
        return catalog.render(*self._fit(), self.settings.budget)

    def listed(self) -> dict[str, Skill]:
        """The catalog's skills, in order, by the names that it shows."""
        return {entry.name: entry.skill for entry in self._fit()[0]}

    def omitted(self) -> list[Skill]:
        """The revealed skills that the budget keeps out of the catalog. They still load."""
        return [entry.skill for entry in self._fit()[1]]

    def _fit(self) -> tuple[list[Entry], list[Entry]]:
        with self._lock:
            listed, omitted = self._listing.fitted(self._listing.entries())
        for entry in listed:
            entry.file = self.shown_path(entry.file)
        if omitted:
            log(lambda: (f"omitted {entry.skill.id}: the catalog's budget is full" for entry in omitted))
        return listed, omitted

    def touch(
        self, *paths: hints.StrPath, max_bytes: int | None = None, known: Callable[[Skill], bool] | None = None
    ) -> Announcement | None:
        """Reveal the skills that cover `paths`, and announce those that are new. `None` if there are none.

        `max_bytes` bounds the announcement's whole text. Skills for which `known` is true are not announced,
        because the host does that itself.
        """
        absolute = (os.path.join(self.directory, os.fsdecode(path)) for path in paths)
        located = map(self._view.index.locate, filter(is_nameable, absolute))
        places = [place for place in dict.fromkeys(located) if place is not None]
        if not places or self.settings.mode == "off":
            return None
        with self._lock:
            # With no catalog, start skills that did not fit in the opening come with a later touch.
            owes_opening = not self.settings.has_catalog
            self._view.check(places + self._listing.start_scopes() if owes_opening else places)
            skills = []
            for place in places:
                covering = self._view.covering(place)
                if covering and covering[0].is_nested:
                    self._conversation.touch(covering[0].scope or ".")
                skills += covering
            skills = sorted(skills + self._view.everywhere(), key=depth, reverse=True)
            skills += self._listing.start_skills() if owes_opening else ()
            return self._announce(skills, max_bytes, known, f"{', '.join(places[:5])} was touched")

    def opening(
        self, *, max_bytes: int | None = None, known: Callable[[Skill], bool] | None = None
    ) -> Announcement | None:
        """With `has_catalog=False`, announce what a catalog would list from the start."""
        with self._lock:
            self._view.check(self._listing.start_scopes())
            return self._announce(self._listing.start_skills(), max_bytes, known, "it applies from the start")

    def _announce(
        self, skills: list[Skill], max_bytes: int | None, known: Callable[[Skill], bool] | None, why: str
    ) -> Announcement | None:
        max_bytes = checks.optional(checks.count)("max_bytes", max_bytes)
        fresh = list({skill.id: skill for skill in skills if not self._conversation.knows(skill)}.values())
        entries = []
        for entry in self._listing.reveal(fresh) if fresh else ():
            if known and known(entry.skill):
                self._conversation.tell(entry.skill)
            else:
                entry.file = self.shown_path(entry.file)
                entries.append(entry)
        if not entries:
            return None
        draft = Draft(entries, self.settings.budget, max_bytes, by_path=not self.settings.has_catalog)
        news = draft.finish(self._content_to_inject if self.settings.mode == "inject" else None)
        for skill in news.skills if news else ():
            self._conversation.tell(skill)
        fate = {True: "announced", False: "not announced yet, for lack of room"}
        log(
            lambda: (f"revealed {e.skill.id} because {why}: {fate[self._conversation.knows(e.skill)]}" for e in entries)
        )
        return news

    def _content_to_inject(self, entry: Entry) -> str | None:
        from ..text.content import skill_content

        if not entry.skill.is_nested or self._access.permission(entry.skill) != "allow":
            return None
        try:
            return skill_content(entry.skill, entry.name, self.mount)
        except (SkillError, OSError):
            # It is announced instead, and loading it says what is wrong.
            return None

    def load(self, name: str, *, by: hints.By = "model", ask: Callable[[Skill], bool] | None = None) -> str:
        """The `<skill_content>` block for a shown name, an id, or `.:name` for the root's.

        Raises `SkillNotFoundError`, or `SkillPermissionError` if it may not be loaded. `ask` stands in for the
        session's own callback.
        """
        skill = self.find(name, by=by)
        if by == "model":
            # Outside the lock: the user may take a while.
            self._access.require_for_model(skill, ask or self.settings.ask)
        else:
            self._access.require_for_user(skill)
        return self.content(skill, self.note_load(skill) if by == "model" else name, by=by)

    def content(self, skill: Skill, name: str, *, by: hints.By = "model") -> str:
        """The `<skill_content>` block of a skill whose load has been allowed. It checks nothing."""
        from ..text.content import skill_content

        text = skill_content(skill, name, self.mount)
        log(lambda: [f"loaded {skill.id} for the {by}"])
        return text

    def note_load(self, skill: Skill) -> str:
        """Remember that the model has loaded a skill in another way. Returns the name that it has from now on."""
        with self._lock:
            return self._listing.name_for_load(skill)

    def has_shown(self, name: str) -> bool:
        """Whether the model has been shown one of our skills under this name."""
        return name in self._conversation.names

    def use_mount(self, path: hints.StrPath) -> None:
        """Show the model each path as if the root were at `path`."""
        self.mount = Mount(self.index.location, os.fspath(path))

    def shown_path(self, path: str) -> str:
        """A path on disk as the model knows it."""
        return self.mount.shown(path)

    def scopes(self, paths: Iterable[str] | None = None) -> list[str]:
        """The scopes that the agent started in or has touched; with `paths`, those that cover these."""
        if paths is None:
            return [self._listing.directory, *self._conversation.touched]
        places = filter(None, map(self.index.locate, paths))
        return [skill.scope for place in places for skill in self._view.covering(place)[:1] if skill.scope]

    def find(self, name: str, *, by: hints.By = "model") -> Skill:
        """The skill that `load` would take `name` to mean, whether or not the model may load it."""
        checks.OneOf("model", "user")("by", by)
        if not isinstance(name, str):
            raise TypeError(f"a skill's name is a string, not {name!r}")
        with self._lock:
            return self._lookup().find(name, by)

    def permission(self, skill: Skill, *, by: hints.By = "model") -> str:
        """`"allow"`, `"ask"` or `"deny"`. For the model, a manual-only or untrusted skill is denied too."""
        checks.OneOf("model", "user")("by", by)
        return "deny" if by == "model" and self._access.why_hidden(skill) else self._access.permission(skill)

    def completions(self, prefix: str = "") -> dict[str, Skill]:
        """The skills that a user can invoke, by what to type. `prefix` may start with `/` or `@`."""
        with self._lock:
            return self._lookup().completions(prefix)

    def expand(self, message: str) -> str:
        """A user's message, followed by the content of each skill that it invokes as `/name` or `@name`."""
        contents = (self.content(skill, name, by="user") for skill, name in self.invoked(message).items())
        return "\n\n".join([message, *contents])

    def invoked(self, message: str, *, walk: bool = True) -> dict[Skill, str]:
        """The skills that a user's message invokes, with the names typed.

        Without `walk`, a bare name is looked for only in the scopes that this session has read.
        """
        from ..toolcalls.mentions import mentioned_names

        with self._lock:
            return self._lookup().mentioned(list(mentioned_names(message, self.directory)), walk)

    def _lookup(self) -> Lookup:
        from .lookup import Lookup

        return Lookup(self._view, self._access, self._conversation, self._listing)

    def scope_table(self) -> str:
        """For a skill tool's description: the directories that hold hidden skills, and how many. Walks the tree once.

        It changes only at `compacted()`, because a changed tool description empties the provider's prompt cache.
        """
        from ..text.scope_table import scope_table

        with self._lock:
            if self._conversation.scope_table is None:
                skills = () if self.settings.mode == "off" else self._view.walk()
                listed, omitted = self._listing.fitted(self._listing.entries())
                shown = {entry.skill.id for entry in listed + omitted}
                hidden = self._listing.visible(skill for skill in skills if skill.is_nested and skill.id not in shown)
                self._conversation.scope_table = scope_table(skill.scope or "." for skill in hidden)
            return self._conversation.scope_table

    def compacted(self, *, keep_touched: bool = True) -> None:
        """The history was summarised: rebuild the catalog, and announce again on the next touch.

        Without `keep_touched`, the catalog goes back to the start. Names keep their meanings either way.
        """
        with self._lock:
            if not keep_touched:
                self._conversation.touched.clear()
            self._listing.begin()

    def state(self) -> dict[str, hints.Any]:
        """Plain JSON data for `restore`."""
        with self._lock:
            return saved_state(self.index, self.settings, self._conversation)

    @classmethod
    def restore(
        cls,
        state: dict[str, hints.Any],
        source: Index | hints.StrPath | None = None,
        **options: hints.Unpack[hints.SessionOptions],
    ) -> Session:
        """The session that `state()` saved. `source` and `options` replace what was saved.

        Functions are not saved. Until they are given again, one that decided trust or permissions refuses everything.
        """
        root, saved, conversation = read_state(state)
        source = root if source is None else source
        session = cls.__new__(cls)
        session._open(source, saved.replace(**settings_for(source, options).given()), conversation, may_walk=True)
        return session

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _lock=RLock())

    def __repr__(self) -> str:
        return f"<Session in {self.index.location!r}>"


def settings_for(source: Index | hints.StrPath, options: Mapping[str, object]) -> Settings:
    """A caller's options, checked. An index has been read already, so it takes none for discovery."""
    settings = Settings(options, DISCOVERY | SESSION | PROGRAM)
    if isinstance(source, Index) and (misplaced := settings.given(DISCOVERY)):
        raise TypeError(f"{', '.join(misplaced)} cannot change an index; pass it to discover()")
    return settings


def open_session(
    source: Index | hints.StrPath, settings: Settings, state: dict[str, hints.Any] | None = None, may_walk: bool = True
) -> Session:
    """For a host, whose own settings always hold: of `state`, only the conversation is used."""
    session = Session.__new__(Session)
    session._open(source, settings, None if state is None else read_conversation(state), may_walk)
    return session
