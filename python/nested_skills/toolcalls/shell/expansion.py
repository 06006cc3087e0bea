"""Braces and globs. In a pattern, a backslash marks each character that was quoted."""

from __future__ import annotations

import os
import re

from ..paths import joined
from .script import Script


def expand_braces(pattern: str, script: Script) -> list[str]:
    words, pending = [], [pattern]
    while pending:
        word = pending.pop()
        group = re.search(r"(?<!\\)\{([^{},]*+,[^{}]*+)(?<!\\)\}", word) if "{" in word else None
        if group and script.may_expand(len(choices := re.split(r"(?<!\\),", group[1])) * (1 + len(word) // 256)):
            pending += [word[: group.start()] + choice + word[group.end() :] for choice in reversed(choices)]
        else:
            words.append(word)
    return list(dict.fromkeys(words))


def expand_glob(pattern: str, directory: str, script: Script, dotfiles: bool = False) -> list[str]:
    """The matches, or like a shell the word itself if there are none."""
    found = [""]
    for part in pattern.split("/"):
        if not found:
            break
        if matches := _name_matcher(part):
            found = [
                f"{parent}{name}/"
                for parent in found
                for name in _names_in(joined(directory, parent), script)
                if matches.fullmatch(name) and (dotfiles or part.startswith(".") or not name.startswith("."))
            ]
        else:
            found = [f"{parent}{unquote(part)}/" for parent in found]
    paths = (path[:-1] for path in found)
    existing = [path for path in paths if os.path.lexists(script.mount.on_disk(joined(directory, path)))]
    return existing or [unquote(pattern)]


def _names_in(directory: str, script: Script) -> list[str]:
    try:
        names = os.listdir(script.mount.on_disk(directory)) if script.may_expand(1) else []
    except (OSError, ValueError):
        return []
    return sorted(names) if script.may_expand(len(names)) else []


def _name_matcher(part: str) -> re.Pattern[str] | None:
    """A regular expression for one level of a glob, or None if that level is plain text."""
    runs, is_glob = [""], False
    for token in re.findall(r"(?s)\\.|\[[!^]?[\w.-]++\]|.", part) if len(part) < 256 else ():
        if token == "*":
            runs.append("")
        elif token == "?":
            runs[-1] += "."
        elif token[0] == "[" and len(token) > 1:
            ranges = re.findall(r"(.)(?:-(.))?", token[1:-1].lstrip("!^"))
            members = "".join(f"{re.escape(low)}-{re.escape(max(low, high))}" for low, high in ranges)
            runs[-1] += f"[{'^' if token[1] in '!^' else ''}{members}]"
        else:
            runs[-1] += re.escape(token[-1])
            continue
        is_glob = True
    if not is_glob:
        return None
    # Atomic groups, so that many stars cannot take exponential time.
    middle = "".join(f"(?>.*?{run})" for run in runs[1:-1])
    return re.compile(runs[0] + middle + (f".*{runs[-1]}" if len(runs) > 1 else ""), re.DOTALL)


def unquote(pattern: str) -> str:
    return re.sub(r"(?s)\\(.)", r"\1", pattern) if "\\" in pattern else pattern
