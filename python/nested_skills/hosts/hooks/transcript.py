"""Gemini CLI has no event for an automatic compression, but its transcript shows one."""

from __future__ import annotations

import os

# The host puts these words in the model's mouth after each summary. Inside any other text the quotes would be escaped.
_AFTER_A_SUMMARY = b'"content":[{"text":"Got it. Thanks for the additional context!"}]'
_MOST_READ = 8 * 1024 * 1024


def compressed_since(path: str, offset: int) -> tuple[bool, int]:
    """Whether the history was compressed after `offset`, and the offset for next time. -1 means from now on."""
    if not os.path.isfile(path):
        return False, offset
    end = os.path.getsize(path)
    if not 0 <= offset < end:
        return False, end
    with open(path, "rb") as file:
        file.seek(max(offset, end - _MOST_READ))
        return _AFTER_A_SUMMARY in file.read(_MOST_READ), file.tell()
