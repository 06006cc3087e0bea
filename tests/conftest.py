import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow, HealthCheck.filter_too_much],
)
settings.register_profile("thorough", settings.get_profile("quick"), derandomize=False, max_examples=5000)
settings.load_profile("quick")


def pytest_configure(config):
    """Discovery looks upward for a repository and for ignore files, so none may lie above the tests' folders."""
    wanted = config.option.basetemp or os.environ.get("PYTEST_DEBUG_TEMPROOT") or tempfile.gettempdir()
    if not _has_git_above(wanted):
        return
    usable = [folder for folder in ("/tmp", "/var/tmp", "/dev/shm") if os.access(folder, os.W_OK)]
    if not (free := [folder for folder in usable if not _has_git_above(folder)]):
        raise pytest.UsageError(f"{wanted} is in a git repository; give --basetemp a folder that is not")
    config.option.basetemp = None
    os.environ["PYTEST_DEBUG_TEMPROOT"] = free[0]


def _has_git_above(folder):
    folder = Path(folder).resolve()
    return any((above / name).exists() for above in (folder, *folder.parents) for name in (".git", ".gitignore"))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees or changes the real user's skills, configuration or git settings."""
    folder = tmp_path_factory.mktemp("home").resolve()
    for name in list(os.environ):
        if name.startswith(("XDG_", "GIT_", "NESTED_SKILLS_", "CODEX_", "CLAUDE_", "GEMINI_", "COPILOT_", "CURSOR_")):
            monkeypatch.delenv(name)
    # With these, our own files are at the same paths on every system.
    for name, below in {"HOME": "", "USERPROFILE": "", "APPDATA": ".config", "LOCALAPPDATA": ".local/state"}.items():
        monkeypatch.setenv(name, str(folder / below))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return folder


@pytest.fixture
def root(tmp_path):
    """An empty project."""
    folder = tmp_path.resolve() / "repo"
    folder.mkdir()
    return folder
