"""One conversation's skills: gated until touched, announced once, loaded by name."""

from __future__ import annotations

import errno
import os
from _thread import RLock

from .. import _core
from ..base.log import log
from ..base.paths import is_nameable, is_within
from ..discovery.view import View, depth
from ..errors import SkillError
from ..policy.access import Access
from ..policy.permissions import checked_layers
from ..settings import options as checks
from ..text import catalog
from ..text.announcement import Announcement, Draft
from ..text.catalog import Entry
from .conversation import Conversation
from .listing import Listing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any, Literal, Unpack

    from .._core import Index, Skill
    from ..policy.permissions import Rules
    from ..settings.options import DiscoverOptions, StrPath
    from .lookup import Lookup

_STATE_VERSION = 1
_CHECKS = checks.SESSION | {
    "permissions": checked_layers,
    "host_skills": checks.texts,
    "has_catalog": checks.flag,
    "live": checks.flag,
}


class Session:
    """What one conversation has seen of a tree's skills. Safe to use from several threads.

    Given a path, it takes `discover`'s options too, and reads only the directories that it needs. It reads no
    configuration file: pass it `**read_config(root)` for that.
    """

    def __init__(
        self,
        source: Index | StrPath = ".",
        *,
        mode: Literal["announce", "inject", "off"] = "announce",
        gate: bool = True,
        stable_prompt: bool = False,
        directory: StrPath | None = None,
        pinned: Iterable[StrPath] = (),
        budget: int = checks.DEFAULT_BUDGET,
        on_conflict: Literal["qualify", "skip", "override"] = "qualify",
        permissions: Rules | Sequence[Rules] = (),
        ask: Callable[[Skill], bool] | None = None,
        trusted: bool | Callable[[str], bool] = True,
        host_skills: Iterable[str] = (),
        has_catalog: bool = True,
        live: bool = True,
        _conversation: Conversation | None = None,
        **discovery: Unpack[DiscoverOptions],
    ) -> None:
        arguments = locals()
        self._options = checks.checked({name: arguments[name] for name in _CHECKS}, _CHECKS)
        checks.checked(discovery, _CHECKS | checks.DISCOVERY)
        if not isinstance(source, _core.Index):
            source = _core.unwalked(source, checks.for_core(discovery))
        elif discovery:
            raise TypeError(f"{', '.join(discovery)} cannot change an index; pass it to discover()")
        self._directory = os.path.abspath(os.path.join(source.location, directory or "."))
        if directory is not None and _conversation is None and not os.path.isdir(self._directory):
            raise NotADirectoryError(errno.ENOTDIR, "directory must be an existing directory", self._directory)
        # Kept relative, so that a saved session can move with its root.
        is_inside = is_within(self._directory, source.location)
        self._options["directory"] = os.path.relpath(self._directory, source.location) if is_inside else self._directory
        # A function cannot be saved, so a session restored without it trusts nothing.
        self._options["trusted"] = trusted is True
        self._ask = ask
        self._lock = RLock()
        self._access = Access(trusted, self._options["permissions"])
        self._view = View(source, live, None if trusted is True else self._access.is_trusted)
        if not live:
            self._view.walk()
        self._conversation = _conversation or Conversation()
        self._listing = Listing(self._view, self._access, self._conversation, self._options)
        if _conversation is None:
            self._listing.begin()
        else:
            self._listing.resume()

    @property
    def index(self) -> Index:
        """The tree as this session last read it."""
        return self._view.index

    def catalog(self) -> str:
        """The `<available_skills>` block, or `""` when there is nothing to list."""
        return catalog.render(*self._fit(), self._options["budget"])

    def listed(self) -> dict[str, Skill]:
        """The catalog's skills, in order, by the names that it shows."""
        return {entry.name: entry.skill for entry in self._fit()[0]}

    def omitted(self) -> list[Skill]:
        """The revealed skills that the budget keeps out of the catalog. They still load."""
        return [entry.skill for entry in self._fit()[1]]

    def _fit(self) -> tuple[list[Entry], list[Entry]]:
        with self._lock:
            listed, omitted = self._listing.fitted(self._listing.entries())
        if omitted:
            log(lambda: (f"omitted {entry.skill.id}: the catalog's budget is full" for entry in omitted))
        return listed, omitted

    def touch(
        self, *paths: StrPath, max_bytes: int | None = None, known: Callable[[Skill], bool] | None = None
    ) -> Announcement | None:
        """Reveal the skills that cover `paths`, and announce those that are new. `None` if there are none.

        `max_bytes` bounds the announcement's whole text. Skills for which `known` is true are not announced,
        because the host does that itself.
        """
        absolute = (os.path.join(self._directory, os.fsdecode(path)) for path in paths)
        located = map(self._view.index.locate, filter(is_nameable, absolute))
        places = [place for place in dict.fromkeys(located) if place is not None]
        if not places or self._options["mode"] == "off":
            return None
        with self._lock:
            # With no catalog, start skills that did not fit in the opening come with a later touch.
            owes_opening = not self._options["has_catalog"]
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
        max_bytes = checks.optional_count("max_bytes", max_bytes)
        fresh = list({skill.id: skill for skill in skills if not self._conversation.knows(skill)}.values())
        entries = []
        for entry in self._listing.reveal(fresh) if fresh else ():
            if known and known(entry.skill):
                self._conversation.tell(entry.skill)
            else:
                entries.append(entry)
        if not entries:
            return None
        draft = Draft(entries, self._options["budget"], max_bytes, by_path=not self._options["has_catalog"])
        news = draft.finish(self._content_to_inject if self._options["mode"] == "inject" else None)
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
            return skill_content(entry.skill, entry.name)
        except (SkillError, OSError):
            # It is announced instead, and loading it says what is wrong.
            return None

    def load(
        self, name: str, *, by: Literal["model", "user"] = "model", ask: Callable[[Skill], bool] | None = None
    ) -> str:
        """The `<skill_content>` block for a shown name, an id, or `.:name` for the root's.

        Raises `SkillNotFoundError`, or `SkillPermissionError` if it may not be loaded. `ask` stands in for the
        session's own callback.
        """
        from ..text.content import skill_content

        skill = self.find(name, by=by)
        if by == "model":
            # Outside the lock: the user may take a while.
            self._access.require_for_model(skill, ask or self._ask)
        else:
            self._access.require_for_user(skill)
        with self._lock:
            shown = self._listing.name_for_load(skill) if by == "model" else name
        log(lambda: [f"loaded {skill.id} for the {by}"])
        return skill_content(skill, shown)

    def find(self, name: str, *, by: Literal["model", "user"] = "model") -> Skill:
        """The skill that `load` would take `name` to mean, whether or not the model may load it."""
        checks.one_of("model", "user")("by", by)
        if not isinstance(name, str):
            raise TypeError(f"a skill's name is a string, not {name!r}")
        with self._lock:
            return self._lookup().find(name, by)

    def permission(self, skill: Skill, *, by: Literal["model", "user"] = "model") -> str:
        """`"allow"`, `"ask"` or `"deny"`. For the model, a manual-only or untrusted skill is denied too."""
        return "deny" if by == "model" and self._access.why_hidden(skill) else self._access.permission(skill)

    def completions(self, prefix: str = "") -> dict[str, Skill]:
        """The skills that a user can invoke, by what to type. `prefix` may start with `/` or `@`."""
        with self._lock:
            return self._lookup().completions(prefix)

    def expand(self, message: str) -> str:
        """A user's message, followed by the content of each skill that it invokes as `/name` or `@name`."""
        from ..text.content import skill_content

        return "\n\n".join([message, *(skill_content(skill, name) for skill, name in self.invoked(message).items())])

    def invoked(self, message: str, *, walk: bool = True) -> dict[Skill, str]:
        """The skills that a user's message invokes, with the names typed.

        Without `walk`, a bare name is looked for only in the scopes that this session has read.
        """
        from ..toolcalls.mentions import mentioned_names

        with self._lock:
            return self._lookup().mentioned(mentioned_names(message, self._directory), walk)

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
                skills = () if self._options["mode"] == "off" else self._view.walk()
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

    def state(self) -> dict[str, Any]:
        """Plain JSON data for `restore`."""
        with self._lock:
            options = {name: list(value) if isinstance(value, list) else value for name, value in self._options.items()}
            options["permissions"] = [dict(rules) for rules in options["permissions"] if not callable(rules)]
            return {
                "version": _STATE_VERSION,
                "root": self.index.location,
                "discovery": checks.from_core(self.index._options()),
                "options": options,
                "conversation": self._conversation.to_json(),
            }

    @classmethod
    def restore(cls, state: dict[str, Any], source: Index | StrPath | None = None, **options: Any) -> Session:
        """The session that `state()` saved. `source` and `options` replace what was saved; callbacks never are."""
        try:
            if state["version"] != _STATE_VERSION:
                raise ValueError(f"it has version {state['version']!r}, and this release reads {_STATE_VERSION}")
            conversation = Conversation.from_json(state["conversation"])
            saved = {**({} if isinstance(source, _core.Index) else state["discovery"]), **state["options"]}
            source = os.fspath(state["root"]) if source is None else source
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"not a state that Session.state() gave: {error}") from None
        return cls(source, **saved | options, _conversation=conversation)

    def __repr__(self) -> str:
        return f"<Session in {self.index.location!r}>"
