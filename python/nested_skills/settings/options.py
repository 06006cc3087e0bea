"""Every option. To add one, define it here, and give its type for callers in `types.py`."""

from __future__ import annotations

from .. import _core
from . import checks
from .checks import OneOf, optional
from .definition import Options, option

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import Any

    from .._core import Skill
    from .events import Event
    from .types import Ask, Mode, OnConflict, Rules, SkillSwitch


class DiscoverySettings(Options):
    """How a tree is read. An index keeps those that it was made with."""

    containers: tuple[str, ...] = option(
        _core.DEFAULT_CONTAINERS, checks.texts, "the folders that hold skills, best first", flag="--container DIR"
    )
    skill_dirs: tuple[str, ...] = option(
        (), checks.texts, "plain folders of skills, such as 'plugins/*/skills'", flag="--skill-dir DIR", adds_up=True
    )
    superproject: bool = option(
        False, checks.flag, "in a submodule, include the superproject's skills", flag="--superproject"
    )
    max_depth: int | None = option(
        None, optional(checks.count), "the deepest scope, in levels below the root", flag="--max-depth N"
    )
    ignore: tuple[str, ...] = option(
        (), checks.texts, "names of directories to skip; '!build' takes one back", flag="--ignore NAME", adds_up=True
    )
    gitignore: bool = option(True, checks.flag, "obey git's ignore rules", flag="--gitignore")
    follow_symlinks: bool = option(True, checks.flag, "follow links", flag="--follow-symlinks")
    global_skills: bool = option(False, checks.flag, "include ~/.agents/skills", flag="--global-skills")
    skill_paths: Mapping[str, tuple[str, ...]] = option(
        {}, checks.globs_by_skill, "the files that a skill is for, by its name or id", key="paths"
    )
    strict: bool = option(False, checks.flag, "refuse skills that break the specification", flag="--strict")
    cache: bool = option(False, checks.flag, "keep the index in your cache folder, to check next time", flag="--cache")
    threads: int | None = option(
        None, optional(checks.count), "threads for the walk, if not one for each core", flag="--threads N"
    )

    def for_core(self) -> dict[str, Any]:
        """Every discovery option, as the core takes them."""
        options = {name: getattr(self, name) for name in DISCOVERY}
        options["strictness"] = "strict" if options.pop("strict") else "lenient"
        return options

    def check_with_core(self) -> None:
        """Raises `ValueError` for what only the core can judge, such as a container outside its scope."""
        _core.check_options(self.for_core())


class SessionSettings(Options):
    """What a conversation is shown, as far as a user can choose it."""

    mode: Mode = option(
        "announce",
        OneOf("announce", "inject", "off", "all"),
        "what a touch does; all lists every skill, with no budget",
        flag="--mode",
    )
    gate: bool = option(True, checks.flag, "hide nested skills until they are touched", flag="--gate")
    stable_prompt: bool = option(
        True, checks.flag, "keep the catalog fixed between compactions", flag="--stable-prompt"
    )
    pinned: tuple[str, ...] = option(
        (), checks.texts, "scopes that are listed from the start", flag="--pin SCOPE", adds_up=True
    )
    budget: int = option(
        51_200,
        checks.count,
        "the most bytes in a catalog, and in announced descriptions",
        flag="--budget BYTES",
    )
    on_conflict: OnConflict = option(
        "qualify",
        OneOf("qualify", "skip", "override"),
        "what becomes of a nested skill whose name the root has too",
        flag="--on-conflict",
    )
    permissions: tuple[Rules, ...] = option(
        (), checks.layers_of_rules, "allow, ask or deny, by a skill's name or id", adds_up=True
    )
    suggest: bool = option(True, checks.flag, "suggest skills that fit the user's message", flag="--suggest")
    edit_guard: bool = option(True, checks.flag, "require the user's consent before an agent changes a skill")


class ValidationSettings(Options):
    """What `validate` makes of the faults that it finds."""

    severities: Mapping[str, str] = option({}, checks.severities, "off, warning or error, by a diagnostic's code")


class IntegrationSettings(Options):
    """What only the agent integrations do, and a `Session` does not."""

    usage: bool = option(True, checks.flag, "count how often each skill is announced, suggested and loaded")


class ProgramSettings(Options):
    """What only the program that runs a conversation can choose. No file sets these."""

    directory: str | None = option(None, optional(checks.text), "where the agent started, if not at the root")
    ask: Ask | None = option(None, optional(checks.function), "returns True if the user agrees to load a skill")
    trusted: bool | Callable[[str], bool] = option(
        True, checks.flag_or_function, "False leaves only global skills; or a function of a skill's path"
    )
    host_skills: tuple[str, ...] = option((), checks.texts, "names that the host's own skills have taken")
    host_listed: Callable[[], Iterable[Skill]] | None = option(
        None, optional(checks.function), "gives those of the host's own skills that the catalog is to list"
    )
    host_switch: SkillSwitch | None = option(
        None, optional(checks.function), 'gives a skill None, or "off", "manual" or "name-only" and the setting\'s name'
    )
    has_catalog: bool = option(True, checks.flag, "False for a host whose catalog and skill tool cannot be set")
    search_with: str | Callable[[], str] = option(
        "", checks.text_or_function, "how the model searches for skills, if not: call search_skills"
    )
    on_event: Callable[[Event], object] | None = option(None, optional(checks.function), "is given each `Event`")
    live: bool = option(True, checks.flag, "False reads the skills once, bodies too")


class Settings(DiscoverySettings, ValidationSettings, SessionSettings, IntegrationSettings, ProgramSettings):
    """All the options of a project or a conversation."""


DISCOVERY = DiscoverySettings.definitions
SESSION = SessionSettings.definitions
PROGRAM = ProgramSettings.definitions

INTEGRATION_DEFAULTS = Settings({"global_skills": True, "superproject": True, "cache": True})
"""Where the command and the agent integrations differ from a call in Python."""


def for_core(options: Mapping[str, object]) -> dict[str, Any]:
    """A caller's discovery options, checked and complete, as the core takes them."""
    return DiscoverySettings(options).for_core()


def discovery_options(index: _core.Index) -> dict[str, Any]:
    """The options that an index was made with, as a caller would give them."""
    options = index._options()
    options["strict"] = options.pop("strictness") == "strict"
    return {name: options[name] for name in DISCOVERY}


def index_settings(index: _core.Index) -> DiscoverySettings:
    """The options that an index was made with."""
    return DiscoverySettings(discovery_options(index))
