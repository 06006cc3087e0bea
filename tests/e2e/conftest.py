"""Fixtures for tests that run real agents.

A test that takes `host` runs once for each. To narrow it:
`@pytest.mark.parametrize("host", [Opencode], indirect=True)`.
"""

import os
import subprocess
from pathlib import Path

import pytest

from agent_hosts import Claude, Codex, CodexCodeMode, Copilot, Gemini, Host, find_tool
from opencode_hosts import Opencode, Opencode2

HOSTS = (Opencode, Opencode2, Codex, CodexCodeMode, Gemini, Claude, Copilot)


def unavailable(reason: str) -> None:
    """A skip in CI would pass unnoticed, so there it is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture
def project(tmp_path: Path) -> Path:
    """An empty git repository."""
    folder = tmp_path / "project"
    subprocess.run(["git", "init", "--quiet", folder], env={"PATH": os.environ["PATH"]}, check=True)
    return folder


@pytest.fixture(params=HOSTS, ids=lambda kind: kind.name)
def host(request: pytest.FixtureRequest, tmp_path: Path, project: Path) -> Host:
    if reason := request.param.why_unavailable():
        unavailable(reason)
    return request.param(tmp_path / "home", project)


@pytest.fixture
def tmux() -> None:
    """For a test that calls `Opencode.tui`."""
    if not find_tool("tmux"):
        unavailable("tmux is not installed")


@pytest.fixture
def powershell() -> None:
    if not find_tool("pwsh"):
        unavailable("pwsh is neither in .tools/bin nor on PATH: `make test` installs it where micromamba is")
