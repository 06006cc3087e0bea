"""Keeping a personal install out of git, and letting a shared one in."""

from __future__ import annotations

import os
import re

from ..base.atomic import write_atomically
from ..base.folders import project_root
from ..base.paths import real_path
from ..base.shells import find_program
from .programs import output_of

_MARK = b"# Written by nested-skills install, for this machine only.\n"


def is_tracked(file: str) -> bool:
    return bool(_git(file, "--literal-pathspecs", "ls-files", "--", real_path(file)))


def is_ignored(file: str) -> bool:
    return bool(_git(file, "check-ignore", "--", real_path(file)))


def exclude(file: str) -> None:
    """Has git ignore the file, in this clone alone."""
    rules, text, entry = _exclusions(file)
    if rules and entry not in text and not is_ignored(file):
        write_atomically(rules, text + (b"\n" if text and not text.endswith(b"\n") else b"") + entry)


def stop_excluding(file: str) -> None:
    rules, text, entry = _exclusions(file)
    if rules and entry in text:
        write_atomically(rules, text.replace(entry, b""))


def _exclusions(file: str) -> tuple[str, bytes, bytes]:
    """The clone's own ignore file ("" outside a repository), its text, and our entry for `file`."""
    top = _top(file)
    rules = _git(file, "rev-parse", "--git-path", "info/exclude").removesuffix("\n")
    rules = rules and os.path.join(top, rules)
    pattern = re.sub(r"[\\*?\[\n]", r"\\\g<0>", os.path.relpath(real_path(file), top).replace(os.sep, "/"))
    text = b""
    if os.path.isfile(rules):
        with open(rules, "rb") as stream:
            text = stream.read()
    return rules, text, _MARK + os.fsencode(f"/{pattern}\n")


def _top(file: str) -> str:
    return project_root(os.path.dirname(real_path(file)))


def _git(file: str, *words: str) -> str:
    """What git prints in the repository around `file`; nothing if there is none, or no git."""
    git = find_program("git")
    # A repository's own configuration can name a program as its monitor.
    return output_of([git, "-c", "core.fsmonitor=false", "-C", _top(file), *words])[0] if git else ""
