"""One conversation's skills: gated until touched, announced once, loaded by name."""

from __future__ import annotations

import errno
import os
import time
from _thread import RLock
from collections.abc import Iterable, Mapping

from .. import _core
from .._core import Index, Skill
from ..base.log import log
from ..base.mount import Mount
from ..base.paths import is_nameable
from ..discovery.view import View, warn_of_skill_dirs
from ..errors import SkillPermissionError
from ..policy.access import Access
from ..settings import checks, hints
from ..settings.options import DISCOVERY, PROGRAM, SESSION, Settings
from ..text.announcement import Announcement
from .listing import Listing
from .saving import read_conversation, read_state, saved_conversation, saved_state
from .state import SessionState, key_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .announcing import Announcer
    from .lookup import Lookup

_LOG_LINES = {"loaded": "loaded {id} {cause}", "refused": "refused {id}: {cause}"}
_MOST_RESULTS = 50
_NO_BUDGET = 2**40
_SECONDS_FOR_A_SUGGESTION = 0.9


class _Replay:
    """A `with` block for going over a history again. Its events were reported the first time, so none is now."""

    depth = 0

    def __enter__(self) -> None:
        self.depth += 1

    def __exit__(self, *exception: object) -> None:
        self.depth -= 1


class Session:
    """What one conversation has seen of a tree's skills. Safe to use from several threads.

    `source` is the root or an `Index`, and `help(ns.SessionOptions)` lists the options. Given a root, a session reads
    only the directories that it needs. It reads no configuration file: pass it `**read_config(root)` for that.
    """

    def __init__(self, source: Index | hints.StrPath = ".", **options: hints.Unpack[hints.SessionOptions]) -> None:
        self._open(source, settings_for(source, options), None, may_walk=True)
        warn_of_skill_dirs(self.index)

    def _open(
        self,
        source: Index | hints.StrPath,
        settings: Settings,
        state: SessionState | None,
        may_walk: bool,
        keeps_bodies: bool = True,
    ) -> None:
        index = source if isinstance(source, Index) else _core.unwalked(source, settings.for_core())
        if settings.mode == "all":
            settings = settings.replace(gate=False, budget=_NO_BUDGET, suggest=False)
        self.settings = settings
        self.directory = os.path.abspath(os.path.join(index.location, settings.directory or "."))
        if settings.directory is not None and state is None and index.on_disk and not os.path.isdir(self.directory):
            raise NotADirectoryError(errno.ENOTDIR, "directory must be an existing directory", self.directory)
        self._lock = RLock()
        # `replay`, `view` and `listing` are for this package's adapters and reports, and no part of the public API.
        self.replay = _Replay()
        self._access = Access(settings)
        is_trusted = None if settings.trusted is True else self._access.is_trusted
        self.view = View(index, settings.live, is_trusted, may_walk and settings.trusted is not False)
        if keeps_bodies and not settings.live:
            self.view.fix()
        self._state = state or SessionState()
        self.listing = Listing(self.view, self._access, self._state, settings)
        if state is None:
            self.listing.begin()
        elif settings.has_catalog and settings.stable_prompt and state.note is None:
            # It was saved with a growing catalog, which is fixed as it is now.
            self.listing.catalog()

    @property
    def index(self) -> Index:
        """The tree as this session last read it."""
        return self.view.index

    def catalog(self) -> str:
        """The `<available_skills>` block, or `""` when there is nothing to list."""
        from ..text.catalog import render

        with self._lock:
            return render(*self.listing.catalog())

    def listed(self) -> dict[str, Skill]:
        """The catalog's skills, in order, by the names that it shows. Past the budget, some have only their name."""
        with self._lock:
            return {entry.name: entry.skill for entry in self.listing.catalog()[0]}

    def omitted(self) -> list[Skill]:
        """The skills that the budget keeps out of the catalog. They are still found by a search, and load."""
        with self._lock:
            return self.listing.omitted()

    def scope_table(self) -> str:
        """The directories that hold hidden skills, and how many. It walks the tree once.

        It changes only at `compacted()`, because a changed prompt empties the provider's cache.
        """
        with self._lock:
            return self._announcer().scope_table()

    def touch(
        self,
        *paths: hints.StrPath,
        max_bytes: int | None = None,
        known: hints.Known | None = None,
        surveyed: Iterable[hints.StrPath] = (),
        written: bool = False,
    ) -> Announcement | None:
        """Reveal the skills that cover `paths`, and announce those that are new. `None` if there are none.

        `max_bytes` bounds the announcement's whole text. Skills for which `known` is true are not announced, because
        the host does that itself. Paths in `surveyed` count too, unless they lie in many scopes: then the text only
        says where skills are. After a file was `written`, the text asks the model to check it against the skills.
        """
        max_bytes = checks.optional(checks.count)("max_bytes", max_bytes)
        revealed, others = self._places(paths), self._places(surveyed)
        if self.settings.mode == "off" or (not revealed and not others and self._state.is_opened):
            return None
        with self._lock:
            return self._announcer().touch(revealed, others, written, max_bytes, known)

    def _places(self, paths: Iterable[hints.StrPath]) -> list[str]:
        """Those of `paths` that are below the root, relative to it."""
        absolute = (os.path.join(self.directory, os.fsdecode(path)) for path in paths)
        return list(filter(None, dict.fromkeys(map(self.index.locate, filter(is_nameable, absolute)))))

    def opening(
        self, *, max_bytes: int | None = None, known: hints.Known | None = None, scope_table: bool = False
    ) -> Announcement | None:
        """With `has_catalog=False`, announce what a catalog would list. It is one message, with no rest to follow.

        With `scope_table` it ends with that, for which it walks the tree.
        """
        max_bytes = checks.optional(checks.count)("max_bytes", max_bytes)
        with self._lock:
            return self._announcer().opening(max_bytes, known, may_walk=scope_table)

    def search(self, query: str, limit: int = 5) -> Announcement | None:
        """The skills that fit `query` best, of those that the model may load. It then can, by the names shown."""
        with self._lock:
            matches = self.matches(query, min(checks.count("limit", limit), _MOST_RESULTS))
            return self._announcer().found([match.skill for match in matches], "search", None, None)

    def matches(self, query: str, limit: int) -> list[_core.Match]:
        """What `search` would find, with the scores. Nothing is announced."""
        with self._lock:
            self.view.read_all()
            return self.index._search(query, limit, self._is_visible, None) if self.index.walked else []

    def suggest(
        self, message: str, *, max_bytes: int | None = None, known: hints.Known | None = None
    ) -> Announcement | None:
        """One to three skills for a user's message, only if their match stands out, and each once a conversation."""
        if not self.settings.suggest or self.settings.mode == "off" or not message.strip():
            return None
        deadline = time.monotonic() + _SECONDS_FOR_A_SUGGESTION
        with self._lock:
            self.view.read_all_unless_recent()
            patience = max(0.05, deadline - time.monotonic())
            skills = self.index._suggest(message, self._is_visible, patience) if self.index.walked else []
            fresh = [skill for skill in skills if key_of(skill) not in self._state.suggested | self._state.loaded]
            return self._announcer().found(fresh, "suggestion", max_bytes, known) if fresh else None

    def page_of_rest(self, paths: Iterable[str], page: int) -> tuple[str, bool]:
        """A page of the descriptions that the budget cut, at `paths` or else at the start; and if more follow."""
        with self._lock:
            return self._announcer().page_of_rest(self._places(paths), page)

    def _is_visible(self, skill: Skill) -> bool:
        return self.listing.why_hidden(skill) is None

    def _announcer(self) -> Announcer:
        from .announcing import Announcer

        return Announcer(self.listing, self.report)

    def load(self, name: str, *, by: hints.By = "model", ask: hints.Ask | None = None, arguments: str = "") -> str:
        """The `<skill_content>` block for a shown name, an id, or `.:name` for the root's.

        Raises `SkillNotFoundError`, or `SkillPermissionError` if it may not be loaded. `ask` stands in for the
        session's own callback, and `arguments` fills in the skill's `$ARGUMENTS`.
        """
        skill = self.find(name, by=by)
        try:
            if by == "model":
                # Outside the lock: the user may take a while.
                self._access.require_for_model(skill, ask or self.settings.ask)
            else:
                self._access.require_for_user(skill)
        except SkillPermissionError as refusal:
            self.report("refused", skill, str(refusal))
            raise
        content = self.content(skill, self.note_load(skill) if by == "model" else name, arguments)
        self.report("loaded", skill, f"for the {by}")
        return content

    def content(self, skill: Skill, name: str, arguments: str = "") -> str:
        """A skill's `<skill_content>` block. It checks nothing, and records nothing."""
        from ..text.content import skill_content

        return skill_content(skill, name, self.mount, arguments)

    def note_load(self, skill: Skill) -> str:
        """Remember that the model has loaded a skill. Returns the name that it has from now on."""
        with self._lock:
            self._state.load(skill)
            return self.listing.names.for_load(skill)

    def report(self, kind: hints.EventKind, skill: Skill, cause: str) -> None:
        """Record something that happened to a skill: in the log, and for `on_event`."""
        if kind == "loaded":
            with self._lock:
                self._state.load(skill)
        if self.replay.depth:
            return
        line = _LOG_LINES.get(kind, "revealed {id} because {cause}: {kind}")
        log(lambda: [line.format(id=skill.id, cause=cause, kind=kind)])
        if self.settings.on_event:
            from ..settings.events import Event

            self.settings.on_event(Event(kind, skill, cause))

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
        parts = [message]
        for skill, (name, arguments) in self.invocations(message).items():
            parts.append(self.content(skill, name, arguments))
            self.report("loaded", skill, "for the user")
        return "\n\n".join(parts)

    def invoked(self, message: str, *, walk: bool = True) -> dict[Skill, str]:
        """The skills that a user's message invokes, with the names typed.

        Without `walk`, a bare name is looked for only in the scopes that this session has read.
        """
        return {skill: name for skill, (name, _) in self.invocations(message, walk=walk).items()}

    def invocations(self, message: str, *, walk: bool = True) -> dict[Skill, tuple[str, str]]:
        """As `invoked`, with each name and the arguments that follow it."""
        from ..toolcalls.mentions import mentioned_names

        arguments = mentioned_names(message, self.directory)
        with self._lock, self.view.one_reading:
            skills = self._lookup().mentioned(arguments, walk) if arguments else {}
        return {skill: (name, arguments[name]) for skill, name in skills.items()}

    def _lookup(self) -> Lookup:
        from .lookup import Lookup

        return Lookup(self.listing)

    def compacted(self, *, keep_touched: bool = True) -> None:
        """The history was summarised: rebuild the catalog, and announce again on the next touch.

        The new catalog has the scopes that were worked in last, and names the skills that were loaded. Without
        `keep_touched`, it goes back to the start. Names keep their meanings either way.
        """
        with self._lock:
            if not keep_touched:
                self._state.touched, self._state.woken, self._state.loaded = {}, {}, {}
            self.listing.begin()

    def has_shown(self, name: str) -> bool:
        """Whether the model has been shown one of our skills under this name."""
        return name in self.listing.names.meanings()

    def scopes(self) -> list[str]:
        """The scopes that the agent started in, has touched, or has been shown a skill of."""
        return [self.listing.directory, *filter(None, self._state.names)]

    @property
    def mount(self) -> Mount:
        """Translates between paths on this disk and the paths that the model uses."""
        return self.listing.mount

    def use_mount(self, path: hints.StrPath) -> None:
        """Show the model each path as if the root were at `path`."""
        self.listing.mount = Mount(self.index.location, os.fspath(path), self.index.on_disk)

    def shown_path(self, path: str) -> str:
        """A path on disk as the model knows it."""
        return self.mount.shown(path)

    def state(self) -> dict[str, hints.Any]:
        """Plain JSON data for `restore`."""
        with self._lock:
            return saved_state(self.index, self.settings, self._state)

    def conversation_state(self) -> dict[str, hints.Any]:
        """The part of `state()` that `open_session` reads, for a host that decides the root and the options itself."""
        with self._lock:
            return saved_conversation(self._state)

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
        if source is None and state.get("on_disk") is False:
            raise ValueError("this session had an index from files, which is not saved; pass it to restore()")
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
    source: Index | hints.StrPath,
    settings: Settings,
    state: dict[str, hints.Any] | None = None,
    may_walk: bool = True,
    keeps_bodies: bool = True,
) -> Session:
    """A session for a host, whose own settings always hold: of `state`, only the conversation is used.

    Without `keeps_bodies`, one that is not live stays on its index as it is, and reads a body only when it needs it.
    """
    session = Session.__new__(Session)
    session._open(source, settings, None if state is None else read_conversation(state), may_walk, keeps_bodies)
    return session
