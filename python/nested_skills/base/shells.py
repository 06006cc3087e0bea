"""What a shell does with words: finding the program that one names, and reading a quoted one back as it is."""

from __future__ import annotations

import os
import re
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
    # PowerShell takes curly quotes for straight ones.
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"


def starting(word: str, shell: str) -> str:
    """The start of a command that runs the program whose path is this quoted word."""
    # PowerShell would print a quoted path, and not run it.
    return f"& {word}" if shell == "powershell" else word


def find_program(name: str, *, or_script: bool = False) -> str | None:
    """Its path, by the absolute folders on PATH. Windows would look in the current one, which a stranger may own.

    `or_script` also finds a `.cmd` file there, as npm installs them. Such a file reads its arguments as commands.
    """
    extensions = ("",) if os.name != "nt" else (".exe", ".cmd") if or_script else (".exe",)
    folders = filter(os.path.isabs, os.get_exec_path())
    files = (os.path.join(folder, name + extension) for folder in folders for extension in extensions)
    return next((file for file in files if os.path.isfile(file) and os.access(file, os.X_OK)), None)
