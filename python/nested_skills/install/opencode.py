"""Installing the plugin: a copy of plugin.js that names this Python, and an entry for it in opencode's configuration.

The copy is not in `plugins/`, because opencode drops the options of a file that it finds there by itself.
A `root` of `None` means the user's own configuration.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys

from .. import _core
from ..base.atomic import write_atomically
from ..errors import SkillError
from ..hosts.opencode.native import config_folder
from ..hosts.serve.service import PROTOCOL_VERSION
from ..policy.trust import Trust
from .empties import note_file, remove_folder
from .jsonc import JsonFile

_FILE = "nested-skills.js"
_OTHER_PLUGIN = "opencode-nested-skills"
_PYTHON_LINE = re.compile(r'^const PYTHON = (null|"(?:[^"\\\n]|\\.)*");?$', re.MULTILINE)
_PATIENCE_SECONDS = 10


def install(root: str | None) -> list[str]:
    plugin, files = _plugin_path(root), _config_files(root)
    if os.path.lexists(plugin) and _python_line(plugin) is None:
        raise SkillError(f"{plugin} is in the way, and is not our plugin. Move it, then try again.")
    config = next((file for file in files if _entries(file, plugin)), files[0])
    if not _entries(config, plugin):
        config.append(["plugin"], "./" + os.path.relpath(plugin, os.path.dirname(config.path)).replace(os.sep, "/"))
    note_file(plugin, None)
    write_atomically(plugin, _source(sys.executable).encode())
    config.save()
    return [f"Wrote {plugin}, and listed it in {config.path}. Restart opencode if it is running.", *steps_left(root)]


def steps_left(root: str | None) -> list[str]:
    return [
        f"Left for you: remove {_OTHER_PLUGIN} from {file.path}. Our entry takes the same options."
        for file in _config_files(root) + ([] if root is None else _config_files(None))
        if any(_OTHER_PLUGIN in spec for spec in _specs(file))
    ]


def uninstall(root: str | None) -> list[str]:
    plugin, lines = _plugin_path(root), []
    for file in _config_files(root):
        for at in reversed(_entries(file, plugin)):
            lines.append(f"Removed {json.dumps(file.value['plugin'][at])} from {file.path}.")
            file.remove(["plugin", at])
        file.save()
    if _python_line(plugin):
        os.remove(plugin)
        remove_folder(os.path.dirname(plugin))
        lines.append(f"Removed {plugin}.")
    return lines


def is_installed(root: str | None) -> bool:
    return any(_entries(file, _plugin_path(root)) for file in _config_files(root))


def problem(root: str | None) -> str | None:
    """Why the installed plugin would get no answer from its Python, or `None`."""
    plugin = _plugin_path(root)
    again = f"Run: nested-skills install opencode{' --global' * (root is None)}"
    if (line := _python_line(plugin)) is None:
        return f"{plugin} is missing, or is not our plugin. {again}"
    python = json.loads(line[1])
    if python != sys.executable and root is not None and Trust().lacking(os.path.realpath(root)):
        return f"{plugin} names a program, which is not run because the project is not trusted. {again}"
    command = [python, "-E", "-P", "-m", "nested_skills"] if python and os.path.exists(python) else ["nested-skills"]
    try:
        # No project is named, so that the answer takes no walk.
        request = json.dumps({"method": "version"})
        answer = subprocess.run(
            [*command, "serve", "--opencode"],
            input=request.encode(),
            capture_output=True,
            cwd=os.path.expanduser("~"),
            timeout=_PATIENCE_SECONDS,
        )
        version = json.loads(answer.stdout.splitlines()[-1])["result"]["version"]
    except (OSError, LookupError, TypeError, ValueError, subprocess.TimeoutExpired):
        return f"{python or command[0]} does not answer. {again}"
    is_stale = python == sys.executable and line.string != _source(python)
    return f"{plugin} is from another release. {again}" if is_stale or version != PROTOCOL_VERSION else None


def _source(python: str) -> str:
    shipped = _core.read_text(
        os.path.join(os.path.dirname(os.path.dirname(__file__)), "hosts", "opencode", "plugin.js")
    )
    return _PYTHON_LINE.sub(lambda _: f"const PYTHON = {json.dumps(python)}", shipped)


def _python_line(plugin: str) -> re.Match[str] | None:
    try:
        return _PYTHON_LINE.search(_core.read_text(plugin))
    except (OSError, SkillError):
        return None


def _plugin_path(root: str | None) -> str:
    return os.path.join(config_folder() if root is None else os.path.join(os.path.abspath(root), ".opencode"), _FILE)


def _config_files(root: str | None) -> list[JsonFile]:
    """The files whose `plugin` list counts, the best one to add to first."""
    names = ["opencode.jsonc", "opencode.json"]
    if root is None:
        paths = [os.path.join(config_folder(), name) for name in (*names, "config.json")]
    else:
        paths = [os.path.abspath(os.path.join(root, folder, name)) for folder in ("", ".opencode") for name in names]
    files = [JsonFile(path) for path in paths if os.path.exists(path)] or [JsonFile(paths[1])]
    # A project's lists are joined, but one global list replaces the others.
    return files if root is not None else [file for file in files if "plugin" in file.value][:1] or files


def _specs(file: JsonFile) -> list[str]:
    """What each entry of `plugin` names. An entry is a string, or a string and its options."""
    entries = file.value.get("plugin")
    entries = entries if isinstance(entries, list) else []
    return [str(entry[0] if entry and isinstance(entry, list) else entry) for entry in entries]


def _entries(file: JsonFile, plugin: str) -> list[int]:
    paths = (os.path.join(os.path.dirname(file.path), spec.removeprefix("file://")) for spec in _specs(file))
    return [at for at, path in enumerate(paths) if os.path.normpath(path) == os.path.normpath(plugin)]
