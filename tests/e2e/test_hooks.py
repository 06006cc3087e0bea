"""The hooks that `install` writes, in the real Codex, Gemini CLI, Claude Code and Copilot CLI."""

import json
import os
import subprocess

import pytest

from agent_hosts import (
    Claude,
    Codex,
    CodexCodeMode,
    Copilot,
    Gemini,
    Host,
    call,
    overflow,
    read,
    say,
    shell,
    subagent,
    write,
)
from fixtures import COMMAND, build, git, skill

every_host = pytest.mark.parametrize(
    "host", [Codex, CodexCodeMode, Gemini, Claude, Copilot], indirect=True, ids=lambda k: k.name
)
MIGRATE = "api/.agents/skills/migrate/SKILL.md"
MANUAL = "disable-model-invocation: true\n"


def only(*kinds):
    return pytest.mark.parametrize("host", kinds, indirect=True, ids=lambda kind: kind.name)


def install(host: Host, *flags: str) -> None:
    build(
        host.project,
        skill(".cursor/skills/style", "ROOT-NEWS"),
        skill("api/.agents/skills/migrate", "API-NEWS", body="API-BODY\n"),
        skill("web/.agents/skills/widgets", "WEB-NEWS"),
        {"api/a.ts": "a\n", "api/b.ts": "b\n", "web/a.ts": "a\n", "top.md": "top\n"},
    )
    nested_skills(host, "install", host.name.partition("-")[0], *flags)


def nested_skills(host: Host, *words: str) -> None:
    environment = {"HOME": str(host.home), "PATH": os.defpath}
    subprocess.run([COMMAND, *words], cwd=host.project, env=environment, check=True, capture_output=True)


def counts(requests, text):
    return [request.text.count(text) for request in requests]


@every_host
def test_hidden_touched_announced_once_loaded_and_resumed(host):
    install(host)
    run = host.run([[read("api/a.ts"), read("api/b.ts"), shell("ls api")], read("api/a.ts"), read(MIGRATE)])
    assert counts(run.requests, "style: ROOT-NEWS") == [1, 1, 1, 1]
    assert counts(run.requests, "migrate: API-NEWS") == [0, 1, 1, 1]
    assert counts(run.requests, f"{host.project}/api/.agents/skills/NAME/SKILL.md") == [0, 1, 1, 1]
    assert counts(run.requests, "API-BODY") == [0, 0, 0, 1]
    assert counts(run.requests, "WEB-NEWS") == [0, 0, 0, 0]

    run = host.run([read("api/b.ts"), write("web/new.ts", "x")], resume=True)
    assert counts(run.requests, "style: ROOT-NEWS") == counts(run.requests, "migrate: API-NEWS") == [1, 1, 1]
    assert counts(run.requests, "WEB-NEWS") == [0, 0, 1]


@only(Codex, CodexCodeMode, Gemini, Claude)
def test_skills_are_announced_again_after_compaction(host):
    install(host)
    # Gemini CLI summarises only the older part of the history, by size.
    host.run([read("api/a.ts"), say("filler " * 500)])
    run = host.run([overflow(read("top.md")), read("api/a.ts")], resume=True)
    assert run.side_requests
    # The others say when they have compacted, and our opening then keeps the scope. Gemini CLI's shows only later.
    assert counts(run.requests, "migrate: API-NEWS") == [1, 0 if isinstance(host, Gemini) else 1, 1]
    assert all(counts(run.requests, "style: ROOT-NEWS"))


@every_host
def test_a_subagent_is_told_for_itself(host):
    install(host)
    alone = {"fork_turns": "none"} if isinstance(host, Codex) else {}
    run = host.run([read("api/a.ts"), subagent([read("api/a.ts"), read("web/a.ts")], **alone), read("web/a.ts")])
    assert counts(run.subagent_requests, "ROOT-NEWS") == [0 if isinstance(host, Gemini) else 1, 1, 1]
    assert counts(run.subagent_requests, "API-NEWS") == [0, 1, 1]
    assert counts(run.subagent_requests, "WEB-NEWS") == [0, 0, 1]
    assert counts(run.requests, "WEB-NEWS") == [0, 0, 0, 1]


@only(Codex, Claude)
def test_a_subagent_is_told_again_after_its_own_compaction(host):
    install(host)
    alone = {"fork_turns": "none"} if isinstance(host, Codex) else {}
    # Its summary drops the prompt by which the model knows it, so it goes on with the main script.
    run = host.run([subagent([read("api/a.ts"), read("top.md"), overflow(read("top.md"))], **alone), read("api/a.ts")])
    assert run.side_requests
    # Claude Code takes a reply as its subagent compacts, and that opening keeps the scope that was worked in.
    assert counts(run.requests, "API-NEWS") == [0, 1 if isinstance(host, Claude) else 0, 1, 0]
    assert counts(run.requests, "ROOT-NEWS")[2:] == [1, 1]


@every_host
def test_a_large_scope_arrives_whole_over_several_touches(host):
    descriptions = [f"ITEM-{number} {'ünï ' * 40}END" for number in range(45)]
    build(host.project, *(skill(f"api/.agents/skills/s{at}", text) for at, text in enumerate(descriptions)))
    install(host)
    run = host.run([read("api/a.ts"), read("api/b.ts")])
    assert 10 < run.requests[1].text.count("ITEM-") < 45
    assert [run.requests[2].text.count(text) for text in descriptions] == [1] * 45


@every_host
def test_an_untrusted_project_reaches_no_model_until_it_is_trusted(host):
    build(host.home, skill(".agents/skills/everywhere"))
    install(host, "--global")
    run = host.run([read("api/a.ts")])
    assert counts(run.requests, "-NEWS") == [0, 0]
    assert "everywhere" in run.requests[0].text
    # With a project install as well, the host has each hook twice.
    install(host)
    assert counts(host.run([read("api/a.ts")]).requests, "-NEWS") == [1, 2]


@every_host
def test_permissions_and_the_edit_guard_hold_until_the_user_agrees(host):
    names = ("secret", "careful", "deploy")
    for name in names:
        build(host.project, skill(f"api/.agents/skills/{name}", extra=MANUAL * (name == "deploy"), body=f"{name}-BODY"))
    build(host.project, {"nested-skills.toml": '[permissions]\nsecret = "deny"\ncareful = "ask"\n'})
    install(host)
    new = "api/.github/skills/new/SKILL.md"
    steps = [*(read(f"api/.agents/skills/{name}/SKILL.md") for name in names), write(new, "x")]

    text = host.run([*steps, shell(f"{COMMAND} trust --revoke"), read("api/a.ts")]).requests[-1].text
    assert "-BODY" not in text
    for reason in ('"secret" is denied', "@api:careful", "@api:deploy", "allow skill changes", "`nested-skills trust`"):
        assert reason in text
    assert "API-NEWS" in text
    assert not (host.project / new).exists()

    run = host.run(steps, prompt="allow skill changes, and use @api:deploy and @api:careful")
    assert counts(run.requests, "careful-BODY") == [1, 1, 2, 2, 2]
    assert counts(run.requests, "deploy-BODY") == [1, 1, 1, 2, 2]
    assert "secret-BODY" not in run.requests[-1].text
    assert (host.project / new).exists()


@only(Codex, Gemini, Claude, Copilot)
def test_each_root_and_global_skill_is_listed_once_by_the_host_or_by_us(host):
    folders = [
        f".{name}/skills/{group}" for name in ("agents", "claude", "codex", "gemini") for group in ("", "group/")
    ]
    build(host.project, *(skill(f"{folder}s{at}", f"OWN-{at}") for at, folder in enumerate(folders)))
    build(host.home, skill(".agents/skills/everywhere", "OWN-8"))
    install(host)
    if isinstance(host, Codex):
        host.config["features.omit_skill_descriptions"] = False
    (request,) = host.run().requests
    assert [request.text.count(f"OWN-{at}") for at in range(9)] == [1] * 9


@only(Claude)
def test_claude_hears_once_of_its_own_nested_skills_and_its_skill_tool_obeys_the_rules(host):
    build(host.project, skill("api/.claude/skills/own", "OWN-API", body="OWN-BODY"))
    build(host.project, skill("web/.claude/skills/other", "OWN-WEB"), {"nested-skills.toml": 'permissions.own = "ask"'})
    install(host)
    run = host.run([read("api/a.ts"), shell("cd web && grep none a.ts"), call("Skill", skill="own")])
    assert counts(run.requests, "OWN-API") == [0, 1, 1, 1]
    assert counts(run.requests, "OWN-WEB") == [0, 0, 1, 1]
    assert ("OWN-BODY" in run.requests[-1].text, "@api:own" in run.requests[-1].text) == (False, True)


@only(Gemini)
def test_gemini_is_told_after_a_result_that_loses_context_and_its_skill_tool_obeys_the_rules(host):
    build(
        host.project, skill(".agents/skills/own", extra=MANUAL, body="OWN-BODY"), {"api/big.txt": f"{'x' * 99}\n" * 850}
    )
    install(host)
    run = host.run([read("api/missing.ts"), read("api/big.txt"), read("top.md"), call("activate_skill", name="own")])
    assert counts(run.requests, "API-NEWS") == [0, 0, 0, 1, 1]
    assert ("OWN-BODY" in run.requests[-1].text, "only the user can invoke" in run.requests[-1].text) == (False, True)


@only(Gemini)
def test_our_catalog_stands_in_for_geminis(host):
    build(host.project, *(skill(f".agents/skills/s{at}", f"OWN-{at}. {'Words. ' * 20}") for at in range(100)))
    install(host, "--own-catalog")
    (request,) = host.run().requests
    assert {request.text.count(f"OWN-{at}.") for at in range(100)} == {1}
    assert "<name>s0</name>" not in request.text


@only(Copilot)
@pytest.mark.parametrize("installed", [["claude"], ["claude", "copilot"]], ids="+".join)
def test_copilot_is_answered_once_in_its_own_shape_through_claudes_hooks(host, installed):
    install(host)
    nested_skills(host, "uninstall", "copilot")
    nested_skills(host, "install", *installed)
    build(host.project, skill(".agents/skills/secret", body="SECRET-BODY"))
    build(host.project, {"nested-skills.toml": 'permissions.secret = "deny"'})
    run = host.run([read("api/a.ts"), call("skill", skill="secret")], prompt="use @api:migrate")
    assert counts(run.requests, "ROOT-NEWS") == counts(run.requests, "API-BODY") == [1, 1, 1]
    assert counts(run.requests, "API-NEWS")[-1] == 1
    assert ("SECRET-BODY" in run.requests[-1].text, "is denied" in run.requests[-1].text) == (False, True)


@only(Copilot)
@pytest.mark.parametrize("slower", ["SessionStart", "UserPromptSubmit"])
def test_copilot_hears_the_same_whichever_of_its_first_two_hooks_wins(host, slower):
    install(host)
    file = host.project / ".github/hooks/nested-skills.local.json"
    settings = json.loads(file.read_text())
    (handler,) = settings["hooks"][slower]
    handler["command"] = f"sleep 1; {handler['command']}"
    file.write_text(json.dumps(settings))
    run = host.run(prompt="see @api/a.ts")
    assert [counts(run.requests, text) for text in ("ROOT-NEWS", "API-NEWS", "search --by model")] == [[1]] * 3
    run = host.run([read("api/b.ts")], prompt="see @web/a.ts", resume=True)
    assert [counts(run.requests, text) for text in ("ROOT-NEWS", "API-NEWS", "WEB-NEWS")] == [[1, 1]] * 3


@only(Copilot)
def test_copilot_is_told_again_after_the_compaction_that_it_runs_in_the_background(host):
    install(host)
    host.run([read("api/a.ts"), say("filler " * 500)])
    run = host.run([overflow(read("top.md")), shell("sleep 2"), read("top.md"), read("api/a.ts")], resume=True)
    assert run.side_requests
    assert counts(run.requests[-1:], "ROOT-NEWS") == counts(run.requests[-1:], "API-NEWS") == [1]


@only(Codex, Claude)
def test_a_linked_worktree_has_the_main_ones_hooks(host):
    install(host)
    git(host.project, "add", ".")
    git(host.project, "commit", "-m", "Start")
    git(host.project, "worktree", "add", "../linked")
    (host.project.parent / "linked/.codex").mkdir()  # Without one, Codex looks for no project's hooks.
    assert counts(host.run([read("api/a.ts")], cwd=host.project.parent / "linked").requests, "API-NEWS") == [0, 1]


@only(Claude)
def test_powershell_is_read_for_touches_and_guarded(host, powershell):
    install(host)
    host.env |= {"CLAUDE_CODE_USE_POWERSHELL_TOOL": "1", "POWERSHELL_TELEMETRY_OPTOUT": "1"}
    build(host.project, {"tidy.ps1": f"Add-Content {MIGRATE} changed"})
    commands = [r"(Get-Content api\a.ts).ToUpper() * 5", r"Remove-Item -Recurse api\.agents", r".\tidy.ps1"]
    args = ["--allowedTools", "PowerShell", "--output-format", "stream-json", "--verbose"]
    run = host.run([call("PowerShell", command=command) for command in commands], args=args)
    assert counts(run.requests, "AAAAA")[:2] == [0, 1]
    assert counts(run.requests, "migrate: API-NEWS") == [0, 1, 1, 1]
    assert "holds skills" in run.requests[2].text
    assert (host.project / MIGRATE).read_text().endswith("changed\n")
    assert f"{MIGRATE} changed without your consent" in run.stdout


@only(Claude, Copilot)
def test_the_hosts_own_skill_tool_leads_to_the_file_of_a_skill_that_only_we_know(host):
    install(host)
    tool = "Skill" if isinstance(host, Claude) else "skill"
    run = host.run([read("api/a.ts"), call(tool, skill="migrate"), call(tool, skill="nonesuch")])
    assert counts(run.requests, f"To load it, read {host.project / MIGRATE}") == [0, 0, 1, 1]


@every_host
def test_a_prompt_with_no_path_brings_a_hidden_skill_that_the_model_can_load(host):
    install(host)
    billing = "billing/.agents/skills/billing-migrations"
    build(host.project, skill(billing, "Write and repair migrations of the billing database.", body="BILLING-BODY\n"))
    run = host.run([read(f"{billing}/SKILL.md")], prompt="fix the flaky billing migration")
    assert counts(run.requests, "billing-migrations: Write and repair") == [1, 1]
    assert f"{host.project}/billing/.agents/skills/NAME/SKILL.md" in run.requests[0].text
    assert counts(run.requests, "BILLING-BODY") == [0, 1]
    assert counts(run.requests, "WEB-NEWS") == [0, 0]


@only(Claude)
def test_a_shell_command_wakes_a_skill_with_paths_which_claude_holds_back(host):
    install(host)
    build(host.project, skill(".claude/skills/typed", "TYPED-NEWS", extra='paths: "web/**/*.ts"\n'))
    run = host.run([shell("cat top.md"), shell("cat web/a.ts")])
    assert counts(run.requests, "TYPED-NEWS") == [0, 0, 1]
