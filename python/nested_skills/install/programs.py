"""Running an installed hook, or a host, for a moment, to see what it says."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
from functools import cache

from ..base.folders import home_folder
from ..base.shells import find_program

PATIENCE_SECONDS = 10


def output_of(command: list[str], stdin: str = "", directory: str | None = None) -> tuple[str, str]:
    """Its stdout and stderr. Raises `OSError` if it cannot start, or takes too long."""
    # With pipes, a child that outlived the command would keep us waiting past the limit.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        given.write(stdin.encode())
        given.seek(0)
        try:
            subprocess.run(command, cwd=directory, stdin=given, stdout=out, stderr=errors, timeout=PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            raise TimeoutError(f"it took over {PATIENCE_SECONDS} seconds") from None
        except ValueError as error:
            raise OSError(str(error)) from None
        out.seek(0)
        errors.seek(0)
        return out.read(1 << 20).decode(errors="replace"), errors.read(1 << 20).decode(errors="replace")


@cache
def version_of(name: str) -> str | None:
    """What the program of this name on PATH gives for `--version`; `None` if there is none."""
    program = find_program(name, or_script=True)
    try:
        printed = output_of([program, "--version"], "", home_folder())[0] if program else ""
    except OSError:
        return None
    match = re.search(r"\d+\.\d+(?:[.+-]\w+)*", printed)
    return match[0] if match else None


def in_shell(shell: str, command: str) -> list[str]:
    """The words that run `command` in `"sh"` or `"powershell"`."""
    if shell == "powershell":
        program = find_program("pwsh") or find_program("powershell") or "powershell"
        return [program, "-NoProfile", "-NonInteractive", "-Command", command]
    return [git_bash() or "/bin/sh", "-c", command]


def git_bash() -> str | None:
    """On Windows, the bash that comes with git. The one on PATH may be WSL's."""
    git = find_program("git") if os.name == "nt" else None
    candidates = [os.path.join(os.path.dirname(git), up, "bin", "bash.exe") for up in ("..", "../..")] if git else []
    return next(filter(os.path.isfile, map(os.path.normpath, candidates)), None)
