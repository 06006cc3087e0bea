"""Writing a word so that a shell reads it back as it is."""

from __future__ import annotations

import os
import sys

COMMAND = "nested-skills"


def users_shell() -> str:
    """`"sh"`, `"powershell"` or `"cmd"`. On Windows, Git Bash sets `MSYSTEM` and cmd sets `PROMPT`."""
    if sys.platform != "win32" or os.environ.get("MSYSTEM"):
        return "sh"
    return "cmd" if os.environ.get("PROMPT") else "powershell"


def quoted(word: str, shell: str | None = None) -> str:
    """The word in the quotes of `shell`, by default the user's."""
    shell = shell or users_shell()
    if shell == "sh":
        from shlex import quote

        return quote(word)
    if shell == "cmd":
        return f'"{word}"'
    import re

    # PowerShell takes curly quotes for straight ones.
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"


def starting(program: str, shell: str) -> str:
    """The start of a command that runs the program at this path."""
    # PowerShell would print a quoted path, and not run it.
    return f"& {quoted(program, shell)}" if shell == "powershell" else quoted(program, shell)


def is_on_path() -> bool:
    """Whether a shell finds our command by its name. Importing `shutil` would slow a hook."""
    name = f"{COMMAND}.exe" if sys.platform == "win32" else COMMAND
    files = (os.path.join(folder, name) for folder in os.get_exec_path() if os.path.isabs(folder))
    return any(os.path.isfile(file) and os.access(file, os.X_OK) for file in files)
