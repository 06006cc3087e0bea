"""The shells in which hosts run our hooks, and stand-ins for the hosts' programs."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from functools import cache
from pathlib import Path

import pytest

import nested_skills
from nested_skills.install.programs import git_bash

_PWSH = shutil.which("pwsh", path=Path(__file__).parents[2] / ".tools/bin") or shutil.which("pwsh")
_SHELLS = {
    "sh": [git_bash() if os.name == "nt" else "/bin/sh", "-c"],
    "bash": [git_bash() if os.name == "nt" else "/bin/bash", "-c"],
    "powershell": [_PWSH or shutil.which("powershell"), "-NoProfile", "-NonInteractive", "-Command"],
}
HOOK_SHELL = "powershell" if os.name == "nt" else "sh"
every_shell = pytest.mark.parametrize("shell", _SHELLS)


def require(shell=HOOK_SHELL):
    if not _SHELLS[shell][0]:
        pytest.skip(f"{shell} is not installed" if shell == "powershell" else "Git Bash is missing: Wine cannot run it")
    if _does_nothing(shell):
        pytest.skip("Wine's powershell is a stub that does nothing")


@cache
def _does_nothing(shell):
    return os.name == "nt" and subprocess.run([*_SHELLS[shell], "exit 3"], input=b"").returncode == 0


def run_in_bash(command):
    """Runs a line of the manual. One that is only words needs no bash, so it can be tried on any system."""
    words = shlex.split(command)
    if words[0] != "nested-skills" or re.search("[$|&>]", command):
        require("bash")
        words = [*_SHELLS["bash"], command]
    return subprocess.run(words, input="", capture_output=True, encoding="utf-8")


def start_with(command, root, shell=HOOK_SHELL, **env):
    """Runs a hook's command as a host does at the start of a conversation, by default with nothing on PATH."""
    require(shell)
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(root)})
    env = os.environ | {"PATH": "/nowhere", "POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"} | env
    words = [*_SHELLS[shell], command]
    return subprocess.run(words, input=event, cwd=root, env=env, capture_output=True, encoding="utf-8")


def fake_program(path, code):
    """Makes a program that runs Python `code`, and gives its path, which on Windows has an extension."""
    path.parent.mkdir(parents=True, exist_ok=True)
    (source := path.with_suffix(".py")).write_text(code)
    if os.name == "nt":
        (path := path.with_suffix(".cmd")).write_text(f'@"{sys.executable}" "{source}"\n')
    else:
        path.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{source}"\n')
        path.chmod(0o755)
    return path


def python_at(folder):
    """Makes a virtual environment that has our package, and gives its Python."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    paths = sysconfig.get_paths("venv", vars={"base": str(folder), "platbase": str(folder)})
    packages = [str(Path(nested_skills.__file__).parents[1]), sysconfig.get_path("purelib")]
    Path(paths["purelib"], "ours.pth").write_text("\n".join(packages))
    return Path(paths["scripts"], "python.exe" if os.name == "nt" else "python")
