"""What the guard does when it cannot decide: a call that mentions a protected place is refused, and others run."""

from __future__ import annotations

import re

_SEPARATOR = r"[/\\]+"
_HOST_FOLDER = r"\.(?:agents?|claude|codex|copilot|cursor|gemini|github|opencode|windsurf)"
PROTECTED_MENTION = "|".join(
    (
        r"skill\.md",
        rf"\.\w+{_SEPARATOR}skills?(?![\w-])",
        rf"{_HOST_FOLDER}(?:{_SEPARATOR}(?:settings|hooks|config\.toml)|(?![\w.-]|{_SEPARATOR}\w))",
        r"opencode\.json",
        # Our command and our files, but not a project's folder that happens to have our name.
        rf"nested[-_]skills(?:{_SEPARATOR}(?:config\.toml|trust\.json|hooks)|(?![\w/-]|\\\\))",
        rf"(?:config|caches?|state|local|roaming){_SEPARATOR}nested-skills",
        r'"(?:activate_|load_)?skill"',
    )
)
"""A regular expression, valid in JavaScript too, for a call's tool and arguments as JSON text in lower case."""

REFUSAL = "nested-skills could not check this call ({why}), and it mentions a skill or a setting, so it was not run."


def mentions_protected_place(call: str) -> bool:
    return re.search(PROTECTED_MENTION, call.lower()) is not None
