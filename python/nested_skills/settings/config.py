"""`nested-skills.toml` at a project's root, over the user's own `config.toml`."""

from __future__ import annotations

import os

from .. import _core
from ..base.folders import PROJECT_FILE, user_file
from ..errors import ConfigError, SkillFileError
from ..policy.permissions import checked_rules
from . import options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .options import StrPath


def _pinned(name: str, value: object) -> list[str]:
    scopes = options.texts(name, value)
    for scope in scopes:
        if os.path.isabs(scope) or os.path.normpath(scope).split(os.sep)[0] == "..":
            raise ValueError(f"{name} must list paths below the root, not {scope!r}")
    return scopes


_KEYS = options.DISCOVERY | options.SESSION | {"permissions": checked_rules, "pinned": _pinned}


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
