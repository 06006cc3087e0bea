"""One hook call, as a whole process, against starting Python."""

import json
import os
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from nested_skills.hosts.hooks.dialects import DIALECTS

import nested_skills as ns
from nested_skills.install.hooks import Hooks
from race import SUBJECT

BARE = "python -c pass"
COMMANDS = {
    "command": [str(Path(sys.executable).with_name("nested-skills")), "hook", "codex"],
    "installed": ["/bin/sh", "-c", Hooks(DIALECTS["codex"]).command()],
}
# The event, its shell command, whether each call is a new conversation's first, and whether it gets a reply.
CASES = {
    "start": ("SessionStart", "", True, None),
    "first touch": ("PostToolUse", "ls {}", True, True),
    "later touch": ("PostToolUse", "ls {}", False, False),
    "guard": ("PreToolUse", "echo x > {}/new.txt", False, False),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("how", COMMANDS)
def test_hook(race, tree, root, how, case, tmp_path):
    name, line, is_first, has_reply = CASES[case]
    ns.trust(root)
    skills = ns.discover(root).skills
    scope = max((skill.scope for skill in skills), key=lambda scope: scope.count("/") - (scope == "."), default=".")
    environment = os.environ | {"XDG_STATE_HOME": str(tmp_path)}
    conversations = count()

    def start(command, text=""):
        return subprocess.run(command, input=text.encode(), env=environment, capture_output=True, check=True)

    def hook():
        event = {"hook_event_name": name, "session_id": str(next(conversations) * is_first), "cwd": str(root)}
        event |= {"source": "startup", "tool_name": "Bash", "tool_input": {"command": line.format(scope)}}
        return start(COMMANDS[how], json.dumps(event))

    # A large scope takes several touches to announce.
    while not is_first and hook().stdout:
        pass
    label = tree if isinstance(tree, str) else f"{tree.name}/"
    outcome = race(f"hook {how}, {case}, {label}", hook, {BARE: lambda: start([sys.executable, "-c", "pass"])})
    assert outcome.results[SUBJECT].stderr == b""
    assert has_reply in (None, b"additionalContext" in outcome.results[SUBJECT].stdout)
    outcome.at_most(3, BARE)
