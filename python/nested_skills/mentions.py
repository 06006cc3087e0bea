"""`/name` and `@name` in a user's message."""

from __future__ import annotations

import os
import re

_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_MENTION = re.compile(r"(?<![^\s(])([/@])([^\s,;!?()\"'`]+)")


def mentioned_names(message: str, directory: str) -> list[str]:
    """Each word that could name a skill, once. Code, and paths that exist, name none."""
    names: dict[str, None] = {}
    for sigil, word in _MENTION.findall(_CODE.sub(" ", message)):
        name = word.rstrip(".:")
        is_command = sigil == "/" and message.lstrip().startswith(f"/{word}")
        if is_command or not os.path.exists(os.path.join(directory, f"/{name}" if sigil == "/" else name)):
            names[name] = None
    return list(names)
