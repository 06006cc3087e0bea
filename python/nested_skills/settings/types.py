"""The types of the options, for callers and their type checkers. A test keeps them equal to the definitions."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

from .._core import Skill
from .events import Event
from .options import Settings

__all__ = [
    "Action",
    "Any",
    "Ask",
    "By",
    "ConversationOptions",
    "DiscoverOptions",
    "EventKind",
    "Known",
    "Literal",
    "Mode",
    "OnConflict",
    "Path",
    "Rules",
    "SessionOptions",
    "StrPath",
    "ToolKind",
    "Unpack",
]

StrPath: TypeAlias = str | os.PathLike[str]
Mode: TypeAlias = Literal["announce", "inject", "off", "all"]
OnConflict: TypeAlias = Literal["qualify", "skip", "override"]
By: TypeAlias = Literal["model", "user"]
Action: TypeAlias = Literal["allow", "ask", "deny"]
EventKind: TypeAlias = Literal["announced", "suggested", "injected", "loaded", "refused"]
ToolKind: TypeAlias = Literal["read", "write", "search", "patch", "shell"]
Rules: TypeAlias = Mapping[str, str] | Callable[[Skill], str]
Ask: TypeAlias = Callable[[Skill], bool]
Known: TypeAlias = Callable[[Skill], bool]
"""Whether a host shows the model a skill by itself."""
Switch: TypeAlias = tuple[Literal["name-only", "manual", "off"], str]
"""What a host's own settings make of a skill, and which setting that is."""
SkillSwitch: TypeAlias = Callable[[Skill], Switch | None]


class DiscoverOptions(TypedDict, total=False):
    """The options of `discover`, `find_skill_dirs` and `validate`."""

    containers: Sequence[str]
    skill_dirs: Iterable[StrPath]
    superproject: bool
    max_depth: int | None
    ignore: Sequence[str]
    gitignore: bool
    follow_symlinks: bool
    global_skills: bool
    cache: bool
    skill_paths: Mapping[str, Sequence[str]]
    strict: bool
    threads: int | None


class ConversationOptions(TypedDict, total=False):
    """The options of a `Session` that is given an index, and of `cost`."""

    mode: Mode
    gate: bool
    stable_prompt: bool
    pinned: Iterable[StrPath]
    budget: int
    on_conflict: OnConflict
    permissions: Rules | Sequence[Rules]
    suggest: bool
    edit_guard: bool
    directory: StrPath | None
    ask: Ask | None
    trusted: bool | Callable[[str], bool]
    host_skills: Iterable[str]
    host_listed: Callable[[], Iterable[Skill]] | None
    host_switch: SkillSwitch | None
    has_catalog: bool
    search_with: str | Callable[[], str]
    on_event: Callable[[Event], object] | None
    live: bool


class SessionOptions(DiscoverOptions, ConversationOptions, total=False):
    """The options of `Session`, `Session.restore` and the framework adapters."""


for _options in (DiscoverOptions, ConversationOptions, SessionOptions):
    _meanings = (f"{name}: {Settings.definitions[name].about}" for name in _options.__annotations__)
    _options.__doc__ = "\n".join([_options.__doc__ or "", "", *_meanings])
