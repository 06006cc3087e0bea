"""`install`, `uninstall` and `doctor`."""

import json
import os
import subprocess
import sys

import pytest

import nested_skills as ns
from fixtures import Link, build, git, only_on_unix, run, skill
from hook_events import HOSTS, Reply
from host_shells import HOOK_SHELL, fake_program, python_at, require, start_with
from nested_skills.base.shells import quoted
from nested_skills.install import programs
from nested_skills.install.jsonc import JsonFile

PROJECT_FILES = {
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "claude": ".claude/settings.local.json",
}
USER_FILES = PROJECT_FILES | {"claude": ".claude/settings.json"}
THEIRS = (
    '\ufeff// mine\r\n{\r\n\t"theme": "é", /* dark */\r\n\t"hooks": {\r\n'
    '\t\t"SessionStart": [{"hooks": [{"type": "command", "command": "echo hi"}]}] // greet\r\n\t}\r\n}'
).encode()
every_host = pytest.mark.parametrize("host", HOSTS)


@pytest.fixture(autouse=True)
def project(root):
    git(root, "init", "--quiet")
    build(root, skill(".github/skills/style"), {"api/": ""})


def command_in(path):
    return JsonFile(str(path)).value["hooks"]["SessionStart"][-1]["hooks"][0]["command"]


def checkup(root, host):
    require()
    result = run("doctor", "--json", cwd=root)
    report = json.loads(result.stdout)
    return result.returncode, next(each for each in report["hosts"] if each["host"] == host)


@pytest.mark.parametrize("host", [*HOSTS, "copilot", "opencode"])
@pytest.mark.parametrize("place", ["project", "global"])
def test_install_is_seen_by_doctor_and_undone_by_uninstall(root, host, place):
    require()
    flags, before = ["--global"] * (place == "global"), sorted(root.iterdir())
    assert run("install", host, *flags, cwd=root / "api").returncode == 0
    assert ns.is_trusted(root) == (place == "project")
    status, state = checkup(root, host)
    assert (state["installed"], state["places"], state["answering"]) == (True, [place], True)
    assert (status, state["trusted"]) == ((0, True) if place == "project" else (1, False))
    assert [run("uninstall", host, *flags, cwd=root).returncode for _ in range(2)] == [0, 0]
    assert checkup(root, host)[1]["installed"] is False
    assert sorted(root.iterdir()) == before


@every_host
@pytest.mark.parametrize("flags", [[], ["--global"]])
def test_doctor_fails_if_the_host_cannot_read_its_hooks(root, home, host, flags):
    path = home / USER_FILES[host] if flags else root / PROJECT_FILES[host]
    build(path.parent, {path.name: THEIRS})
    run("install", host, *flags, cwd=root)
    status, state = checkup(root, host)
    assert (status, state["answering"]) == (1, False)


@every_host
@pytest.mark.parametrize("flags", [[], ["--global"]])
def test_every_other_byte_is_kept_and_a_second_install_changes_nothing(root, home, host, flags):
    path = home / USER_FILES[host] if flags else root / PROJECT_FILES[host]
    build(path.parent, {path.name: THEIRS})
    printed = run("install", host, *flags, cwd=root).stdout
    assert ("with comments" in printed, "byte-order mark" in printed) == (host != "gemini", host != "claude")
    installed = path.read_bytes()
    assert f" hook {host}" in command_in(path)
    assert installed.count(b"\n") == installed.count(b"\r\n")
    assert "already" in run("install", host, *flags, cwd=root).stdout
    assert path.read_bytes() == installed
    run("uninstall", host, *flags, cwd=root)
    assert path.read_bytes() == THEIRS


@pytest.mark.parametrize("content", ['{"a": ', '{"hooks": []}', '{"hooks": {"PreToolUse": 1}}'])
def test_a_file_that_cannot_be_edited_is_left_alone_and_nothing_is_trusted(root, content):
    build(root, {".codex/hooks.json": content})
    result = run("install", "codex", cwd=root)
    assert (result.returncode, "hooks.json was left as it is" in result.stderr) == (1, True)
    assert ((root / ".codex/hooks.json").read_text(), ns.is_trusted(root)) == (content, False)


def test_a_hook_written_by_hand_is_updated_in_place_and_its_neighbour_kept(root):
    handlers = [{"type": "command", "command": command} for command in ("nested-skills hook codex", "echo hi")]
    build(root, {".codex/hooks.json": json.dumps({"hooks": {"SessionStart": [{"hooks": handlers}]}})})
    run("install", "codex", cwd=root)
    assert sys.executable in command_in(root / ".codex/hooks.json")
    run("uninstall", "codex", cwd=root)
    assert json.loads((root / ".codex/hooks.json").read_text()) == {
        "hooks": {"SessionStart": [{"hooks": handlers[1:]}]}
    }


def test_a_linked_file_stays_a_link(root, home):
    build(home, {"dotfiles/claude.json": "{}\n", ".claude/settings.json": Link("../dotfiles/claude.json")})
    run("install", "claude", "--global", cwd=root)
    assert "hook claude" in (home / "dotfiles/claude.json").read_text()
    run("uninstall", "claude", "--global", cwd=root)
    assert (home / ".claude/settings.json").read_text() == "{}\n"


@pytest.mark.parametrize(
    ("host", "variable", "name"),
    [
        ("codex", "CODEX_HOME", "hooks.json"),
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
    ],
)
def test_a_hosts_own_variable_moves_its_settings(root, tmp_path, host, variable, name):
    run("install", host, "--global", cwd=root, env={variable: str(tmp_path / "moved")})
    assert f"hook {host}" in command_in(tmp_path / "moved" / name)


def test_the_home_folder_is_not_trusted_by_accident(home):
    result = run("install", "claude", cwd=home)
    assert (result.returncode, "--global" in result.stderr, ns.is_trusted(home)) == (2, True, False)


def test_a_folder_that_needs_its_own_trust_is_named(root):
    build(root, {".gitignore": "clone/\n"}, skill("clone/.agents/skills/inner"))
    git(root / "clone", "init", "--quiet")
    assert f"nested-skills trust {quoted(str(root / 'clone'))}\n" in run("install", "claude", cwd=root).stdout


def test_the_command_imports_nothing_from_the_project(root):
    build(root, dict.fromkeys(["nested_skills/__init__.py", "json.py", "sitecustomize.py"], "raise SystemExit('ran')"))
    run("install", "claude", cwd=root)
    result = start_with(command_in(root / PROJECT_FILES["claude"]), root, PYTHONPATH=".")
    assert Reply(result).names == ["style"]


def test_the_command_works_from_an_awkward_path_and_does_no_harm_once_that_is_gone(root, tmp_path):
    require()
    environment = tmp_path / ("it's $HOME `x`" if os.name == "nt" else 'it\'s "my" $HOME `x`')
    subprocess.run([python_at(environment), "-m", "nested_skills", "install", "gemini"], cwd=root, check=True)
    command = command_in(root / PROJECT_FILES["gemini"])
    assert Reply(start_with(command, root)).names == ["style"]
    assert "$HOME" not in command, "Gemini CLI would expand it"

    environment.rename(tmp_path / "gone")
    assert start_with(command, root).returncode == 0
    status, state = checkup(root, "gemini")
    assert (status, state["answering"]) == (1, False)
    assert state["problems"][0].endswith(". Run: nested-skills install gemini")
    assert "not found" in state["problems"][0] or HOOK_SHELL == "powershell"
    run("install", "gemini", cwd=root)
    assert checkup(root, "gemini")[0] == 0


def test_doctor_runs_no_command_of_an_untrusted_project(root):
    run("install", "codex", cwd=root)
    path = root / PROJECT_FILES["codex"]
    theirs = fake_program(root / "python", "open('ran', 'w')")
    path.write_text(path.read_text().replace(json.dumps(sys.executable)[1:-1], f"./{theirs.name}"))
    assert theirs.name in command_in(path)
    ns.revoke_trust(root)
    status, state = checkup(root, "codex")
    assert (status, state["answering"], (root / "ran").exists()) == (1, False, False)


def test_codex_needs_approval_until_its_configuration_records_one(root, home):
    assert "approve them in /hooks" in run("install", "codex", cwd=root).stdout
    assert "/hooks" in run("doctor", cwd=root).stdout
    events = ("session_start", "subagent_start", "user_prompt_submit", "pre_tool_use", "post_tool_use", "post_compact")
    file = root / PROJECT_FILES["codex"]
    tables = (f"[hooks.state.'{file}:{event}:0:0']\ntrusted_hash = 'sha256:0'\n" for event in events)
    build(home, {".codex/config.toml": "".join(tables)})
    assert checkup(root, "codex")[1]["steps"] == []


def test_doctor_names_each_damaged_file(root):
    ns.trust(root)
    build(root, {"nested-skills.toml": "[", ".gemini/settings.json": "{"})
    result = run("doctor", cwd=root)
    assert result.returncode == 1
    assert "nested-skills.toml:1" in result.stdout
    assert "settings.json was left as it is" in result.stdout


@pytest.mark.parametrize(
    ("start", "is_ours"),
    [
        *[(f"{start}nested-skills", False) for start in ("tee -a ~/log | ", "echo ", "true;", "A=1 ", "my-")],
        *[(start, True) for start in ("'/my bin/nested-skills'", "python3 -P -m nested_skills", "uvx nested-skills")],
    ],
)
def test_only_a_handler_that_is_wholly_our_command_is_ours(root, start, is_ours):
    theirs = json.dumps({"hooks": {"PreToolUse": [{"hooks": [{"command": f"{start} hook claude"}]}]}})
    build(root, {PROJECT_FILES["claude"]: theirs})
    run("install", "claude", cwd=root)
    run("uninstall", "claude", cwd=root)
    path = root / PROJECT_FILES["claude"]
    assert (path.exists() and path.read_text()) == (False if is_ours else theirs)


@pytest.mark.parametrize(
    ("host", "name", "text"),
    [
        ("claude", ".claude/settings.local.json", '{"disableAllHooks": true}'),
        ("claude", ".claude/settings.json", '{"disableAllHooks": true}'),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}'),
        ("codex", ".codex/config.toml", "[features]\nhooks = false"),
        ("copilot", ".github/copilot/settings.json", '{"disableAllHooks": true}'),
    ],
)
@pytest.mark.parametrize("flags", [[], ["--global"]])
def test_hooks_that_are_turned_off_are_a_problem(root, host, name, text, flags):
    ns.trust(build(root, {name: text}))
    run("install", host, *flags, cwd=root)
    status, state = checkup(root, host)
    assert (status, state["answering"]) == (1, False)
    assert [f" in {root / name}. Turn them on" in problem for problem in state["problems"]] == [True]


@pytest.mark.parametrize("flags", [[], ["--global"]])
def test_doctor_names_the_other_opencode_plugin(root, flags):
    build(root, {"opencode.json": '{"plugin": ["opencode-nested-skills"]}'})
    run("install", "opencode", *flags, cwd=root)
    assert "remove opencode-nested-skills" in run("doctor", cwd=root).stdout


@pytest.mark.parametrize("host", ["claude", "opencode"])
def test_an_empty_folder_that_the_user_had_stays(root, host):
    require()
    (root / f".{host}").mkdir()
    assert [run(command, host, cwd=root).returncode for command in ("install", "uninstall")] == [0, 0]
    assert list((root / f".{host}").iterdir()) == []


def test_gemini_can_turn_one_hook_off(root, home):
    run("install", "gemini", cwd=root)
    disabled = {"hooksConfig": {"disabled": [command_in(root / PROJECT_FILES["gemini"])]}}
    build(home, {".gemini/settings.json": json.dumps(disabled)})
    assert "hooksConfig.disabled in" in checkup(root, "gemini")[1]["problems"][0]


def test_doctor_gives_the_hosts_version_and_sees_that_copilot_runs_claudes_hooks(root, tmp_path, monkeypatch):
    fakes = {"claude": "2.1.9 (Claude Code)", "copilot": "CLI 1.0.3."}
    for name, version in fakes.items():
        fake_program(tmp_path / "bin" / name, f"print({version!r})")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    run("install", "claude", cwd=root)
    assert [checkup(root, name)[1]["version"] for name in fakes] == ["2.1.9", "1.0.3"]
    assert checkup(root, "copilot")[1]["places"] == ["claude's project hooks"]


def test_doctor_sees_the_main_worktrees_hooks_from_a_linked_one(root, tmp_path):
    git(root, "commit", "--allow-empty", "-m", "Start")
    git(root, "worktree", "add", tmp_path / "linked")
    run("install", "claude", "gemini", cwd=root)
    status, state = checkup(tmp_path / "linked", "claude")
    assert (status, state["places"], state["answering"]) == (0, ["main worktree"], True)
    assert not checkup(tmp_path / "linked", "gemini")[1]["installed"]
    assert "from the main one" in run("install", "codex", cwd=tmp_path / "linked").stderr
    run("install", "codex", cwd=root)
    assert checkup(tmp_path / "linked", "codex")[1]["answering"]


def test_a_probe_ends_on_time_though_a_child_lives_on(monkeypatch):
    monkeypatch.setattr(programs, "PATIENCE_SECONDS", 0.2)
    code = "import subprocess, sys; subprocess.run([sys.executable, '-c', 'import time; time.sleep(3)'])"
    with pytest.raises(OSError, match="took over"):
        programs.output_of([sys.executable, "-c", code])


@pytest.mark.parametrize("flags", [[], ["--global"]])
def test_a_folder_above_several_clones_stays_the_root(tmp_path, root, home, flags):
    require()
    above = build(tmp_path.resolve() / "my work", skill(".github/skills/shared"), {"clone/": ""})
    git(above / "clone", "init", "--quiet")
    assert run("install", "claude", "--root", above, *flags, cwd=root).returncode == 0
    command = command_in(home / USER_FILES["claude"] if flags else above / PROJECT_FILES["claude"])
    assert Reply(start_with(command, above / "clone")).names == ["shared"]
    if flags:
        ns.trust(root)
        assert Reply(start_with(command, root)).names == ["style"]
    assert "Removed" in run("uninstall", "claude", "--root", above, *flags, cwd=root).stdout


@pytest.mark.parametrize("before", ["{}", '{"skills": {"enabled": true}}', '{"skills": {"enabled": false, "a": 1}}'])
@pytest.mark.parametrize("flags", [[], ["--shared"]])
def test_own_catalog_turns_the_hosts_list_off_until_uninstall(root, before, flags):
    file = build(root, {PROJECT_FILES["gemini"]: before}) / PROJECT_FILES["gemini"]
    for _ in range(2):
        assert "You lose" in run("install", "gemini", "--own-catalog", *flags, cwd=root).stdout
    run("install", "gemini", *flags, cwd=root)
    assert json.loads(file.read_text())["skills"]["enabled"] is False
    run("uninstall", "gemini", *flags, cwd=root)
    assert file.read_text() == before


def test_own_catalog_is_only_for_a_host_with_an_unbounded_list(root):
    assert run("install", "codex", "--own-catalog", cwd=root).returncode == 2


@only_on_unix("shell that ran them")
def test_the_hooks_that_the_first_release_wrote_still_answer(root):
    command = f"{sys.executable} -E -P -c 'from nested_skills.cli import main; main()' hook claude || true"
    events = ("SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure")
    hooks = {event: [{"hooks": [{"type": "command", "command": command, "timeout": 10}]}] for event in events}
    ns.trust(build(root, {PROJECT_FILES["claude"]: json.dumps({"hooks": hooks})}))
    status, state = checkup(root, "claude")
    assert (status, state["answering"], "PostToolBatch" in state["steps"][0]) == (0, True, True)
