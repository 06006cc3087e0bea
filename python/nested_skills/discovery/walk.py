"""Walking a whole tree."""

from __future__ import annotations

from collections.abc import Iterator

from .. import _core
from ..base.log import log
from ..base.wording import counted
from ..settings import hints
from ..settings.options import for_core


def discover(root: hints.StrPath = ".", **options: hints.Unpack[hints.DiscoverOptions]) -> _core.Index:
    """Find every skill in a container below `root`, in parallel and without the GIL.

    `help(ns.DiscoverOptions)` lists the options.
    A bad file is a diagnostic; only a root that cannot be read, or a wrong option, raises.
    """
    index = _core.discover(root, for_core(options))
    log(lambda: findings(index))
    return index


def find_skill_dirs(root: hints.StrPath = ".", **options: hints.Unpack[hints.DiscoverOptions]) -> list[hints.Path]:
    """The sorted, absolute folders of all skills below `root`, in a container or not. Nothing is parsed."""
    return _core.find_skill_dirs(root, for_core(options))


def findings(index: _core.Index) -> Iterator[str]:
    yield f"walked {index.location}: {counted(len(index.skills), 'skill')}"
    yield from (f"found {skill.id} at {skill.location}" for skill in index.skills)
    yield from (f"{diagnostic.severity} {diagnostic}" for diagnostic in index.diagnostics)
