"""Small pieces of English."""

from __future__ import annotations

from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(names: list[str], limit: int) -> str:
    return ", ".join([*names[:limit], "…"] if len(names) > limit else names)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence, with a space before it, that offers the closest of `known`; or nothing."""
    from difflib import get_close_matches

    matches = get_close_matches(word[:200], list(known))
    return f" Did you mean {' or '.join(matches)}?" if matches else ""
