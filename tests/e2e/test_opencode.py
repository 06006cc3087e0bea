"""The plugin inside the real opencode. A run takes seconds, so each test plays a whole story."""

import json
import re
import shlex
import shutil
import sys

import pytest

import nested_skills as ns
from agent_hosts import Opencode, call, overflow, read, say, shell, subagent, write
from fixtures import build, skill
from nested_skills.install import opencode as setup

pytestmark = pytest.mark.parametrize("host", [Opencode], indirect=True, ids=["opencode"])

MANUAL = "disable-model-invocation: true\n"
PLUGIN = ".opencode/nested-skills.js"
API = '<nested-skills scope="api">'
BUILT_IN = "customize-opencode"


@pytest.fixture
def opencode(host, monkeypatch):
    """Installed in a trusted project, with our command off its PATH."""
    monkeypatch.setenv("HOME", str(host.home))
    build(
        host.project,
        skill(".agents/skills/style", "House style.", body="STYLE BODY !`touch ran`\n"),
        skill("api/.claude/skills/db", "About databases.", body="DB BODY !`touch ran` $ARGUMENTS\n"),
        skill("api/.claude/skills/deploy", "Ship it.", extra=MANUAL, body="DEPLOY BODY\n"),
        skill("api/.claude/skills/lint", "Lint the API.", body="API LINT BODY\n"),
        skill("web/.agents/skills/lint", "Lint the web.", body="WEB LINT BODY\n"),
        {"api/a.ts": "a\n", "api/b.ts": "b\n", "web/w.ts": "w\n", "api/.claude/skills/db/ref.md": ""},
    )
    setup.install(str(host.project))
    ns.trust(host.project)
    return host


def configure(opencode, options=None, **config):
    (opencode.project / "opencode.json").write_text(json.dumps({"plugin": [[f"./{PLUGIN}", options or {}]]} | config))


def use_python(opencode, program):
    plugin = opencode.project / PLUGIN
    plugin.write_text(plugin.read_text().replace(sys.executable, str(program)))


def wrap_python(opencode, starts_again):
    """Starts Python through a script that leaves its process id in the project's `pid` file."""
    pid = shlex.quote(str(opencode.project / "pid"))
    lines = ["#!/bin/sh", "" if starts_again else f"[ -e {pid} ] && exit 1", f"echo $$ > {pid}"]
    program = opencode.home / "python"
    program.write_text("\n".join([*lines, f'exec {shlex.quote(sys.executable)} "$@"\n']))
    program.chmod(0o755)
    use_python(opencode, program)


def load(name):
    return call("skill", name=name)


def listed(request):
    return [name for name in re.findall("<name>(.*?)</name>", request.messages[0]["content"]) if name != BUILT_IN]


def results(request):
    return [message["content"] for message in request.messages if message["role"] == "tool"]


def test_hidden_touched_announced_once_and_loaded(opencode):
    build(opencode.project, {f"{name}.py": "open('imported', 'w')" for name in ("json", "nested_skills", "argparse")})
    build(opencode.home, skill(".claude/skills/mine", body="MY BODY\n"))
    new_skill = "mkdir -p web/.agents/skills/new; cd web/.agents/skills/new; "
    build(opencode.project, {"add.sh": new_skill + r"printf -- '---\ndescription: New.\n---\nNEW BODY' > SKILL.md"})
    steps = [load("dbb"), [read("api/a.ts"), read("api/b.ts")], shell("cat web/w.ts"), load("db"), load("lint")]
    steps += [load("web:lint"), load("style"), load("mine"), load(BUILT_IN), load("deploy"), shell("sh add.sh")]
    run = opencode.run([*steps, load("new"), call("skill")])
    first, last = run.requests[0], run.requests[-1]
    assert (run.status, "nested-skills:" in run.stderr) == (0, False), run.stderr

    assert listed(first) == ["mine", "style"]
    assert "About databases" not in run.requests[1].text
    assert first.tools["skill"].endswith("api: 2\nweb: 1")
    assert first.tools == last.tools
    assert listed(run.requests[3]) == ["mine", "style", "db", "lint", "web:lint"]

    typo, a, b, web, db, api_lint, web_lint, style, mine, built_in, deploy, _, new, nameless = results(last)
    assert typo == 'No skill is named "dbb".'
    assert (a + b).count(API) == last.text.count(API) == 1
    assert "- web:lint: Lint the web." in web
    assert db.startswith('<skill_content name="db">\n# Skill: db\n\nDB BODY')
    assert f"<file>{opencode.project}/api/.claude/skills/db/ref.md</file>" in db
    assert "API LINT BODY" in api_lint
    assert "WEB LINT BODY" in web_lint
    assert "STYLE BODY" in style
    assert "MY BODY" in mine
    assert built_in.startswith(f'<skill_content name="{BUILT_IN}">')
    assert "only the user" in deploy
    assert "Ship it" not in last.text
    assert "NEW BODY" in new
    assert "No skill is named" in nameless
    assert not [*opencode.project.glob("imported"), *opencode.home.glob("imported"), *opencode.project.glob("ran")]


def test_compaction_and_resume(opencode):
    run = opencode.run([read("api/a.ts"), overflow(read("web/w.ts")), read("api/b.ts")])
    compacted, touched_again = run.requests[2:]
    assert API not in compacted.text
    assert listed(compacted) == ["style", "web:lint", "db", "lint"]
    assert touched_again.text.count(API) == 1

    resumed = opencode.run([read("api/a.ts"), load("web:lint"), overflow(read("api/a.ts"))], resume=True)
    assert listed(resumed.requests[0]) == listed(compacted)
    assert resumed.requests[2].text.count(API) == 1
    assert "WEB LINT BODY" in resumed.requests[2].text

    forked = opencode.run([read("api/a.ts")], resume=True, args=["--fork"])
    assert [request.text.count(API) for request in forked.requests] == [0, 1]


def test_a_subagent_has_a_conversation_of_its_own(opencode):
    explorer = subagent([read("api/a.ts")], subagent_type="explore")
    run = opencode.run([read("web/w.ts"), subagent([read("api/a.ts"), load("lint")]), explorer, read("api/a.ts")])
    start, touched, loaded, _, explored = run.subagent_requests
    assert (listed(start), listed(touched)) == (["style"], ["style", "db", "lint"])
    assert "API LINT BODY" in loaded.text
    assert "About databases" not in explored.text
    assert listed(run.requests[3]) == ["style", "lint"]
    assert "- api:lint: " in results(run.requests[4])[-1]


def test_started_in_a_package(opencode):
    run = opencode.run([read("a.ts"), read("../web/w.ts"), load("lint")], cwd="api")
    last = run.requests[-1]
    assert (listed(run.requests[0]), listed(last)) == (["style", "db", "lint"], ["style", "db", "lint", "web:lint"])
    assert not re.search(f"{API}|Ship it", last.text)
    assert "API LINT BODY" in last.text


def test_allowed_skills_are_registered_even_outside_git(opencode):
    shutil.rmtree(opencode.project / ".git")
    with opencode.launch([], [str(opencode.program), "debug", "skill"], ".") as (process, _):
        registry = json.loads(process.communicate(timeout=120)[0])
    assert sorted(entry["name"] for entry in registry) == [BUILT_IN, "db", "lint", "style"]


def test_mentions_in_a_prompt(opencode):
    run = opencode.run([read("api/a.ts")], prompt="/deploy", args=["-f", "api/a.ts"])
    assert "DEPLOY BODY" in run.requests[0].text
    assert [request.text.count(API) for request in run.requests] == [1, 1]
    assert "nestedSkills" not in json.dumps(run.requests[1].json)
    assert opencode.run([read("api/a.ts")], resume=True).requests[1].text.count(API) == 1


def test_an_untrusted_project(opencode):
    (opencode.home / ".config/nested-skills/trust.json").unlink()
    build(opencode.home, skill(".agents/skills/mine"))
    build(opencode.project, skill("extra/other", "From skills.paths."))
    configure(opencode, {"trusted": True, "gate": False, "toast": False}, skills={"paths": ["extra"]})
    run = opencode.run([read("api/a.ts"), load("db"), load("style"), load("other"), load("mine")])
    last = run.requests[-1]
    assert listed(last) == ["mine"]
    assert not re.search("BODY|House style|About databases|From skills.paths|api: 2", last.text)
    assert ["<skill_content" in result for result in results(last)] == [False, False, False, False, True]
    assert run.stderr.count(f"nested-skills trust {opencode.project}") == 1
    assert run.stderr.count("trusted is not an option") == 1


@pytest.mark.parametrize(("name", "body"), [("db", "DB BODY"), ("style", "STYLE BODY"), ("api:lint", "API LINT BODY")])
def test_a_slash_command_never_runs_a_snippet(opencode, name, body):
    [request] = opencode.run(prompt="quickly", args=["--command", name]).requests
    assert request.text.count(body) == 1
    assert f"/{name} quickly" in request.text
    assert not (opencode.project / "ran").exists()


def test_our_permissions_and_opencodes(opencode):
    build(opencode.home, {".config/nested-skills/config.toml": '[permissions]\nstyle = "deny"\ndb = "ask"'})
    configure(opencode, permission={"skill": {"lint": "deny", "web:*": "allow"}})
    steps = [shell("ls api web"), load("style"), load("api:lint"), load("web:lint"), load("db"), say("not reached")]
    run = opencode.run(steps)
    last = run.requests[-1]
    assert listed(last) == ["db", "lint"]
    assert ["permissions deny it" in result for result in results(last)] == [False, True, True, False]
    assert not re.search("House style|Lint the API|DB BODY", last.text)
    assert "WEB LINT BODY" in last.text
    # With nobody to ask, opencode rejects the request and ends the run.
    assert "load skill api:db" in run.stderr
    assert len(run.requests) == 5


def test_the_edit_guard(opencode):
    target = opencode.project / "api/.claude/skills/db/ref.md"
    run = opencode.run([write(target, "x"), shell("nested-skills trust /"), write("api/c.ts", "c")])
    assert ["/allow-skill-edits" in result for result in results(run.requests[-1])] == [True, True, False]
    assert target.read_text() == ""
    opencode.run([subagent([write(target, "allowed")])], args=["--command", "allow-skill-edits"], resume=True)
    assert target.read_text() == "allowed"
    patch = f"*** Begin Patch\n*** Delete File: {target}\n*** End Patch"
    run = opencode.run([call("apply_patch", patchText=patch)], args=["--model", "scripted/gpt-5-x"], resume=True)
    assert "/allow-skill-edits" in results(run.requests[-1])[-1]
    assert target.exists()


def test_installed_twice_it_runs_once_with_the_options_of_both(opencode):
    setup.install(None)
    plugin = [["./nested-skills.js", {"mode": "off", "annotate": False}]]
    (opencode.home / ".config/opencode/opencode.json").write_text(json.dumps({"plugin": plugin}))
    configure(opencode, {"mode": "inject", "stablePrompt": True, "debug": True})
    run = opencode.run([read("api/a.ts")])
    before, after = run.requests
    assert after.text.count("DB BODY") == 1
    assert before.messages[0] == after.messages[0]
    assert "api: 2" not in before.tools["skill"]
    assert run.stderr.count("revealed api:db") == run.stderr.count("found api:db") == 1


def test_without_python_opencode_carries_on(opencode):
    use_python(opencode, opencode.home / "no-such-python")
    run = opencode.run([read("api/a.ts"), load("style"), load("db"), say("finished")])
    assert (run.status, "finished" in run.stdout, run.stderr.count("Python could not be started")) == (0, True, 1)
    assert listed(run.requests[-1]) == ["style"]
    assert ["BODY" in result for result in results(run.requests[-1])] == [False, True, False]


@pytest.mark.parametrize(("signal", "notice"), [("KILL", "Python stopped"), ("STOP", "Python is slow")])
def test_when_python_fails_hidden_skills_stay_hidden(opencode, signal, notice):
    build(opencode.project, skill(".agents/skills/release", "By hand.", extra=MANUAL, body="RELEASE BODY\n"))
    wrap_python(opencode, starts_again=False)
    steps = [shell(f"kill -{signal} $(cat pid)"), read("api/a.ts"), load("db"), load("release"), load("style")]
    run = opencode.run([*steps, say("finished")])
    assert (run.status, "finished" in run.stdout, run.stderr.count("nested-skills: ")) == (0, True, 1)
    assert notice in run.stderr
    assert {tuple(listed(request)) for request in run.requests} == {("style",)}
    assert ["BODY" in result for result in results(run.requests[-1])] == [False, False, False, False, True]


def test_a_python_that_died_is_started_again(opencode):
    wrap_python(opencode, starts_again=True)
    run = opencode.run([read("api/a.ts"), shell("kill -KILL $(cat pid)"), read("api/a.ts"), read("web/w.ts")])
    assert listed(run.requests[-1]) == ["style", "db", "lint", "web:lint"]
    assert run.requests[-1].text.count(API) == run.stderr.count("Python stopped") == 1


@pytest.mark.usefixtures("tmux")
def test_the_toast_a_prompt_an_undo_and_a_command_in_the_tui(opencode):
    build(opencode.home, {".config/nested-skills/config.toml": '[permissions]\ndb = "ask"'})
    configure(opencode, {"toastLimit": 1, "toastDuration": 60_000, "debug": True}, permission="allow")
    with opencode.tui([read("api/a.ts"), load("db"), say("finished"), read("api/a.ts"), say("again")]) as terminal:

        def enter(text, offer):
            terminal.type(text)
            terminal.wait_for(offer)
            terminal.press("Enter")

        enter("begin", "begin")
        assert "db, …" in terminal.wait_for("2 skills loaded · api")
        terminal.wait_for("load skill api:db")
        terminal.press("Enter")
        assert "nested-skills:" not in terminal.wait_for("Build · m · ")
        assert "DB BODY" in terminal.requests[-1].text

        enter("/undo", "Undo previous message")
        enter("", "reverted")
        terminal.wait_for("again")
        assert [request.text.count(API) for request in terminal.requests[-2:]] == [0, 1]
        assert listed(terminal.requests[-2]) == ["style"]

        terminal.type("/depl")
        terminal.wait_for("Ship it.")
