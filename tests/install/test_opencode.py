import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import nested_skills as ns
from fixtures import COMMAND, Link, build, git
from host_shells import fake_program
from nested_skills.install import opencode as setup
from nested_skills.install.place import Choices, Place

COMMENTED = '\ufeff{\r\n\t// mine\r\n\t"plugin": [\r\n\t\t"other", // too\r\n\t],\r\n\t"theme": "x"\r\n}\r\n'.encode()
PLUGIN = ".opencode/nested-skills.js"
ENTRY = f'{{"plugin": [["./{PLUGIN}", {{"gate": false}}]]}}'
RELEASED = (Path(__file__).parents[1] / "e2e/stored/plugin-0.1.0.js").read_bytes()
GLOBAL = Place(None)


@pytest.fixture
def place(root):
    return Place(str(root))


def files(folder):
    paths = (path for path in folder.rglob("*") if ".git" not in path.parts)
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in paths}


def run(root, *words, **variables):
    path = os.pathsep.join([str(root / "bin"), os.path.dirname(COMMAND), os.environ["PATH"]])
    environment = os.environ | {"PATH": path} | variables
    return subprocess.run([COMMAND, *words], cwd=root, env=environment, capture_output=True, text=True)


def commit(root):
    git(root, "init", "--quiet")
    git(root, "add", ".")
    git(root, "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "--quiet", "--message", "Start")


def changes(root):
    return subprocess.check_output(["git", "status", "--porcelain"], cwd=root, text=True)


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("existing", [{}, {"opencode.jsonc": COMMENTED}, {".opencode/opencode.json": COMMENTED}])
def test_install_repeats_and_uninstall_restores_every_byte(root, existing, shared):
    before, place = files(build(root, existing)), Place(str(root), shared)
    assert not setup.is_installed(place)
    setup.install(place, Choices())
    once = files(root)
    setup.install(place, Choices())
    assert files(root) == once
    assert [setup.is_installed(each) for each in (place, place._replace(shared=not shared), GLOBAL)] == [1, 0, 0]
    assert len(setup.uninstall(place)) == 2
    assert files(root) == before
    assert setup.uninstall(place) == []


@pytest.mark.parametrize("tracked", [["a.txt"], ["opencode.json"], ["opencode.json", ".opencode/opencode.json"]])
def test_a_personal_install_stays_out_of_git(root, tracked):
    commit(build(root, dict.fromkeys(tracked, "{}")))
    before = files(root)
    assert run(root, "install", "opencode").returncode == 0
    assert (changes(root), "answering" in run(root, "doctor").stdout) == ("", True)
    run(root, "uninstall", "opencode")
    assert files(root) == before


def test_a_personal_install_adds_only_its_python_to_a_shared_one(root, place):
    git(root, "init", "--quiet")
    run(root, "install", "opencode", "--shared", "--source", "https://example.com/ours.git")
    commit(root)
    shared = files(root)
    assert not [name for name, data in shared.items() if data and (sys.prefix.encode() in data or bytes(root) in data)]
    run(root, "install", "opencode", "--shared")
    assert run(root, "install", "opencode").returncode == 0
    assert (changes(root), files(root).keys() - shared.keys()) == ("", {str(Path(PLUGIN, "personal.json"))})
    run(root, "uninstall", "opencode")
    assert files(root) == shared


def test_the_first_releases_file_is_replaced_and_its_options_stay(root, place):
    build(root, {"opencode.json": ENTRY, PLUGIN: RELEASED})
    assert "opencode 2 does not load it" in setup.problem(place)
    setup.install(place, Choices())
    assert ((root / "opencode.json").read_text(), setup.problem(place)) == (ENTRY, None)


def test_a_committed_copy_of_that_file_is_replaced_only_for_everyone(root, place):
    commit(build(root, {"opencode.json": ENTRY, PLUGIN: RELEASED}))
    assert ("--shared" in run(root, "install", "opencode").stderr, changes(root)) == (True, "")
    assert run(root, "install", "opencode", "--shared").returncode == 0
    assert (root / PLUGIN / "index.js").exists()


def test_an_entry_in_the_form_of_opencode_2_is_known(root, place):
    build(root, {"opencode.json": (config := json.dumps({"plugins": [{"package": f"./{PLUGIN}"}]}))})
    setup.install(place, Choices())
    assert (root / "opencode.json").read_text() == config


def test_the_other_plugin_is_pointed_out(root, place):
    build(root, {"opencode.json": '{"plugin": ["opencode-nested-skills"]}'})
    assert "remove opencode-nested-skills" in run(root, "install", "opencode").stdout


def test_a_global_install_adds_to_the_list_that_counts(home):
    folder = build(home / ".config/opencode", {"opencode.json": '{"plugin": ["other"]}', "opencode.jsonc": "{}"})
    setup.install(GLOBAL, Choices())
    assert json.loads((folder / "opencode.json").read_text()) == {"plugin": ["other", "./nested-skills.js"]}
    assert (folder / "opencode.jsonc").read_text() == "{}"
    assert (setup.is_installed(GLOBAL), setup.problem(GLOBAL)) == (True, None)


@pytest.mark.parametrize(
    "existing",
    [
        {"opencode.json": "{"},
        {"opencode.json": '{"plugin": "x"}'},
        {PLUGIN: "// the user's own"},
        {f"{PLUGIN}/index.js": "// the user's own"},
        {PLUGIN: Link("../elsewhere")},
    ],
)
def test_what_cannot_be_edited_is_left_alone(root, place, existing):
    before = files(build(root, existing))
    with pytest.raises(ns.SkillError, match="then try again"):
        setup.install(place, Choices())
    assert files(root) == before


def test_problems(root, place):
    setup.install(place, Choices())
    plugin = root / PLUGIN
    (plugin / "bridge.js").write_text("// older\n")
    assert "another release" in setup.problem(place)

    program = fake_program(root / "python", f"open({str(root / 'python.ran')!r}, 'w')")
    (plugin / "personal.json").write_text(json.dumps({"python": str(program)}))
    assert "not trusted" in setup.problem(place)
    assert not (root / "python.ran").exists()
    ns.trust(root)
    assert "does not answer" in setup.problem(place)

    (plugin / "bridge.js").unlink()
    assert "lacks bridge.js" in setup.problem(place)
    (plugin / "index.js").unlink()
    assert "is missing" in setup.problem(place)


@pytest.mark.parametrize(
    ("version", "more_entries", "variables", "answers"),
    [
        ("1.19.5", ["-*"], {}, True),
        ("1.19.5", [], {"OPENCODE_PURE": "1"}, False),
        ("2.2.5", [], {"OPENCODE_PURE": "1"}, True),
        ("2.2.5", ["-*"], {}, False),
        ("2.2.5", [], {"OPENCODE_DISABLE_PROJECT_CONFIG": "true"}, False),
        ("3.0.0", [], {}, False),
    ],
)
def test_doctor_knows_what_each_version_would_load(root, version, more_entries, variables, answers):
    build(root, {"opencode.json": json.dumps({"plugin": [f"./{PLUGIN}", *more_entries]})})
    fake_program(root / "bin/opencode", f"print({version!r})")
    run(root, "install", "opencode")
    checkup = json.loads(run(root, "doctor", "--json", **variables).stdout)["hosts"][0]
    assert (checkup["version"], checkup["answering"]) == (version, answers)
