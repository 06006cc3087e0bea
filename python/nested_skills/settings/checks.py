"""The kinds of value that an option takes. A check returns the value as it is kept, or says what is wrong."""

from __future__ import annotations

import os
import sys

from .._core import DIAGNOSTIC_CODES
from ..base.wording import did_you_mean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

VERDICTS = ("allow", "ask", "deny")
"""What a permission can say, the mildest first."""


class OneOf:
    """The check for an option that takes one of a few words."""

    def __init__(self, *choices: str) -> None:
        self.choices = choices

    def __call__(self, name: str, value: object) -> str:
        if not isinstance(value, str) or value not in self.choices:
            raise ValueError(f"{name} must be one of {', '.join(map(repr, self.choices))}, not {value!r}")
        return value


def optional(check: Callable[[str, Any], Any]) -> Callable[[str, Any], Any]:
    return lambda name, value: None if value is None else check(name, value)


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


def text(name: str, value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name} must be a string, not {value!r}")
    return os.fsdecode(value)


def texts(name: str, value: Any) -> tuple[str, ...]:
    is_collection = hasattr(value, "__iter__") and not isinstance(value, str | bytes | dict)
    items = list(value) if is_collection else []
    if not is_collection or not all(isinstance(item, str | os.PathLike) for item in items):
        raise TypeError(f"{name} must be a list of strings, not {value!r}")
    return tuple(map(os.fspath, items))


def function(name: str, value: object) -> object:
    if not callable(value):
        raise TypeError(f"{name} must be a function, not {value!r}")
    return value


def text_or_function(name: str, value: object) -> object:
    return value if callable(value) else text(name, value)


def flag_or_function(name: str, value: object) -> object:
    if not isinstance(value, bool) and not callable(value):
        raise TypeError(f"{name} must be true, false or a function of a path, not {value!r}")
    return value


def rules(name: str, value: Any) -> dict[str, str]:
    if not hasattr(value, "items") or not all(isinstance(pattern, str) for pattern in value):
        raise TypeError(f'{name} must map patterns to "allow", "ask" or "deny", not be {value!r}')
    return {pattern: OneOf(*VERDICTS)(f"{name}.{pattern}", verdict) for pattern, verdict in value.items()}


def globs_by_skill(name: str, value: Any) -> dict[str, tuple[str, ...]]:
    """Checks the table of `[paths]`. One glob needs no list around it."""
    if not hasattr(value, "items") or not all(isinstance(pattern, str) for pattern in value):
        raise TypeError(f"{name} must map patterns of a skill's name or id to lists of globs, not be {value!r}")
    return {key: texts(f"{name}.{key}", [globs] if isinstance(globs, str) else globs) for key, globs in value.items()}


def layers_of_rules(name: str, value: Any) -> tuple[object, ...]:
    """Checks permissions, which are one layer or a list of them. A layer is a table, or a function of a skill."""
    layers = value if isinstance(value, list | tuple) else [value]
    return tuple(layer if callable(layer) else rules(name, layer) for layer in layers)


def severities(name: str, value: Any) -> dict[str, str]:
    if not hasattr(value, "items") or not all(isinstance(code, str) for code in value):
        raise TypeError(f'{name} must map diagnostic codes to "off", "warning" or "error", not be {value!r}')
    for code in value:
        if code not in DIAGNOSTIC_CODES:
            raise ValueError(f"{name}.{code} is not a diagnostic code.{did_you_mean(code, DIAGNOSTIC_CODES)}")
    return {code: OneOf("off", "warning", "error")(f"{name}.{code}", severity) for code, severity in value.items()}
