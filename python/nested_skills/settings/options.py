"""The values that each option takes, checked in one way for arguments and for configuration files."""

from __future__ import annotations

import os
import sys

from .._core import DEFAULT_CONTAINERS
from ..base.wording import did_you_mean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any, TypeAlias, TypedDict

    StrPath: TypeAlias = str | os.PathLike[str]
    Check: TypeAlias = Callable[[str, Any], Any]

    class DiscoverOptions(TypedDict, total=False):
        containers: Sequence[str]
        max_depth: int | None
        ignore: Sequence[str]
        gitignore: bool
        follow_symlinks: bool
        global_skills: bool
        strict: bool
        threads: int | None


DEFAULT_BUDGET = 51_200


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"{name} must be true or false, not {value!r}")
    return value


def count(name: str, value: object) -> int:
    if not isinstance(value, int) or isinstance(value, bool):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if value < 0:
        raise ValueError(f"{name} must not be negative, and is {value}")
    return min(value, sys.maxsize)


def optional_count(name: str, value: object) -> int | None:
    return None if value is None else count(name, value)


def texts(name: str, value: Any) -> list[str]:
    is_collection = hasattr(value, "__iter__") and not isinstance(value, str | bytes | dict)
    items = list(value) if is_collection else []
    if not is_collection or not all(isinstance(item, str | os.PathLike) for item in items):
        raise TypeError(f"{name} must be a list of strings, not {value!r}")
    return [os.fspath(item) for item in items]


def one_of(*choices: str) -> Callable[[str, object], str]:
    def check(name: str, value: object) -> str:
        if not isinstance(value, str) or value not in choices:
            raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
        return value

    return check


DISCOVERY: dict[str, Check] = {
    "containers": texts,
    "max_depth": optional_count,
    "ignore": texts,
    "gitignore": flag,
    "follow_symlinks": flag,
    "global_skills": flag,
    "strict": flag,
    "threads": optional_count,
}

SESSION: dict[str, Check] = {
    "mode": one_of("announce", "inject", "off"),
    "gate": flag,
    "stable_prompt": flag,
    "pinned": texts,
    "budget": count,
    "on_conflict": one_of("qualify", "skip", "override"),
}

_DISCOVERY_DEFAULTS = {
    "containers": DEFAULT_CONTAINERS,
    "max_depth": None,
    "ignore": (),
    "gitignore": True,
    "follow_symlinks": True,
    "global_skills": False,
    "strict": False,
    "threads": None,
}


def checked(options: Mapping[str, object], checks: Mapping[str, Check]) -> dict[str, Any]:
    for name in options:
        if name not in checks:
            raise TypeError(f"{name} is not an option.{did_you_mean(name, checks)}")
    return {name: checks[name](name, value) for name, value in options.items()}


def for_core(options: Mapping[str, object]) -> dict[str, Any]:
    """Discovery options, checked and complete, as the core takes them."""
    complete = _DISCOVERY_DEFAULTS | checked(options, DISCOVERY)
    complete["strictness"] = "strict" if complete.pop("strict") else "lenient"
    return complete


def from_core(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in DISCOVERY if name in options} | {
        "strict": options["strictness"] == "strict"
    }
