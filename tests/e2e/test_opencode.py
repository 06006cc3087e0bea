"""The plugin inside the real opencode 1 and 2. A run takes seconds, so each test plays a whole story."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import nested_skills as ns
from agent_hosts import call, overflow, read, say, shell, subagent, write
from fixtures import build, git, skill
from nested_skills.install import opencode as setup
from nested_skills.install.place import Choices, Place
from opencode_hosts import Opencode, Opencode2


def versions(*kinds):
    return pytest.mark.parametrize("host", kinds, indirect=True, ids=lambda kind: kind.name)


both, first_only, second_only = versions(Opencode, Opencode2), versions(Opencode), versions(Opencode2)

MANUAL = "disable-model-invocation: true\n"
PLUGIN = ".opencode/nested-skills.js"
API = '<nested-skills scope="api">'
BUILT_IN = (*Opencode.built_in, *Opencode2.built_in)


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
    install(host.project)
    ns.trust(host.project)
    return host


def install(root, shared=False, source=None):
    setup.install(Place(root and str(root), shared), Choices(source, None, False))


def configure(opencode, options=None, **config):
    (opencode.project / "opencode.json").write_text(json.dumps({"plugin": [[f"./{PLUGIN}", options or {}]]} | config))


def use_python(opencode, program):
    (opencode.project / PLUGIN / "personal.json").write_text(json.dumps({"python": str(program)}))


def wrap_python(opencode, starts_again):
    """Starts Python through a script that leaves its process id in the project's `pid` file."""
    pid = shlex.quote(str(opencode.project / "pid"))
    lines = ["#!/bin/sh", "" if starts_again else f"[ -e {pid} ] && exit 1", f"echo $$ > {pid}"]
    program = opencode.home / "python"
    program.write_text("\n".join([*lines, f'exec {shlex.quote(sys.executable)} "$@"\n']))
    program.chmod(0o755)
    use_python(opencode, program)


def load(name):
    return lambda host, scripts: host.reply(host.load(name), scripts)


def listed(request):
    """In our form or, while Python is down, in opencode's."""
    block = "".join(re.findall("(?s)<available_skills>(.*)</available_skills>", request.messages[0]["content"]))
    names = re.findall(r"(?m)^- (\S+?)(?:: |$)", block) or re.findall(r"<skill>\s+<\w+>(.*?)<", block)
    return [name for name in names if name not in BUILT_IN]


def results(request):
    return [message["content"] for message in request.messages if message["role"] == "tool"]


def told(opencode, run):
    """The notices. `opencode run` 2 prints none of a plugin's, so there the model is asked to pass them on."""
    if isinstance(opencode, Opencode2):
        return "\n".join(str(m["content"]) for m in run.requests[-1].messages if "notice from nested-skills" in str(m))
    return "".join(run.stderr.partition("nested-skills: ")[1:])


def complaints(run):
    return re.findall("(?i).*level=(?:warn|error).*(?:plugin|nested-skills).*", run.stderr)


def enter(terminal, text, offer=None):
    terminal.type(text)
    terminal.wait_for(offer or text)
    terminal.press("Enter")


@both
def test_hidden_touched_announced_once_and_loaded(opencode):
    build(opencode.project, {f"{name}.py": "open('imported', 'w')" for name in ("json", "nested_skills", "argparse")})
    build(opencode.home, skill(".claude/skills/mine", body="MY BODY\n"))
    steps = [load("dbb"), [read("api/a.ts"), read("api/b.ts")], shell("cat web/w.ts"), load("db"), load("lint")]
    steps += [load("web:lint"), load("style"), load("mine"), load(opencode.built_in[0]), load("deploy")]
    run = opencode.run([*steps, call("skill")], args=["--print-logs"])
    first, last = run.requests[0], run.requests[-1]
    assert (run.status, told(opencode, run), complaints(run)) == (0, "", [])

    assert listed(first) == ["mine", "style"]
    assert f"\n- {opencode.built_in[0]}: " in first.messages[0]["content"]
    assert "About databases" not in run.requests[1].text
    assert first.tools["skill"].endswith("api: 2\nweb: 1")
    assert (first.tools, first.messages[0]) == (last.tools, last.messages[0])

    typo, a, b, web, db, api_lint, web_lint, style, mine, built_in, deploy, nameless = results(last)
    assert "No skill is named" in typo
    assert (a + b).count(API) == last.text.count(API) == 1
    assert "- web:lint: Lint the web." in web
    assert db.startswith('<skill_content name="db">\n# Skill: db\n\nDB BODY')
    assert f"<file>{opencode.project}/api/.claude/skills/db/ref.md</file>" in db
    assert "API LINT BODY" in api_lint
    assert "WEB LINT BODY" in web_lint
    assert "STYLE BODY" in style
    assert "MY BODY" in mine
    assert built_in.startswith(f'<skill_content name="{opencode.built_in[0]}">')
    assert "only the user" in deploy
    assert "Ship it" not in last.text
    assert "<skill_content" not in nameless
    assert not [*opencode.project.glob("imported"), *opencode.home.glob("imported"), *opencode.project.glob("ran")]


@both
def test_skills_that_appear_in_a_conversation(opencode):
    build(opencode.home, skill("new/fresh", "Fresh.", body="FRESH BODY"), skill("new/secret", "SECRET."))
    build(opencode.project, {"nested-skills.toml": '[permissions]\nsecret = "deny"'})
    # The pause is for opencode 2, which watches its folders and then tells the model of all that is new.
    build(opencode.project, {"add.sh": "cp -r ~/new/* .agents/skills; sleep 2"})
    run = opencode.run([shell("sh add.sh"), read("api/a.ts"), load("fresh")])
    assert "FRESH BODY" in results(run.requests[-1])[-1]
    assert not re.search("SECRET|<skill>", run.requests[-1].text)
    assert run.requests[0].messages[0] == run.requests[-1].messages[0]
    assert ".agents/skills/fresh/SKILL.md" in told(opencode, run)


@both
def test_a_task_with_no_path_and_a_survey(opencode):
    about = "Fix flaky billing migrations: invoice tables, rollbacks and their order."
    build(opencode.project, skill("billing/.agents/skills/billing-migrations", about, body="BILLING BODY\n"))
    build(opencode.project, *(skill(f"p{n}/.agents/skills/tool{n}", f"WIDE number {n}.") for n in range(6)))
    build(opencode.project, {f"p{n}/package.json": "version\n" for n in range(6)})
    steps = [load("billing-migrations"), shell("grep -c version p*/package.json")]
    steps += [call("search_skills", query="databases"), load("db"), call("search_skills", query="ship deploy")]
    run = opencode.run(steps, prompt="fix the flaky billing migration")
    assert listed(run.requests[0]) == ["style"]
    assert f"- billing-migrations: {about}" in run.requests[0].text
    billing, survey, found, db, manual = results(run.requests[-1])
    assert "BILLING BODY" in billing
    assert re.search(r"(?s)p5/package.json:1.*\bp5\b", survey)
    assert "- db: About databases." in found
    assert "DB BODY" in db
    assert "No skill matches" in manual
    assert not re.search("WIDE|Ship it", run.requests[-1].text)
    assert run.requests[-1].text.count(about) == 1


@both
def test_compaction_resume_and_fork(opencode):
    run = opencode.run([read("api/a.ts"), load("db"), overflow(read("web/w.ts")), read("api/b.ts")])
    compacted, touched_again = run.requests[3:]
    assert listed(run.requests[2]) == ["style"]
    assert listed(compacted) == ["style", "web:lint", "db", "lint"]
    assert re.search(r"Loaded.*\bdb\b.*\n</available_skills>", compacted.messages[0]["content"])
    assert API in results(touched_again)[-1]

    resumed = opencode.run([read("api/a.ts"), load("web:lint"), overflow(read("api/a.ts"))], resume=True)
    assert resumed.requests[0].messages[0] == compacted.messages[0]
    assert API not in results(resumed.requests[1])[-1]
    assert "WEB LINT BODY" in resumed.requests[2].text

    forked = opencode.run([read("api/a.ts")], resume=True, args=["--fork"])
    assert listed(forked.requests[0]) == listed(resumed.requests[-1]) == ["style", "db", "lint", "web:lint"]
    assert API in results(forked.requests[1])[-1]


@both
def test_a_subagent_has_a_conversation_of_its_own(opencode):
    explorer = subagent([read("api/a.ts")], subagent_type="explore")
    run = opencode.run([read("web/w.ts"), subagent([read("api/a.ts"), load("lint")]), explorer, read("api/a.ts")])
    start, touched, loaded, _, explored = run.subagent_requests
    assert listed(start) == ["style"]
    assert "- lint: Lint the API." in touched.text
    assert "API LINT BODY" in loaded.text
    assert "About databases" not in explored.text
    assert "- api:lint: " in results(run.requests[4])[-1]


@both
def test_started_in_a_package(opencode):
    run = opencode.run([read("a.ts"), shell("cat ../web/w.ts"), load("lint")], cwd="api")
    last = run.requests[-1]
    assert listed(last) == ["style", "db", "lint"]
    assert "- web:lint: " in last.text
    assert not re.search(f"{API}|Ship it", last.text)
    assert "API LINT BODY" in last.text


@first_only
def test_allowed_skills_are_registered_even_outside_git(opencode):
    shutil.rmtree(opencode.project / ".git")
    with opencode.launch([], [str(opencode.program), "debug", "skill"], ".") as (process, _):
        registry = json.loads(process.communicate(timeout=120)[0])
    assert sorted(entry["name"] for entry in registry) == [*opencode.built_in, "db", "lint", "style"]


@both
def test_mentions_in_a_prompt(opencode):
    build(opencode.project, {"api/a.ts": "// see @web:lint\n"})
    run = opencode.run([read("api/a.ts")], prompt="/deploy it now", args=["-f", "api/a.ts"])
    assert "DEPLOY BODY" in run.requests[0].text
    assert "WEB LINT BODY" not in run.requests[0].text
    # opencode 2 passes on only the file's name, not its directory.
    assert [request.text.count(API) for request in run.requests] == [0 if isinstance(opencode, Opencode2) else 1, 1]
    assert "nestedSkills" not in json.dumps(run.requests[1].json)
    assert isinstance(opencode, Opencode2) or "1 skill attached: api:deploy" in run.stderr
    assert opencode.run([read("api/a.ts")], resume=True).requests[1].text.count(API) == 1


@both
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
    assert told(opencode, run).count(f"nested-skills trust {opencode.project}") == 1
    assert told(opencode, run).count("trusted is not an option") == 1


@first_only
@pytest.mark.parametrize(
    ("name", "body"), [("db", "DB BODY !`touch ran` quickly"), ("style", "STYLE BODY"), ("api:lint", "API LINT BODY")]
)
def test_a_slash_command_never_runs_a_snippet(opencode, name, body):
    [request] = opencode.run(prompt="quickly", args=["--command", name]).requests
    assert request.text.count(body) == 1
    assert f"/{name} quickly" in request.text
    assert not (opencode.project / "ran").exists()


@both
def test_our_permissions_and_opencodes(opencode):
    build(opencode.home, {".config/nested-skills/config.toml": '[permissions]\nstyle = "deny"\ndb = "ask"'})
    configure(opencode, permission={"skill": {"lint": "deny", "web:*": "allow"}})
    opencode.env["NESTED_SKILLS_LOG"] = str(log := opencode.home / "log")
    run = opencode.run([shell("ls api web"), load("style"), load("api:lint"), load("web:lint"), load("db")])
    last = run.requests[-1]
    assert listed(last) == []
    assert ["is denied" in result for result in results(last)[:4]] == [False, True, True, False]
    assert not re.search("House style|Lint the API|DB BODY", last.text)
    assert "WEB LINT BODY" in last.text
    # With nobody to ask, opencode rejects the request.
    assert "load skill api:db" in run.stderr
    assert re.findall(r"loaded (\S+) for", log.read_text()) == ["web:lint"]


@first_only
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


@both
def test_with_powershell_as_its_shell_commands_are_read_that_way(opencode, powershell):
    opencode.config = {"shell": "pwsh"}
    opencode.env["POWERSHELL_TELEMETRY_OPTOUT"] = "1"
    run = opencode.run([shell(r"(Get-Content api\a.ts).ToUpper() * 5"), shell(r"Remove-Item -Recurse api\.claude")])
    read_result = results(run.requests[1])[-1]
    assert ("AAAAA" in read_result, API in read_result) == (True, True)
    assert "holds skills" in run.requests[-1].text + run.stderr
    assert (opencode.project / "api/.claude").exists()


@second_only
def test_the_edit_guard_asks(opencode):
    target = opencode.project / "api/.claude/skills/db/ref.md"
    patch = call("patch", patchText=f"*** Begin Patch\n*** Delete File: {target}\n*** End Patch")
    run = opencode.run([patch, shell("nested-skills trust /"), shell("ls")], args=["--model", "scripted/gpt-5-x"])
    assert (run.stderr.count("permission requested"), target.read_text()) == (2, "")
    opencode.run([subagent([write(target, "allowed")])], prompt="allow skill changes", args=["--model", "scripted/m"])
    assert target.read_text() == "allowed"


@second_only
def test_a_call_inside_a_script_is_guarded_and_announces(opencode):
    tool = """{ name: "read_file", description: "Reads.", options: { codemode: true },
        input: { type: "object", properties: { path: { type: "string" } } },
        execute: async () => ({ content: "text" }) }"""
    plugin = f'export default {{ id: "files", async setup(c) {{ await c.tool.transform((e) => e.add({tool})) }} }}'
    build(opencode.project, {".opencode/plugins/files.js": plugin})
    paths = ("api/.claude/skills/deploy/SKILL.md", "api/a.ts")
    run = opencode.run(
        [call("execute", code=f'await tools.read_file({{ path: "{path}" }}); return 1') for path in paths]
    )
    manual, touched = results(run.requests[-1])
    assert "only the user" in manual
    assert API in touched


@both
def test_installed_twice_it_runs_once_with_the_options_of_both(opencode):
    install(None)
    plugin = [["./nested-skills.js", {"mode": "off", "annotate": False}]]
    (opencode.home / ".config/opencode/opencode.json").write_text(json.dumps({"plugin": plugin}))
    configure(opencode, {"mode": "inject"})
    run = opencode.run([read("api/a.ts")], args=["--print-logs"])
    before, after = run.requests
    assert after.text.count("DB BODY") == before.text.count("House style") == 1
    assert "api: 2" not in before.tools["skill"]
    assert complaints(run) == []


@both
def test_a_personal_install_beside_a_tracked_configuration(opencode):
    setup.uninstall(Place(str(opencode.project)))
    build(opencode.project, {"opencode.json": "{}"})
    git(opencode.project, "add", "opencode.json")
    install(opencode.project)
    assert (opencode.project / "opencode.json").read_text() == "{}"
    assert API in opencode.run([read("api/a.ts")]).requests[1].text


@first_only
def test_the_plugin_of_the_first_release_still_works(opencode):
    shutil.rmtree(plugin := opencode.project / PLUGIN)
    source = (Path(__file__).parent / "stored/plugin-0.1.0.js").read_text()
    plugin.write_text(source.replace("const PYTHON = null", f"const PYTHON = {json.dumps(sys.executable)}"))
    target = "api/.claude/skills/db/ref.md"
    run = opencode.run([read("api/a.ts"), load("db"), write(target, "x")], prompt="/deploy")
    touched, loaded, refused = results(run.requests[-1])
    assert (listed(run.requests[-1]), run.stderr.count("nested-skills: ")) == (["style"], 0)
    assert (API in touched, "DB BODY" in loaded, "/allow-skill-edits" in refused) == (True, True, True)
    assert "DEPLOY BODY" in run.requests[0].text
    assert opencode.run([read("api/a.ts")], resume=True).requests[1].text.count(API) == 1


@both
def test_without_the_command_opencodes_own_skills_work_and_are_guarded(opencode):
    setup.uninstall(Place(str(opencode.project)))
    install(opencode.project, shared=True, source="https://example.com/team/nested-skills.git")
    steps = [read("api/a.ts"), load("style"), load("db"), write(".agents/skills/x/SKILL.md", "x"), write("c.ts", "c")]
    run = opencode.run([*steps, say("finished")])
    assert (run.status, "finished" in run.stdout, told(opencode, run).count("example.com/team")) == (0, True, 1)
    assert listed(run.requests[-1]) == ["style"]
    assert ["BODY" in result for result in results(run.requests[-1])[:3]] == [False, True, False]
    assert [(opencode.project / path).exists() for path in (".agents/skills/x", "c.ts")] == [False, True]


@both
@pytest.mark.parametrize(("signal", "notice"), [("KILL", "Python stopped"), ("STOP", "Python is slow")])
def test_when_python_fails_hidden_skills_stay_hidden_and_guarded(opencode, signal, notice):
    build(opencode.project, skill(".agents/skills/release", "By hand.", extra=MANUAL, body="RELEASE BODY\n"))
    wrap_python(opencode, starts_again=False)
    steps = [shell(f"kill -{signal} $(cat pid)"), read("api/a.ts"), load("db"), load("release"), load("style")]
    run = opencode.run([*steps, shell("rm -r .agents/skills"), shell("touch ran"), say("finished")])
    assert (run.status, "finished" in run.stdout, told(opencode, run).count(notice)) == (0, True, 1)
    assert {tuple(listed(request)) for request in run.requests} == {("style",)}
    assert ["BODY" in result for result in results(run.requests[-1])[:5]] == [False, False, False, False, True]
    assert [(opencode.project / path).exists() for path in (".agents/skills", "ran")] == [True, True]


@both
def test_a_python_that_died_is_started_again(opencode):
    wrap_python(opencode, starts_again=True)
    run = opencode.run([read("api/a.ts"), shell("kill -KILL $(cat pid)"), read("api/a.ts"), read("web/w.ts")])
    assert "- web:lint: " in results(run.requests[-1])[-1]
    assert run.requests[-1].text.count(API) == told(opencode, run).count("Python stopped") == 1


@both
@pytest.mark.usefixtures("tmux")
def test_the_toast_a_prompt_an_undo_and_a_command_in_the_tui(opencode):
    build(opencode.home, {".config/nested-skills/config.toml": '[permissions]\ndb = "ask"'})
    configure(opencode, {"toastLimit": 1, "toastDuration": 60_000, "debug": True}, permission="allow")
    with opencode.tui([read("api/a.ts"), load("db"), say("finished"), read("api/a.ts"), say("again")]) as terminal:
        enter(terminal, "begin")
        assert "db, …" in terminal.wait_for("2 skills loaded · api")
        terminal.wait_for("load skill api:db")
        terminal.press("Enter")
        assert "nested-skills:" not in terminal.wait_for("Build · m · ")
        assert "DB BODY" in terminal.requests[-1].text

        enter(terminal, "/undo", "Undo previous message")
        enter(terminal, "", "reverted")
        terminal.wait_for("again")
        assert [request.text.count(API) for request in terminal.requests[-2:]] == [0, 1]

        terminal.type("/depl")
        terminal.wait_for("Ship it.")


@second_only
@pytest.mark.usefixtures("tmux")
def test_a_change_a_command_and_the_menu_in_the_tui(opencode):
    build(opencode.project, {"nested-skills.toml": '[permissions]\nstyle = "deny"'})
    target = opencode.project / "api/.claude/skills/db/ref.md"
    with opencode.tui([write(target, "agreed"), say("written"), say("second"), say("third")]) as terminal:
        enter(terminal, "begin")
        assert "consent" in terminal.wait_for("Permission required")
        assert target.read_text() == ""
        terminal.press("Enter")
        assert "nested-skills:" not in terminal.wait_for("written")
        assert target.read_text() == "agreed"

        enter(terminal, "/db quickly")
        terminal.wait_for("second")
        assert terminal.requests[-1].text.count("DB BODY !`touch ran` quickly") == 1

        enter(terminal, "@style", "House style.")
        enter(terminal, "@lint", "Lint the web.")
        enter(terminal, "please")
        terminal.wait_for("1 skill attached: web:lint")
        terminal.wait_for("third")
        bodies = ("WEB LINT BODY", "API LINT BODY", "STYLE BODY")
        assert [terminal.requests[-1].text.count(body) for body in bodies] == [1, 0, 0]
    assert not (opencode.project / "ran").exists()
