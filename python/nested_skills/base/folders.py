"""Where our own files are, and where a project starts."""

import os

from .. import _core

PROJECT_FILE = "nested-skills.toml"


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


def project_root(directory: str = ".") -> str:
    """The git worktree around `directory`, else that directory."""
    real = os.path.realpath(directory)
    return _core.worktree_around(real) or real
