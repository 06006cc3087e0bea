"""How options are defined. One definition gives an option's default, its check, its key in a file and its flag.

A frozen dataclass would do this too, but importing `dataclasses` takes longer than a hook may.
"""

from __future__ import annotations

from ..base.wording import did_you_mean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Mapping
    from typing import Any, ClassVar, Self


class Option:
    """One option's definition. `about` is its line in `--help` and in the docstrings."""

    def __init__(
        self,
        default: object,
        check: Callable[[str, Any], Any],
        about: str = "",
        *,
        flag: str = "",
        key: str = "",
        adds_up: bool = False,
    ) -> None:
        self.default = default
        self.check = check
        self.about = about
        self.flag = flag
        """As `--help` shows it, such as `--pin SCOPE`; empty if the command has none."""
        self.key = key
        """Its name in a file, where that differs from its name in Python."""
        self.adds_up = adds_up
        """Whether a flag or a host's value extends the list in the files, and does not replace it."""


option: Callable[..., Any] = Option
"""`Option`, typed so that it can be assigned to an attribute with the type of the option's value."""


class Options:
    """Checked values that never change. A subclass declares each as `name: type = option(...)`."""

    definitions: ClassVar[dict[str, Option]] = {}

    def __init_subclass__(cls) -> None:
        own = {name: value for name, value in vars(cls).items() if isinstance(value, Option)}
        inherited = (getattr(base, "definitions", {}) for base in cls.__bases__)
        cls.definitions = {name: each for definitions in inherited for name, each in definitions.items()} | own
        # An instance holds only what was given. Any other name finds its default on the class.
        for name, definition in own.items():
            setattr(cls, name, definition.default)

    def __init__(self, given: Mapping[str, object] | None = None, allowed: Collection[str] | None = None) -> None:
        """Raises `TypeError` or `ValueError`. `allowed` narrows the names that may be given."""
        allowed = self.definitions if allowed is None else allowed
        for name, value in (given or {}).items():
            if name not in allowed:
                raise TypeError(f"{name} is not an option.{did_you_mean(name, allowed)}")
            vars(self)[name] = self.definitions[name].check(name, value)

    def given(self, among: Collection[str] | None = None) -> dict[str, Any]:
        """The values that were chosen, and not left to their defaults."""
        return {name: value for name, value in vars(self).items() if among is None or name in among}

    def replace(self, **changes: object) -> Self:
        return self._holding(vars(self) | vars(type(self)(changes)))

    def overlaid(self, other: Self) -> Self:
        """These values with `other`'s over them. In an option that adds up, the two lists are joined."""
        added = {
            name: getattr(self, name) + value for name, value in vars(other).items() if self.definitions[name].adds_up
        }
        return self._holding(vars(self) | vars(other) | added)

    def _holding(self, checked: dict[str, Any]) -> Self:
        result = type(self)()
        vars(result).update(checked)
        return result

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"settings never change; use replace({name}=...)")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and all(getattr(self, n) == getattr(other, n) for n in self.definitions)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)!r})"
