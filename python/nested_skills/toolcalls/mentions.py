"""`/name` and `@name` in a user's message."""

from __future__ import annotations

import os
import re

_CODE = re.compile(r"(```|~~~).*?(?:\1|\Z)|`[^`\n]*`", re.DOTALL)
# An id may hold a directory such as `app/(shop)`; one with spaces is typed in quotes.
_MENTION = re.compile(r"""(?<![^\s(])([/@])(?:"([^"\n]+)"|((?:[^\s,;!?()"'`]|\([\w.-]+\)(?=[/:]))+))""")


def mentioned_names(message: str, directory: str) -> list[str]:
    """Each word that could name a skill, once. Code, and paths that exist, name none."""
    names: dict[str, None] = {}
    start = len(message) - len(message.lstrip())
    for match in _MENTION.finditer(_CODE.sub(" ", message)):
        sigil, name = match[1], match[2] or match[3].rstrip(".:")
        is_command = sigil == "/" and match.start() == start
        if is_command or not os.path.exists(os.path.join(directory, f"/{name}" if sigil == "/" else name)):
            names[name] = None
    return list(names)
