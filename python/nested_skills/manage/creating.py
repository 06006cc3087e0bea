"""Writing a new skill."""

from __future__ import annotations

import os
import re
import sys

from .. import _core
from ..errors import InvalidSkillError
from ..settings import hints
from .destination import Destination, check_free, check_name
from .staging import staged

# Ordinary words need no quoting, and so no PyYAML, which is slow to import.
_PLAIN_WORDS = r"[A-Za-z]\w*(?:(?:[,.]? |[-'/])\w+)*\.?"
_KEYWORDS = ("y", "n", "yes", "no", "on", "off", "true", "false", "null")


def new_skill(
    name: str,
    description: str,
    *,
    root: _core.Index | hints.StrPath = ".",
    scope: hints.StrPath | None = ".",
    manual: bool = False,
    body: str | None = None,
) -> hints.Path:
    """Write a valid skill in `scope`, or among the global skills for `None`. Returns its `SKILL.md`.

    Raises `InvalidSkillError`, or `SkillExistsError`: it never overwrites.
    """
    from pathlib import Path

    return Path(write_skill(Destination(root, scope), name, description, manual=manual, body=body))


def free_folder(destination: Destination, name: str) -> str:
    check_name(name)
    folder = destination.folder_for(name, name)
    check_free(folder, name, "choose another name, or remove that one")
    return folder


def write_skill(destination: Destination, name: str, description: str, *, manual: bool, body: str | None = None) -> str:
    folder = free_folder(destination, name)
    if not description.strip():
        raise InvalidSkillError("the description is empty; say what the skill does and when to use it")
    body = f"# {name}\n\nWrite the instructions here.\n" if body is None else body
    try:
        (description + body).encode()
    except UnicodeError:
        raise InvalidSkillError("the text holds bytes that are not UTF-8; check your terminal's encoding") from None
    fields = [f"name: {_scalar(name)}", f"description: {_scalar(description.strip())}"]
    if manual:
        fields.append("disable-model-invocation: true")
    text = "\n".join(["---", *fields, "---", "", body])
    with staged(folder) as stage:
        with open(os.path.join(stage, "SKILL.md"), "xb") as file:
            file.write(text.encode())
        for fault in _core.read_skill(file.name, "validate")[1]:
            # The body may link to files that the caller has yet to write.
            if fault.severity == "error" and fault.code != "missing-file":
                raise InvalidSkillError(f"the skill would not be valid: {fault.message}")
    return os.path.join(folder, "SKILL.md")


def _scalar(text: str) -> str:
    """One line that every agent's parser reads as this text."""
    if re.fullmatch(_PLAIN_WORDS, text, re.ASCII) and text.lower() not in _KEYWORDS:
        return text
    import yaml

    # PyYAML would leave `1e3` bare, which YAML 1.2 takes for a number.
    is_simple = text[0].isalpha() and text.isprintable() and "---" not in text
    listed = yaml.safe_dump([text], default_style=None if is_simple else '"', allow_unicode=True, width=sys.maxsize)
    # Some parsers end the frontmatter at any `---`, even one inside quotes.
    return listed.removeprefix("- ").removesuffix("\n").replace("---", r"--\x2D")
