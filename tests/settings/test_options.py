import inspect
import subprocess
import sys
import typing

import pytest

import nested_skills as ns
from fixtures import build
from nested_skills.settings.options import DISCOVERY, PROGRAM, SESSION, Settings


def test_the_exported_types_have_exactly_the_defined_options():
    assert typing.get_type_hints(ns.DiscoverOptions).keys() == DISCOVERY.keys()
    assert typing.get_type_hints(ns.ConversationOptions).keys() == (SESSION | PROGRAM).keys()
    assert "stable_prompt: keep the catalog fixed" in inspect.getdoc(ns.SessionOptions)


def test_settings_never_change():
    scopes = ["a"]
    settings = Settings({"pinned": scopes})
    scopes.append("b")
    with pytest.raises(AttributeError, match="never change"):
        settings.gate = False
    assert (settings.pinned, settings.replace(gate=False).gate, settings.gate) == (("a",), False, True)
    assert settings == Settings({"pinned": ("a",), "gate": True}) != Settings()


def test_a_project_cannot_turn_the_guard_off(root):
    with pytest.raises(ns.ConfigError, match="edit_guard is for each user to choose"):
        ns.read_config(build(root, {"nested-skills.toml": "edit_guard = false"}))


def test_a_type_checker_catches_a_misspelt_option(tmp_path):
    calls = ["ns.Session('.', {})", "ns.Session.restore(dict(), {})", "ns.cost(ns.discover(), {})"]
    pytest.importorskip("mypy")
    calls += ["NestedSkills('.', {})", "NestedSkillsMiddleware('.', {})"]
    lines = [
        "import nested_skills as ns",
        "from nested_skills.hosts.deepagents import NestedSkillsMiddleware",
        "from nested_skills.hosts.pydantic_ai import NestedSkills",
        "ns.Session('.', **ns.read_config('.'))",
        *(call.format(option) for call in calls for option in ("stable_prompt=True", "stable_promt=True")),
    ]
    program = build(tmp_path, {"program.py": "\n".join(lines)}) / "program.py"
    result = subprocess.run([sys.executable, "-m", "mypy", program], capture_output=True, text=True)
    errors = [line for line in result.stdout.splitlines() if ": error: " in line]
    assert ['Unexpected keyword argument "stable_promt"' in line for line in errors] == [True] * len(calls), errors
