"""Windows' shells and paths, which are read alike on every system."""

import os

import pytest

import nested_skills as ns
from fixtures import build
from nested_skills.hosts.hooks import hook_host
from nested_skills.hosts.hooks.event import HookEvent
from nested_skills.toolcalls import paths, touches


@pytest.fixture
def cwd(root):
    return str(build(root, dict.fromkeys(["api/src/a.ts", "web/a.ts", "my docs/x.md", "test/t.py"], "")))


def relative(found, cwd):
    return [path for each in found if (path := os.path.relpath(each, cwd).replace(os.sep, "/")) != "."]


@pytest.mark.parametrize(
    ("command", "touched", "read"),
    [
        (r"Get-Content api\src\a.ts", ["api/src/a.ts"], ["api/src/a.ts"]),
        (r"gc -Raw -LiteralPath '.\my docs\x.md' -Encoding test", ["my docs/x.md"], ["my docs/x.md"]),
        (r"cd api\src; npm test", ["api/src"], []),
        (r"Push-Location web; type a.ts; Pop-Location; dir test", ["web", "web/a.ts", "test"], ["web/a.ts"]),
        (r"Select-String -Pattern test -Path api\src\*.ts", ["api/src/a.ts"], ["api/src/a.ts"]),
        ("$d = 'web'; cat `\n \"$d\\a.ts\" | select -First 3 <# api #>", ["web/a.ts"], ["web/a.ts"]),
        (r'cmd /c "cd /d web && type a.ts"', ["web", "web/a.ts"], ["web/a.ts"]),
        (r"Write-Host api; Get-ChildItem -Filter web", [], []),
    ],
)
def test_powershell_touches(cwd, command, touched, read):
    as_words = {"command": [r"C:\Windows\powershell.exe", "-NoProfile", "-Command", command]}
    for call in (touches.in_tool_call("PowerShell", command, cwd), touches.in_tool_call("shell", as_words, cwd)):
        assert (relative(call.paths, cwd), relative(call.reads, cwd)) == (touched, read)


def test_a_change_of_location_is_not_applied_twice(cwd):
    final = os.path.join(cwd, "api", "src")
    assert touches.starting_directory("PowerShell", r"Set-Location api\src; gc a.ts", final) == cwd


def test_drive_letters(root, monkeypatch):
    monkeypatch.setattr(paths, "ON_WINDOWS", True)
    # Elsewhere than on Windows, a folder stands in for the drive.
    file = build(root, {"a.ts": ""}) / "a.ts" if root.drive else build(root, {"C:/a.ts": ""}) / "C:/a.ts"
    written = str(file) if root.drive else r"C:\a.ts"
    git_bash = f"/{written[0].lower()}{written[2:]}".replace("\\", "/")
    assert touches.in_message(f"see @{written}#L3.", str(root)).paths == [str(file)]
    assert touches.in_tool_call("Bash", f"rm {git_bash}", str(root)).writes == [str(file)]
    assert touches.in_tool_call("Bash", f"cat {git_bash}", str(root)).reads == [str(file)]
    assert touches.in_tool_call("PowerShell", f"gc {written}", str(root)).reads == [str(file)]


@pytest.mark.parametrize(("host", "tool"), [("codex", "PowerShell"), ("copilot", "PowerShell"), ("claude", "Bash")])
def test_on_windows_some_hosts_run_powershell_under_the_name_bash(monkeypatch, host, tool):
    monkeypatch.setattr(paths, "ON_WINDOWS", True)
    assert HookEvent(hook_host(host), {"tool_name": "Bash"}).tool == tool


@pytest.mark.parametrize(
    ("shell", "command"),
    [("pwsh", r"gc web\a.ts"), ("cmd.exe", r"cd /d web & type a.ts"), ("zsh", r"cat w\eb/a.ts")],
)
def test_the_shell_that_a_host_names_decides_the_dialect(cwd, shell, command):
    assert relative(touches.in_tool_call("bash", command, cwd, shell=shell).reads, cwd) == ["web/a.ts"]


def test_a_sandboxs_shell_is_posix_on_windows_too(cwd, monkeypatch):
    monkeypatch.setattr(paths, "ON_WINDOWS", True)
    driver = ns.Driver(ns.Session(cwd), mount="/testbed")
    assert relative(driver.read_call("execute", r"cat /testbed/my\ docs/x.md").reads, cwd) == ["my docs/x.md"]
