"""The `<skill_content>` block: a loaded skill as the model gets it."""

from __future__ import annotations

import re

from ..base.mount import NO_MOUNT, Mount
from ..base.printable import one_line
from . import escaping
from .escaping import without_tags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from .._core import Skill

_FILES_LISTED = 10


def skill_content(skill: Skill, name: str, mount: Mount = NO_MOUNT, arguments: str = "") -> str:
    """Reads the skill, fills in its placeholders and renders it. `arguments` is what the user typed after its name."""
    files, folder = [mount.shown(str(path)) for path in skill.resources()], mount.shown(skill.folder_location)
    values = {"$ARGUMENTS": arguments, "${CLAUDE_SKILL_DIR}": folder}
    # In one pass, so that a placeholder in the arguments stays text.
    body = re.sub(r"\$ARGUMENTS(?![\w\[])|\$\{CLAUDE_SKILL_DIR\}", lambda match: values[match[0]], skill.body())
    return content_block(name, body, folder, files)


def content_block(name: str, body: str, folder: str, files: Sequence[str]) -> str:
    """The block, in the shape that opencode's own skill tool gives, so that one rendering serves every host."""
    lines = [
        f'<skill_content name="{escaping.attribute(name)}">',
        f"# Skill: {without_tags(one_line(name))}",
        "",
        escaping.body(body),
        "",
        f"Base directory for this skill: {without_tags(one_line(folder))}",
        "Relative paths in the skill start from there.",
        *([f"Note: {_FILES_LISTED} of its {len(files):,} files are listed."] if len(files) > _FILES_LISTED else []),
        "",
        "<skill_files>",
        *(f"<file>{without_tags(one_line(file))}</file>" for file in files[:_FILES_LISTED]),
        "</skill_files>",
        "</skill_content>",
    ]
    return "\n".join(lines)
