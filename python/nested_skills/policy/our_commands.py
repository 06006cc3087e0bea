"""Which of our own commands a model may run without the user's consent."""

from __future__ import annotations

import os
import re

from ..base.paths import is_within, real_path
from ..text.escaping import attribute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..toolcalls.touches import Touches

_SHOWS = "prints skills even if the model may not see them"
# The others print no more of a skill than its name, which a listing of its folder shows too.
_EFFECTS = {
    **dict.fromkeys(("trust", "add", "new", "remove", "install", "uninstall"), "changes skills or trust"),
    **dict.fromkeys(("catalog", "list", "share", "mcp", "serve"), _SHOWS),
    **dict.fromkeys(("load", "search"), f"without `--by model` {_SHOWS}"),
    "hook": "can speak for the user",
    "open": "opens a skill for editing",
}
_ONLY_READING = (["--help"], ["-h"], ["--list"], ["--list", "--json"], ["--json", "--list"])
_MOVES_OUR_SETTINGS = r"(?i)(?:\bHOME|_HOME|APPDATA|USERPROFILE|_CONFIG_DIR)\s*=|\b(?:env\s+-|unset\s)"


def why_ours_needs_consent(call: Touches, root: str) -> str | None:
    """The rest of a sentence that starts "This call …", or `None` if its `nested-skills` commands may run."""
    for directory, arguments in call.our_commands:
        words = [part for word in arguments for part in _without_equals(word)]
        roots = _values(words, "--root")
        start = 2 if words and _is_option(words[0], "--root") else 0
        name, rest = "".join(words[start : start + 1]), words[start + 1 :]
        # What the shell has yet to expand could be any command.
        effect = "may change skills or trust" if "$" in name else _EFFECTS.get(name)
        if name in ("load", "search") and set(_values(rest, "--by")) == {"model"}:
            places = [real_path(os.path.join(directory, each)) for each in (".", *roots)]
            is_inside = all(is_within(place, root) for place in places) and "$" not in "".join(roots)
            is_here = is_inside and not re.search(_MOVES_OUR_SETTINGS, str(call.arguments))
            effect = None if is_here else "from outside this project or its settings would not obey their rules"
        if effect and rest not in _ONLY_READING:
            return f"runs `nested-skills {attribute(name[:80])}`, which {effect}"
    return None


def _without_equals(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("--") else [word]


def _is_option(word: str, option: str) -> bool:
    """Whether the word is this option. argparse takes a name that is cut short, too."""
    return len(word) > 2 and option.startswith(word)


def _values(words: list[str], option: str) -> list[str]:
    return [words[at] for at in range(1, len(words)) if _is_option(words[at - 1], option)]
