"""The files of a patch, and what a file will hold after a tool's call, where the call shows that."""

from __future__ import annotations

import re

from .tools import PATCH_KEYS, texts

_HEADER = r"(?m)^[ \t]*+\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)"
_CONTENT_KEYS = ("content", "file_text")
_REPLACEMENT_KEYS = (
    ("old_string", "new_string"),
    ("oldString", "newString"),
    ("old_str", "new_str"),
    ("oldText", "newText"),
)


def patched_files(patch: str) -> list[str]:
    """The files of a patch in the `*** Begin Patch` format, or else of a unified diff."""
    # An indented header is accepted by Codex, but may also be a line of context; naming too much is the safe side.
    if named := re.findall(_HEADER, patch):
        return [path.strip() for path in named if path.strip()]
    pairs = re.findall(r"(?m)^--- (?:a/)?([^\t\r\n]++).*\n\+\+\+ (?:b/)?([^\t\r\n]+)", patch)
    return [path for pair in pairs for path in pair if path != "/dev/null"]


def text_after(arguments: dict[str, object], file_name: str, text: str) -> str | None:
    """What a file tool makes of `text`, the content of the file `file_name`. `None` if the call does not show it."""
    if content := next(texts(arguments, _CONTENT_KEYS), None):
        return content
    replacements = _replacements(arguments) or [
        hunk for patch in texts(arguments, PATCH_KEYS) for hunk in _hunks(patch, file_name)
    ]
    for old, new in replacements[:100]:
        # A host may match loosely, or choose among several places.
        if not text.endswith("\n"):
            text += "\n"
        if (text.count(old) != 1) if old else text.strip():
            return None
        text = text.replace(old, new) if old else new
    return text if 0 < len(replacements) <= 100 else None


def _replacements(arguments: dict[str, object]) -> list[tuple[str, str]]:
    listed = arguments.get("edits") or arguments.get("replacements")
    edits = [edit for edit in (listed if isinstance(listed, list) else [arguments]) if isinstance(edit, dict)]
    return [(str(edit[old]), str(edit.get(new, ""))) for edit in edits for old, new in _REPLACEMENT_KEYS if old in edit]


def _hunks(patch: str, file_name: str) -> list[tuple[str, str]]:
    """Each change to the one file of this name, as the old lines and the new."""
    _, *parts = re.split(_HEADER, patch)
    bodies = [body for path, body in zip(parts[::2], parts[1::2], strict=True) if path.strip().endswith(file_name)]
    hunks = [hunk.splitlines() for hunk in re.split("(?m)^@@.*", bodies[0])] if len(bodies) == 1 else []

    def side(lines: list[str], mark: str) -> str:
        return "".join(f"{line[1:]}\n" for line in lines if line.startswith((" ", mark)))

    return [
        (side(lines, "-"), side(lines, "+")) for lines in hunks if any(lines) and side(lines, "-") != side(lines, "+")
    ]
