"""`nested-skills.toml` at a project's root, over the user's own `config.toml`."""

from __future__ import annotations

import os

from .. import _core
from ..base.folders import PROJECT_FILE, user_file
from ..base.wording import did_you_mean
from ..errors import ConfigError, SkillFileError
from . import checks, hints
from .options import DISCOVERY, PROGRAM, SESSION, Settings

_NAMES = {each.key or name: name for name, each in Settings.definitions.items() if name not in PROGRAM}
"""The option that each key of a file sets."""
_FOR_THE_USER_ALONE = ("edit_guard",)


def read_config(root: hints.StrPath | None) -> dict[str, hints.Any]:
    """`Session` options from the user's file and the project's. With `None` for the root, only from the user's.

    Each file's permissions stay a layer of their own, so that a project can only tighten the user's.
    """
    options = {"permissions": ()} | read_settings(root).given(DISCOVERY | SESSION)
    return {name: list(value) if isinstance(value, tuple) else value for name, value in options.items()}


def read_settings(root: hints.StrPath | None) -> Settings:
    """All that the files set. Raises `ConfigError`."""
    user = _read(user_file(), is_users=True)
    if root is None:
        return user
    project = read_project_file(root)
    if not user.usage:
        project = project.replace(usage=False)
    if user.skill_dirs:
        project = project.replace(skill_dirs=project.skill_dirs + user.skill_dirs)
    if user.skill_paths:
        project = project.replace(skill_paths={**user.skill_paths, **project.skill_paths})
    return user.replace(**project.given() | {"permissions": user.permissions + project.permissions})


def read_project_file(root: hints.StrPath) -> Settings:
    """What the project's own file sets, without the user's. Raises `ConfigError`."""
    return _read(os.path.join(root, PROJECT_FILE), is_users=False)


def _read(path: str, is_users: bool) -> Settings:
    try:
        table = _core.parse_toml(_core.read_text(path))
    except FileNotFoundError:
        return Settings()
    except SkillFileError as error:
        raise ConfigError(str(error)) from None
    except ValueError as error:
        line, problem = error.args
        raise ConfigError(f"{path}:{line}: is not valid TOML: {problem}") from None
    try:
        return _checked(table, is_users)
    except (TypeError, ValueError) as error:
        raise ConfigError(f"{path}: {error}") from None


def _checked(table: dict[str, object], is_users: bool) -> Settings:
    # First, because the keys that this release does not know may be a later one's.
    _require_version(table.pop("min_version", "0"))
    for key in table:
        if key not in _NAMES:
            raise TypeError(f"{key} is not an option.{did_you_mean(key, [*_NAMES, 'min_version'])}")
        if key in _FOR_THE_USER_ALONE and not is_users:
            raise ValueError(f"{key} is for each user to choose; move it to {user_file()}")
    checks.rules("permissions", table.get("permissions", {}))
    settings = Settings({_NAMES[key]: value for key, value in table.items()})
    settings.check_with_core()
    # What lies outside would be global, and so need no trust.
    for folder in () if is_users else settings.skill_dirs:
        if folder.startswith(("/", "\\", "~")) or folder[1:2] == ":" or ".." in folder.replace("\\", "/").split("/"):
            raise ValueError(
                f"skill_dirs must list folders inside the project, not {folder!r}; put it in {user_file()}"
            )
    for scope in settings.pinned:
        if os.path.isabs(scope) or os.path.normpath(scope).split(os.sep)[0] == "..":
            raise ValueError(f"pinned must list paths below the root, not {scope!r}")
    return settings


def _require_version(least: object) -> None:
    parts = least.split(".") if isinstance(least, str) else [""]
    if not all(part.isdecimal() for part in parts):
        raise TypeError(f'min_version must be a version in quotes, such as "{_core.VERSION}", not {least!r}')
    ours = [int(part) for part in _core.VERSION.partition("-")[0].split(".")]
    if [*ours, *[0] * len(parts)] < [int(part) for part in parts]:
        raise ValueError(
            f"min_version asks for nested-skills {least} or later, and this is {_core.VERSION}. Upgrade it."
        )
