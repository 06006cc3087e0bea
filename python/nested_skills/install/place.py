"""Where an install goes, and what the user chose for it."""

from __future__ import annotations

import re
from typing import NamedTuple

_NOTICE = "This project uses nested-skills, which is not on your PATH, so its nested skills are off."
_THEN = "Then run: nested-skills trust"
_SOURCE = r"[A-Za-z0-9 %_.,:;/@#+=~*?&()<>\[\]!-]+"
"""The characters that need no escape in JSON, in JavaScript or between a shell's single quotes."""


class Place(NamedTuple):
    root: str | None
    """A project's root, or `None` for the user's own settings."""
    shared: bool = False
    """Whether the files are for a whole team, to be committed."""

    @property
    def name(self) -> str:
        return "global" if self.root is None else "shared" if self.shared else "project"

    def again(self, host: str) -> str:
        """The advice for an install that is broken."""
        flag = "" if self.name == "project" else f" --{self.name}"
        return f"Run: nested-skills install {host}{flag}"


class Choices(NamedTuple):
    source: str | None = None
    """Where a colleague gets the command."""
    root: str | None = None
    """A root that the agent would not find by itself. In the user's own settings, it holds only inside that folder."""
    own_catalog: bool = False


def missing_notice(source: str | None) -> str:
    """What a shared install tells someone who lacks the command."""
    where = f"Install it from {source} ." if source else "Ask your team where to install it from."
    return f"{_NOTICE} {where} {_THEN}"


def source_in(text: str) -> str | None:
    """The source that a `missing_notice` in `text` names."""
    match = re.search(rf"{re.escape(_NOTICE)} Install it from ({_SOURCE}) \. {_THEN}", text)
    return match[1] if match else None


def why_no_source(source: str) -> str | None:
    """What is wrong with a `--source`, as the rest of a sentence."""
    if not re.fullmatch(_SOURCE, source) or len(source) > 300:
        return "must be at most 300 plain characters, with no quote, backslash or $"
    if re.search(r"://[^/ ]*:[^/ ]*@|https?://[^/ ]*@", source):
        return "holds a login, which must not be committed"
    if "/" not in source and ":" not in source:
        return "must be a URL or a path: a bare name could install a stranger's package from a public registry"
    return None
