"""One person commits a shared install. A colleague with the command gets skills, and one without it is told."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import nested_skills as ns
from agent_hosts import Claude, Codex, Copilot, Gemini, read, say
from fixtures import COMMAND, build, git, skill
from nested_skills.install.installers import INSTALLABLE_HOSTS
from opencode_hosts import Opencode, Opencode2

KINDS = [Opencode, Opencode2, Codex, Gemini, Claude, Copilot]
SOURCE = "git+https://git.example.org/tools/nested-skills"
pytestmark = pytest.mark.parametrize("host", KINDS, indirect=True, ids=lambda kind: kind.name)


def nested_skills(command, home, project, *words):
    environment = {"HOME": str(home), "PATH": os.defpath}
    subprocess.run([command, *words], cwd=project, env=environment, check=True, capture_output=True)


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """The team's repository, set up for every agent at once."""
    home, project = tmp_path_factory.mktemp("first-home"), tmp_path_factory.mktemp("origin")
    git(build(project, skill("api/.agents/skills/migrate", "API-NEWS"), {"api/a.ts": "A-TEXT\n"}), "init")
    nested_skills(COMMAND, home, project, "install", *INSTALLABLE_HOSTS, "--shared", "--source", SOURCE)
    git(project, "add", ".")
    git(project, "commit", "-m", "Set up nested skills")
    return project


@pytest.fixture(autouse=True)
def clone(host, origin):
    git(host.project, "pull", origin)


def install_command(folder):
    """Our command, from another Python environment."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": str(folder)}))
    (packages / "ours.pth").write_text(f"{Path(ns.__file__).parents[1]}\n{sysconfig.get_path('purelib')}\n")
    script = folder / "bin/nested-skills"
    script.write_text(f"#!{folder}/bin/python\nfrom nested_skills.cli import main\nraise SystemExit(main())\n")
    script.chmod(0o755)
    return script


def is_told(run):
    # Gemini CLI prints a new hook's command, which holds the message too.
    shown = re.sub(r"(?m)^echo '.*", "", f"{run.stdout}\n{run.stderr}")
    # opencode 2 shows a plugin's message as a line of the conversation.
    shown += run.requests[0].text
    return "This project uses nested-skills" in shown and "git.example.org" in shown


def test_a_colleague_with_the_command_only_trusts(host):
    command = install_command(host.home / "tools")
    host.more_path.append(command.parent)
    nested_skills(command, host.home, host.project, "trust")
    run = host.run([read("api/a.ts")])
    assert [request.text.count("API-NEWS") for request in run.requests] == [0, 1]
    assert not is_told(run)


def test_a_colleague_without_it_is_told_and_works_on(host):
    # Without a terminal, Claude Code shows a hook's message only in its full stream, and Codex not at all.
    args = ["--output-format", "stream-json", "--verbose"] if isinstance(host, Claude) else []
    run = host.run([read("api/a.ts"), say("all finished")], args=args)
    assert (run.status, "all finished" in run.stdout) == (0, True)
    assert ("A-TEXT" in run.requests[1].text, "API-NEWS" in run.requests[1].text) == (True, False)
    assert is_told(run) or isinstance(host, Codex)
