import json
import sys

import pytest

import nested_skills as ns
from fixtures import Link, build
from nested_skills.install import opencode as setup

COMMENTED = '\ufeff{\r\n\t// mine\r\n\t"plugin": [\r\n\t\t"other", // too\r\n\t],\r\n\t"theme": "x"\r\n}\r\n'.encode()


def files(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("existing", [{}, {"opencode.jsonc": COMMENTED}, {".opencode/opencode.json": COMMENTED}])
def test_install_repeats_and_uninstall_restores_every_byte(root, existing):
    before = files(build(root, existing))
    assert not setup.is_installed(str(root))
    setup.install(str(root))
    once = files(root)
    setup.install(str(root))
    assert files(root) == once
    assert (setup.is_installed(str(root)), setup.problem(str(root)), setup.is_installed(None)) == (True, None, False)
    assert len(setup.uninstall(str(root))) == 2
    assert files(root) == before
    assert setup.uninstall(str(root)) == []


def test_the_users_options_survive_another_install(root):
    config = '{"plugin": ["opencode-nested-skills", ["./.opencode/nested-skills.js", {"gate": false}]]}'
    build(root, {"opencode.json": config})
    assert "remove opencode-nested-skills" in setup.install(str(root))[1]
    assert (root / "opencode.json").read_text() == config


def test_a_global_install_adds_to_the_list_that_counts(home):
    folder = build(home / ".config/opencode", {"opencode.json": '{"plugin": ["other"]}', "opencode.jsonc": "{}"})
    setup.install(None)
    assert json.loads((folder / "opencode.json").read_text()) == {"plugin": ["other", "./nested-skills.js"]}
    assert (folder / "opencode.jsonc").read_text() == "{}"
    assert (setup.is_installed(None), setup.problem(None)) == (True, None)


@pytest.mark.parametrize(
    "existing",
    [
        {"opencode.json": "{"},
        {"opencode.json": '{"plugin": "x"}'},
        {".opencode/nested-skills.js": "// the user's own"},
        {".opencode/nested-skills.js": Link("../elsewhere")},
    ],
)
def test_what_cannot_be_edited_is_left_alone(root, existing):
    before = files(build(root, existing))
    with pytest.raises(ns.SkillError, match="then try again"):
        setup.install(str(root))
    assert files(root) == before


def test_problems(root):
    setup.install(str(root))
    plugin = root / ".opencode/nested-skills.js"
    installed = plugin.read_text()
    plugin.write_text(installed + "// older\n")
    assert "another release" in setup.problem(str(root))

    program = build(root, {"python": '#!/bin/sh\ntouch "$0.ran"\n'}) / "python"
    program.chmod(0o755)
    plugin.write_text(installed.replace(sys.executable, str(program)))
    assert "not trusted" in setup.problem(str(root))
    assert not (root / "python.ran").exists()
    ns.trust(root)
    assert "does not answer" in setup.problem(str(root))

    plugin.unlink()
    assert "is missing" in setup.problem(str(root))
