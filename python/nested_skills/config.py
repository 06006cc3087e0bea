"""`nested-skills.toml` at a project's root, over the user's own `config.toml`."""

from __future__ import annotations

import os

from . import _core, options
from .errors import ConfigError, SkillFileError
from .permissions import checked_rules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .options import StrPath

PROJECT_FILE = "nested-skills.toml"


def _pinned(name: str, value: object) -> list[str]:
    scopes = options.texts(name, value)
    for scope in scopes:
        if os.path.isabs(scope) or os.path.normpath(scope).split(os.sep)[0] == "..":
            raise ValueError(f"{name} must list paths below the root, not {scope!r}")
    return scopes


_KEYS = options.DISCOVERY | options.SESSION | {"permissions": checked_rules, "pinned": _pinned}


def user_folder() -> str:
    """Where the user's configuration and trust are kept."""
    base = os.environ.get("XDG_CONFIG_HOME", "")
    if not os.path.isabs(base):
        base = (os.name == "nt" and os.environ.get("APPDATA")) or os.path.join(os.path.expanduser("~"), ".config")
    return os.path.join(base, "nested-skills")


def user_file() -> str:
    return os.path.join(user_folder(), "config.toml")


def trust_file() -> str:
    return os.path.join(user_folder(), "trust.json")


def global_container() -> str:
    return os.path.normpath(os.path.join(os.path.expanduser("~"), _core.GLOBAL_CONTAINER))


def project_root(directory: StrPath = ".") -> str:
    """The git worktree around `directory`, else that directory."""
    real = os.path.realpath(directory)
    return _core.worktree_around(real) or real


def read_config(root: StrPath | None) -> dict[str, Any]:
    """`Session` options from the user's file and the project's. With `None` for the root, only from the user's.

    Each file's permissions stay a layer of their own, so that a project can only tighten the user's.
    """
    paths = [user_file()] if root is None else [user_file(), os.path.join(root, PROJECT_FILE)]
    files = [_read(path) for path in paths]
    merged = {key: value for file in files for key, value in file.items()}
    return merged | {"permissions": [file["permissions"] for file in files if "permissions" in file]}


def overlaid(config: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """A flag or a host's option wins over the files, except that lists of ignores and pins add up."""
    added = {name: config[name] + given[name] for name in ("ignore", "pinned") if name in config and name in given}
    return config | given | added


def discovery_part(config: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in config.items() if key in options.DISCOVERY}


def _read(path: str) -> dict[str, Any]:
    try:
        table = _core.parse_toml(_core.read_text(path))
    except FileNotFoundError:
        return {}
    except SkillFileError as error:
        raise ConfigError(str(error)) from None
    except ValueError as error:
        line, problem = error.args
        raise ConfigError(f"{path}:{line}: is not valid TOML: {problem}") from None
    try:
        config = options.checked(table, _KEYS)
        _core.check_options(options.for_core(discovery_part(config)))
    except (TypeError, ValueError) as error:
        raise ConfigError(f"{path}: {error}") from None
    return config
