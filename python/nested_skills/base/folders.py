"""Where our own files are, and where a project starts."""

import os

from .. import _core
from .paths import is_within, real_path

PROJECT_FILE = "nested-skills.toml"
_NOWHERE = os.path.abspath(os.devnull)


def home_folder() -> str:
    """The user's home. If there is none, a path below which nothing can be read or made.

    A relative home would start in the project, which could then pass its own files off as the user's.
    """
    home = os.path.expanduser("~")
    return os.path.normpath(home) if os.path.isabs(home) else _NOWHERE


def expand_home(path: str) -> str:
    """`path`, with `home_folder` in place of a leading `~`."""
    first, _, rest = path.replace(os.sep, "/").partition("/")
    return os.path.normpath(f"{home_folder()}/{rest}") if first == "~" else path


def require_home(path: str) -> None:
    """Raises `OSError` if `path` lies in the user's home, and there is none."""
    if is_within(path, _NOWHERE):
        raise FileNotFoundError("there is no home folder to keep this in; set HOME to an absolute path")


def holds_home(folder: str) -> bool:
    """Whether a real path is the user's home, a folder above it, or the top of a file system."""
    return os.path.dirname(folder) == folder or is_within(real_path(home_folder()), folder)


def _own_folder(variable: str, on_windows: str, in_home: str) -> str:
    chosen = [os.environ.get(variable, ""), os.environ.get(on_windows, "") if os.name == "nt" else ""]
    base = next(filter(os.path.isabs, chosen), None) or os.path.join(home_folder(), in_home)
    return os.path.join(base, "nested-skills")


def user_folder() -> str:
    """Where the user's configuration and trust are kept."""
    return _own_folder("XDG_CONFIG_HOME", "APPDATA", ".config")


def state_home() -> str:
    """Where we keep what we remember between runs."""
    return _own_folder("XDG_STATE_HOME", "LOCALAPPDATA", os.path.join(".local", "state"))


def user_file() -> str:
    return os.path.join(user_folder(), "config.toml")


def trust_file() -> str:
    return os.path.join(user_folder(), "trust.json")


def global_container() -> str:
    return os.path.normpath(os.path.join(home_folder(), _core.GLOBAL_CONTAINER))


def project_root(directory: str = ".") -> str:
    """The git worktree around `directory`, else that directory."""
    real = real_path(directory)
    return _core.worktree_around(real) or real
