"""Installing the plugin: a copy of its folder, and an entry for that in opencode's configuration.

opencode 2 takes only a folder for an entry. The folder is named like a file so that entries for the single file of
release 0.1 still lead to it. It is not in `plugins/`, because opencode 1 drops the options of what it finds there.
"""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress

from .. import _core
from ..base.atomic import write_atomically
from ..base.folders import home_folder
from ..base.paths import is_link, real_path
from ..base.shells import find_program
from ..errors import SkillError
from ..hosts import opencode as adapter
from ..hosts.opencode.native import config_folder
from ..hosts.serve.service import PROTOCOL_VERSION
from ..policy.trust import Trust
from ..policy.undecided import PROTECTED_MENTION, REFUSAL
from .empties import note_file, remove_folder
from .git_files import is_tracked
from .opencode_config import PluginLists
from .place import Choices, Place, missing_notice
from .programs import output_of, version_of

_SHIPPED = os.path.join(os.path.dirname(adapter.__file__), "plugin")
_SIGNATURE = "// The nested-skills plugin for opencode."
_SETTINGS, _PERSONAL = "settings.json", "personal.json"
_OTHER_PLUGIN = "opencode-nested-skills"


def files(place: Place) -> list[str]:
    folder = _folder(place)
    personal = [] if place.shared else [os.path.join(folder, _PERSONAL)]
    if _adds_to_shared(place):
        return personal
    config = _lists(place).file_for_entry(place.shared)
    # A file that holds the user's own settings is theirs to commit or not.
    is_ours = place.shared or _lists(place).holds_only_entry(config)
    return [*(os.path.join(folder, name) for name in _contents()), *personal, *([config.path] if is_ours else [])]


def install(place: Place, choices: Choices) -> list[str]:
    folder, lists = _folder(place), _lists(place)
    if os.path.lexists(folder) and not _is_ours(folder):
        raise SkillError(f"{folder} is in the way, and is not our plugin. Move it, then try again.")
    if os.path.isfile(folder) and place.root and not place.shared and is_tracked(folder):
        raise SkillError(f"{folder} is tracked by git, so it was left as it is. To update it, add --shared.")
    config = lists.add_entry(place.shared)
    contents = {} if _adds_to_shared(place) else _contents(missing_notice(choices.source) if place.shared else None)
    if not place.shared:
        contents[_PERSONAL] = _json({"python": sys.executable, "root": choices.root})
    if os.path.isfile(folder):
        os.remove(folder)
    note_file(folder, None)
    for name, content in contents.items():
        write_atomically(os.path.join(folder, name), content.encode())
    config.save()
    return [
        f"Wrote {folder}, and listed it in {config.path}. Restart opencode if it is running.",
        *steps_left(place, place.root),
    ]


def uninstall(place: Place) -> list[str]:
    folder = _folder(place)
    if _adds_to_shared(place):
        with suppress(FileNotFoundError):
            os.remove(personal := os.path.join(folder, _PERSONAL))
            return [f"Removed {personal}."]
        return []
    if place.shared and not _is_shared(folder):
        return []
    lines = _lists(place).remove_entries()
    if _is_ours(folder):
        for path in (
            [folder] if os.path.isfile(folder) else [os.path.join(folder, n) for n in (*_contents(), _PERSONAL)]
        ):
            with suppress(FileNotFoundError):
                os.remove(path)
        with suppress(OSError):
            os.rmdir(folder)
        remove_folder(os.path.dirname(folder))
        lines.append(f"Removed {folder}.")
    return lines


def is_installed(place: Place) -> bool:
    folder = _folder(place)
    if _adds_to_shared(place):
        return os.path.exists(os.path.join(folder, _PERSONAL))
    return _is_shared(folder) if place.shared else _lists(place).has_entry()


def problem(place: Place) -> str | None:
    """Why opencode would not load the plugin, or the plugin would get no answer from Python."""
    folder, again = _folder(place), place.again("opencode")
    if not _is_ours(folder):
        return f"{folder} is missing, or is not our plugin. {again}"
    if os.path.isfile(folder):
        return f"{folder} is from another release, and opencode 2 does not load it. {again}"
    if lost := [name for name in _contents() if not os.path.isfile(os.path.join(folder, name))]:
        return f"{folder} lacks {lost[0]}. {again}"
    if not _lists(place).has_entry():
        return f"opencode's configuration does not list {folder}. {again}"
    python = _read_json(folder, _PERSONAL).get("python")
    if python and python != sys.executable and place.root and Trust().lacking(real_path(place.root)):
        return f"{folder} names a program, which is not run because the project is not trusted. {again}"
    command = [python, "-E", "-P", "-m", "nested_skills"] if python and os.path.exists(python) else []
    if not (command := command or list(filter(None, [find_program("nested-skills")]))):
        personal = Place(place.root).again("opencode")
        return f"nested-skills is not on your PATH. Put it there, or name it for yourself alone. {personal}"
    if (spoken := _protocol_of(command)) is None:
        return f"{command[0]} does not answer. {again}"
    is_stale = python == sys.executable and not _is_shared(folder) and _differs(folder)
    return f"{folder} is from another release. {again}" if is_stale or spoken != PROTOCOL_VERSION else None


def steps_left(place: Place, root: str | None) -> list[str]:
    lists = [_lists(Place(owner)) for owner in dict.fromkeys([root, None])]
    return [
        f"Left for you: remove {_OTHER_PLUGIN} from {path}. Our entry takes the same options."
        for each in lists
        for path, spec in each.specs()
        if _OTHER_PLUGIN in spec
    ]


def switched_off(root: str | None) -> list[str]:
    """What keeps opencode from loading the plugin. Each switch counts only in the versions that have it."""
    major = (version() or "").partition(".")[0]
    variables = [] if major == "2" else ["OPENCODE_PURE"]
    variables += [] if is_installed(Place(None)) else ["OPENCODE_DISABLE_PROJECT_CONFIG"]
    lines = [
        f"{name} is set, so opencode does not load the plugin."
        for name in variables
        if os.environ.get(name, "").lower() in ("1", "true")
    ]
    if major not in ("", "1", "2"):
        lines.append(f"The plugin is made for opencode 1 and 2, and yours is {version()}.")
    if major != "1" and (path := _lists(Place(root)).turned_off_in()):
        lines.append(f"An entry that starts with - in {path} turns the plugin off.")
    return lines


def version() -> str | None:
    return version_of("opencode")


def _protocol_of(command: list[str]) -> object:
    try:
        # No project is named, so that the answer takes no walk.
        answer = output_of([*command, "serve", "--opencode"], json.dumps({"method": "version"}), home_folder())[0]
        return json.loads(answer.splitlines()[-1])["result"]["version"]
    except (OSError, LookupError, TypeError, ValueError):
        return None


def _folder(place: Place) -> str:
    owner = config_folder() if place.root is None else os.path.join(os.path.abspath(place.root), ".opencode")
    return os.path.join(owner, "nested-skills.js")


def _lists(place: Place) -> PluginLists:
    return PluginLists(place.root, _folder(place))


def _contents(missing: str | None = None) -> dict[str, str]:
    """The files that are the same for everyone. Only a shared copy says what to do if the command is `missing`."""
    names = sorted(name for name in os.listdir(_SHIPPED) if name.endswith(".js"))
    refusal = REFUSAL.format(why="nested-skills is not answering")
    settings = _json({"missing": missing, "protected": PROTECTED_MENTION, "refusal": refusal})
    return {name: _read(_SHIPPED, name) for name in names} | {_SETTINGS: settings}


def _differs(folder: str) -> bool:
    return any(_read(folder, name) != content for name, content in _contents().items())


def _is_ours(folder: str) -> bool:
    return not is_link(folder) and (_read(folder, "index.js") or _read(folder)).startswith(_SIGNATURE)


def _is_shared(folder: str) -> bool:
    return "missing" in _read_json(folder, _SETTINGS)


def _adds_to_shared(place: Place) -> bool:
    """Whether this is a personal install beside a shared copy, which only names this Python and the root."""
    return not place.shared and _is_shared(_folder(place))


def _json(values: dict[str, str | None]) -> str:
    return json.dumps({key: value for key, value in values.items() if value}, indent=2, ensure_ascii=False) + "\n"


def _read(*path: str) -> str:
    try:
        return _core.read_text(os.path.join(*path)).replace("\r\n", "\n")
    except (OSError, SkillError):
        return ""


def _read_json(folder: str, name: str) -> dict[str, str]:
    with suppress(ValueError, AttributeError):
        return {key: value for key, value in json.loads(_read(folder, name)).items() if isinstance(value, str)}
    return {}
