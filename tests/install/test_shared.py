"""An install for a team, and keeping a personal one out of git."""

import json
import os
import subprocess
import sys

import pytest

import nested_skills as ns
from fixtures import COMMAND, build, git, run, skill
from hook_events import Reply
from host_shells import every_shell, python_at, require, start_with
from nested_skills.base.shells import quoted
from nested_skills.hosts.abilities import HOOK_HOSTS
from nested_skills.hosts.hooks import hook_host
from nested_skills.install import commands
from nested_skills.install.hook_file import HookFile

SOURCE = "git+https://git.example.org/tools/nested-skills@v1#egg=a&b"


@pytest.fixture(autouse=True)
def project(root, monkeypatch):
    git(root, "init", "--quiet")
    build(root, skill(".cursor/skills/style"))
    monkeypatch.setenv("PATH", os.path.dirname(COMMAND), prepend=os.pathsep)


def installed(root, host):
    host = hook_host(host)
    return {each.event: each.command for each in HookFile(host, host.settings_file(str(root), True)).ours()}


def changes(root):
    return git(root, "status", "--porcelain", "--untracked-files=all", "--", ":!.cursor").splitlines()


def test_the_files_are_the_same_for_everyone_and_keep_their_source(root, tmp_path):
    require()
    other = build(tmp_path / "other", {"a": ""})
    git(other, "init", "--quiet")
    assert run("install", *HOOK_HOSTS, "--shared", "--source", SOURCE, cwd=root).returncode == 0
    run("install", HOOK_HOSTS[0], "--shared", "--source", SOURCE, cwd=other)
    again = [sys.executable, "-m", "nested_skills", "install", *HOOK_HOSTS, "--shared"]
    subprocess.run(again, cwd=other, env=os.environ | {"HOME": str(tmp_path)}, check=True)
    assert len(changes(root)) == len(HOOK_HOSTS)
    for name in (line[3:] for line in changes(root)):
        text = (root / name).read_text()
        assert (text, sys.prefix in text, str(root) in text) == ((other / name).read_text(), False, False)
    report = json.loads(run("doctor", "--json", cwd=root).stdout)
    assert [(each["places"], each["answering"]) for each in report["hosts"][1:]] == [(["shared"], True)] * 4
    assert "--shared" in run("uninstall", *HOOK_HOSTS, cwd=root).stdout
    run("uninstall", *HOOK_HOSTS, "--shared", cwd=root)
    assert changes(root) == []


@every_shell
@pytest.mark.parametrize("host", ["gemini", "copilot"])
def test_the_commands_answer_or_say_where_to_get_ours(root, shell, host):
    run("install", host, "--shared", "--source", SOURCE, cwd=root)
    start, *_, last = installed(root, host).values()
    assert Reply(start_with(start, root, shell, PATH=os.path.dirname(COMMAND))).names == ["style"]
    missing, quiet = (start_with(command, root, shell) for command in (start, last))
    assert (missing.returncode, quiet.returncode, json.loads(quiet.stdout or "{}")) == (0, 0, {})
    assert f"from {SOURCE} " in list(json.loads(missing.stdout).values())[-1]


@pytest.mark.parametrize(
    ("host", "shell"), [("claude", "sh"), ("claude", "bash"), ("claude", "powershell"), ("codex", "powershell")]
)
def test_a_personal_command_for_windows_runs_in_each_shell_that_the_host_may_use(root, tmp_path, shell, host):
    python = python_at(tmp_path / "it's \u2018my\u2019 $HOME `x`")
    ns.trust(root)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(sys, "executable", str(python))
        command = commands.personal(hook_host(host), ("--root", str(root)))
    assert commands.is_ours(hook_host(host), command)
    assert "$HOME" not in command, "Gemini CLI would expand it"
    assert Reply(start_with(command, root, shell)).names == ["style"]
    python.unlink()
    assert start_with(command, root, shell).returncode == 0


@every_shell
def test_a_hint_is_quoted_for_the_shell(root, shell):
    name = "a b's \u2019 $x `y` ;#&"
    build(root, {name: "found"})
    command = f"gc -LiteralPath {quoted(name, shell)}" if shell == "powershell" else f"cat {quoted(name, 'sh')}"
    assert start_with(command, root, shell, PATH=os.environ["PATH"]).stdout.strip() == "found"


@pytest.mark.parametrize("source", ["nested-skills", "https://me:secret@a.org/b", "https://a.org/'; rm x", "a/$b"])
def test_a_source_that_is_unsafe_to_commit_or_to_follow_is_refused(root, source):
    assert (run("install", "claude", "--shared", "--source", source, cwd=root).returncode, changes(root)) == (2, [])


def test_doctor_says_that_the_command_is_not_on_path(root):
    run("install", "claude", "--shared", cwd=root)
    result = run("doctor", cwd=root, env={"PATH": "/nowhere"})
    assert (result.returncode, "to your PATH" in result.stdout) == (1, True)


def test_a_personal_install_stays_out_of_git_until_it_is_shared(root):
    rules = (root / ".git/info/exclude").read_bytes()
    run("install", *HOOK_HOSTS, cwd=root)
    assert changes(root) == []
    run("install", "codex", "--shared", cwd=root)
    assert changes(root) == ["?? .codex/hooks.json"]
    run("uninstall", *HOOK_HOSTS, cwd=root)
    assert (root / ".git/info/exclude").read_bytes() == rules


def test_a_personal_install_leaves_a_tracked_file_alone(root):
    require()
    git(build(root, {".gemini/settings.json": "{}"}), "add", ".")
    result = run("install", "claude", "gemini", cwd=root)
    assert (result.returncode, "--shared" in result.stderr, "--global" in result.stderr) == (1, True, True)
    assert ((root / ".gemini/settings.json").read_text(), (root / ".claude").exists()) == ("{}", False)

    run("install", "gemini", "--shared", cwd=root)
    ns.revoke_trust(root)
    shared = installed(root, "gemini")
    assert run("install", "gemini", cwd=root).returncode == 0
    assert (installed(root, "gemini"), ns.is_trusted(root)) == (shared, True)


def test_a_project_states_the_least_version_that_it_needs(root):
    build(root, {"nested-skills.toml": f'min_version = "{ns.__version__}.0"'})
    assert ns.Session(root, **ns.read_config(root)).listed().keys() == {"style"}
    run("install", "claude", "--shared", cwd=root)
    build(root, {"nested-skills.toml": 'later_key = 1\nmin_version = "999.1"'})
    reply = Reply(start_with(installed(root, "claude")["SessionStart"], root, PATH=os.path.dirname(COMMAND)))
    assert "999.1 or later" in reply.message
    with pytest.raises(ns.ConfigError, match="a version in quotes"):
        ns.read_config(build(root, {"nested-skills.toml": "min_version = 0.2"}))
