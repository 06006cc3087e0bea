"""The command lines that a host's settings run for our hooks, and how to know them again.

Keep each the same across releases: Codex asks the user to approve every change.
"""

from __future__ import annotations

import json
import re
import sys
from typing import TYPE_CHECKING

from ..base.shells import COMMAND, quoted, starting
from .place import missing_notice

if TYPE_CHECKING:
    from ..hosts.hooks.host import HookHost

_PROGRAM = "'from nested_skills.cli import main; main()'"
_WORD = r"""(?:'[^']*'|\((?:\+?'[^']*')++\)|"[^"`]*"|[^\s'"`;&|<>()])++"""
# One line for two shells. To PowerShell the first command is in a <# comment #>, and to sh the second is in a # one.
_EITHER = "echo `# <#` >/dev/null; {} && exit 0 #> | Out-Null; try {{ {}; exit 0 }} catch {{}}\n{}"
_EITHER_PATTERN = re.escape(_EITHER.format("\0", "\0", "\0")).replace("\0", "(.*)")


def personal(host: HookHost, root_flag: tuple[str, str] | None = None) -> str:
    """The command for one user. It names this Python, and succeeds once that is gone, as a failure may block a tool."""

    def call(shell: str) -> str:
        # -P keeps the project's directory off the import path, and -E a PYTHONPATH that names it.
        # -c starts quicker than -m.
        flag = f" {root_flag[0]} {_word(root_flag[1], shell)}" if root_flag else ""
        return f"{starting(_word(sys.executable, shell), shell)} -E -P -c {_PROGRAM} hook {host.name}{flag}"

    if sys.platform != "win32":
        return f"{call('sh')} || true"
    if host.prefers_git_bash:
        return _EITHER.format(call("sh"), call("powershell"), "exit 0")
    return f"{call('powershell')}; exit 0"


def _word(text: str, shell: str) -> str:
    """Gemini CLI expands $NAME in its settings, so the quotes end after each dollar sign, and start again."""
    word = quoted(text, shell)
    if shell == "sh" or "$" not in text:
        return word.replace("$", "$''")
    return "(" + word.replace("$", "$'+'") + ")"


def shared(host: HookHost, event: str, source: str | None) -> str:
    """A team's command, for sh and every PowerShell. It names no machine, and says at a start if ours is missing."""
    call = f"{COMMAND} hook {host.name}"
    if event == "SessionStart":
        return _EITHER.format(call, call, f"echo '{json.dumps(host.notifying(missing_notice(source)))}'")
    # With no reply, such a host would show the shell's complaint at each event.
    return _EITHER.format(call, call, "echo '{}'") if host.takes_stderr_for_a_reply else f"{call}; exit 0"


def is_ours(host: HookHost, command: str) -> bool:
    """Whether it does nothing but run our hook. One that a user wrote by hand is ours too."""
    if either := re.fullmatch(_EITHER_PATTERN, command):
        *calls, otherwise = either.groups()
        return all(is_ours(host, call) for call in calls) and bool(re.fullmatch(r"exit 0|echo '[^']*'", otherwise))
    python = rf"{_WORD} (?:-[A-Z]+ )*(?:-c {re.escape(_PROGRAM)}|-m nested_skills)"
    script = rf"(?:uvx |uv run |pipx run )?(?P<script>{_WORD})"
    call = rf"(?:& )?(?:{python}|{script}) hook {host.name}(?: --(?:root|within) {_WORD})?"
    if not (match := re.fullmatch(rf"{call}(?: \|\| true|; exit 0)?", command.strip())):
        return False
    name = re.split(r"[/\\]", match["script"] or COMMAND)[-1]
    return name.strip("'\"") in (COMMAND, f"{COMMAND}.exe")


def is_shared(command: str) -> bool:
    """For one of ours: whether it has the form that `shared` gives."""
    either = re.fullmatch(_EITHER_PATTERN, command)
    return bool(re.fullmatch(rf"{COMMAND} hook \w+; exit 0", f"{either[1]}; exit 0" if either else command))
