"""Our entries in a host's settings: adding them, removing them, and seeing that they work."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

from .. import _core
from ..hosts.hooks.answer import PROBE
from ..policy.trust import Trust
from .empties import remove_folder
from .jsonc import JsonFile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..hosts.hooks.host import HookHost
    from .jsonc import Keys

_PROGRAM = "'from nested_skills.cli import main; main()'"
_PROBE_SECONDS = 10
_SHELL_WORD = r"""(?:'[^']*'|"[^"`]*"|[^\s'"`;&|<>()])++"""


class Hooks:
    """For each method, `root` is the project's, or `None` for the user's own settings."""

    def __init__(self, host: HookHost) -> None:
        self.host = host

    def command(self) -> str:
        """Keep this the same across releases: Codex asks the user to approve each change."""
        # -P keeps the project's directory off the import path, and -E a PYTHONPATH that names it.
        # -c starts quicker than -m.
        call = f"-E -P -c {_PROGRAM} hook {self.host.name}"
        if os.name == "nt" and self.host.runs_powershell_on_windows:
            return "& '{}' {}; exit 0".format(sys.executable.replace("'", "''"), call)
        # Gemini CLI expands $NAME in its settings, and takes a missing program for a refusal of the tool.
        return "{} {} || true".format(shlex.quote(sys.executable).replace("$", "$''"), call)

    def install(self, root: str | None) -> list[str]:
        file = JsonFile(self.host.settings_file(root))
        ours = self._ours(file)
        for keys, _ in ours:
            file.replace([*keys, "command"], self.command())
        for event in self._missing(file):
            matcher = {"matcher": self.host.matchers[event]} if event in self.host.matchers else {}
            handler = {"type": "command", "command": self.command(), "timeout": self.host.timeout}
            file.append(["hooks", event], matcher | {"hooks": [handler]})
        lines = [f"{'Wrote the hooks to' if file.save() else 'The hooks are already in'} {file.path}"]
        if root and ".local." not in self.host.project_file:
            lines.append("They name this machine's Python: keep them out of commits, or install with --global.")
        return [*lines, *self.switched_off(root), *self.steps_left(root)]

    def uninstall(self, root: str | None) -> list[str]:
        file = JsonFile(self.host.settings_file(root))
        for keys, _ in reversed(self._ours(file)):
            _, event, group, *_ = keys
            is_alone = len(file.value["hooks"][event][group]["hooks"]) == 1
            file.remove(keys[:3] if is_alone else keys)
        if not file.save():
            return []
        remove_folder(os.path.dirname(file.path))
        return [f"Removed the hooks from {file.path}"]

    def is_installed(self, root: str | None) -> bool:
        return bool(self._ours(JsonFile(self.host.settings_file(root))))

    def problem(self, root: str | None) -> str | None:
        """`None` if every event has our hook, and its command answers."""
        file = JsonFile(self.host.settings_file(root))
        commands = sorted({command for _, command in self._ours(file)})
        if missing := self._missing(file):
            fault: str | None = f"{file.path} has no hook of ours for {', '.join(missing)}"
        elif root and commands != [self.command()] and Trust().lacking(os.path.realpath(root)):
            fault = f"{file.path} names a command, which is not run because the project is not trusted"
        else:
            fault = next(filter(None, (_why_silent(command, root) for command in commands)), None)
        return fault and f"{fault}. Run: nested-skills install {self.host.name}{' --global' * (root is None)}"

    def steps_left(self, root: str | None) -> list[str]:
        """What only the user can do before the host runs the hooks."""
        file, title, steps = JsonFile(self.host.settings_file(root)), self.host.title, []
        if not self.host.reads_comments and not _is_plain_json(file.path):
            steps.append(f"{title} ignores a file with comments or trailing commas: take them out of {file.path}")
        if not self.host.reads_byte_order_mark and file.has_byte_order_mark:
            steps.append(f"{title} cannot read a file with a byte-order mark: save {file.path} without one.")
        places = [(str(keys[1]), int(keys[2]), int(keys[4])) for keys, _ in self._ours(file)]
        return steps + self.host.steps_left(root, places)

    def switched_off(self, root: str | None) -> list[str]:
        """Says so if the host's settings keep our hooks from running."""
        setting = self.host.why_hooks_are_off(self.host.settings([root] if root else []), [self.command()])
        return [f"The hooks are turned off by {setting}. Turn them on there."] if setting else []

    def _missing(self, file: JsonFile) -> list[str]:
        present = {keys[1] for keys, _ in self._ours(file)}
        return [event for event in self.host.events if event not in present]

    def _ours(self, file: JsonFile) -> list[tuple[Keys, str]]:
        """Where each of our handlers is, and its command. One that a user wrote by hand is ours too."""
        return [
            (("hooks", event, group_at, "hooks", handler_at), command)
            for event, groups in _member(file.value, "hooks", dict).items()
            for group_at, group in enumerate(groups if isinstance(groups, list) else [])
            for handler_at, handler in enumerate(_member(group, "hooks", list))
            if self._is_wholly_ours(command := _member(handler, "command", str))
        ]

    def _is_wholly_ours(self, command: str) -> bool:
        python = rf"{_SHELL_WORD} (?:-[A-Z]+ )*(?:-c {re.escape(_PROGRAM)}|-m nested_skills)"
        script = rf"(?:uvx |uv run |pipx run )?(?P<script>{_SHELL_WORD})"
        pattern = rf"(?:& )?(?:{python}|{script}) hook {self.host.name}(?: \|\| true|; exit 0)?"
        if not (match := re.fullmatch(pattern, command.strip())):
            return False
        name = re.split(r"[/\\]", match["script"] or "nested-skills")[-1]
        return name.strip("'\"") in ("nested-skills", "nested-skills.exe")


def _member(value: Any, key: str, kind: type) -> Any:
    return value[key] if isinstance(value, dict) and isinstance(value.get(key), kind) else kind()


def _is_plain_json(path: str) -> bool:
    try:
        json.loads(_core.read_text(path))
    except ValueError:
        return False
    return True


def _why_silent(command: str, directory: str | None) -> str | None:
    is_powershell = os.name == "nt" and command.startswith("& ")
    shell = ["powershell", "-NoProfile", "-Command"] if is_powershell else [shutil.which("sh") or "/bin/sh", "-c"]
    try:
        result = subprocess.run(
            [*shell, command],
            cwd=directory,
            input=json.dumps({"hook_event_name": PROBE}),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_PROBE_SECONDS,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        return f"The hook's command does not answer: {error}"
    if result.stdout.startswith('{"systemMessage": "nested-skills '):
        return None
    last_words = result.stderr.strip().rpartition("\n")[2] or "it printed no reply"
    return f"The hook's command does not answer: {last_words}"
