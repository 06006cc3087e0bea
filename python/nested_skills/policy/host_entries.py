"""Our entries in a host's settings file, and the switches that would stop them. The rest of the file is the user's."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator

from .. import _core
from ..base.folders import PROJECT_FILE
from ..errors import SkillFileError

HOST_FILES = (
    *(".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json", ".gemini/settings.json"),
    *("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"),
    *(".config/opencode/opencode.json", ".config/opencode/opencode.jsonc"),
)
"""Where a project or a home usually has our entries."""
OWN_FILES = (
    PROJECT_FILE,
    ".github/hooks/nested-skills.json",
    ".copilot/hooks/nested-skills.json",
    ".github/hooks/nested-skills.local.json",
)
"""The files there that are wholly ours."""

_OURS = r"(?s)nested[-_]skills(?:.* hook \w|\.js)"
_SWITCHES = ("allowManagedHooksOnly", "disableAllHooks", "hooksConfig")
_STRING_OR_EXTRA = r'("(?:\\.|[^"\\])*+")|//[^\n]*+|/\*(?s:.*?)\*/|,(?=\s*+[\]}])'


def present_text(file: str) -> str:
    """The file's text; `""` if it is missing or cannot be read."""
    try:
        return _core.read_text(file) if os.path.isfile(file) else ""
    except (OSError, SkillFileError):
        return ""


def plain_json(text: str) -> str:
    """The text without the comments and trailing commas that some hosts allow."""
    return re.sub(_STRING_OR_EXTRA, r"\1", text)


def has_our_entries(file: str) -> bool:
    return bool(our_entries(file, present_text(file)))


def our_entries(file: str, text: str) -> list[object]:
    """What bears on our hooks or our plugin in a file with this text; empty if nothing does.

    The results for two texts are equal if those run alike under both.
    """
    try:
        if file.lower().endswith(".toml"):
            settings = _core.parse_toml(text)
            features = settings.get("features")
            return [True] if isinstance(features, dict) and features.get("hooks") is False else []
        if "nested" not in text and "\\u" not in text and not any(switch in text for switch in _SWITCHES):
            return []
        plain = plain_json(text)
        entries = list(_within(json.loads(plain), ()))
    except (RecursionError, ValueError):
        return [text] if _names_us(text[:100_000]) else []
    # Some hosts ignore a file that has comments, and opencode's may have them.
    return [*entries, plain == text or "opencode" in file] if entries else []


def _names_us(text: str) -> bool:
    return re.search(_OURS, text) is not None


def _within(value: object, place: tuple[object, ...]) -> Iterator[object]:
    """Each entry with its place: the keys that lead to it, and the plain values beside them, such as a matcher."""
    if isinstance(value, str) and _names_us(value[:10_000]) and "permissions" not in place:
        yield place, value
    elif isinstance(value, list):
        for item in value:
            # A plugin's entry may be a list of its name and its options.
            is_with_options = isinstance(item, list) and any(_within(item[:1], place))
            yield from [(place, item)] if is_with_options else _within(item, place)
    elif isinstance(value, dict):
        beside = {key: each for key, each in value.items() if place and not isinstance(each, dict | list)}
        for key, each in sorted(value.items()):
            if key not in _SWITCHES:
                yield from _within(each, (*place, beside, key))
            elif each:
                yield key, each
