"""`validate`, as a function and as a command, and `strict=True`."""

import json

import pytest

import nested_skills as ns
from fixtures import Link, build, ids, native, run, skill

X = "p/.agents/skills/x"
GOOD = skill("p/.agents/skills/good")


def file(text):
    return {f"{X}/SKILL.md": text}


def text_of(files):
    return files[f"{X}/SKILL.md"]


# The files; then the one fault's code, line, severity and mend; then whether strict=True loads the skill.
FAULTS = [
    (file("---\ndescription: Pays.\n---\n"), "no-name", 1, "error", "add `name: x`", False),
    (file("---\nname: y\ndescription: Pays.\n---\n"), "name-mismatch", 2, "error", "rename", False),
    (skill("p/.agents/skills/Pay_Bills"), "invalid-name", 2, "error", "a-z", False),
    (skill("p/.agents/skills/a--b"), "invalid-name", 2, "error", "--", False),
    (skill(f"p/.agents/skills/{'a' * 65}"), "invalid-name", 2, "error", "64", False),
    (file("---\nname: X\ndescription: Pays.\n---\n"), "invalid-name", 2, "error", "write `name: x`", False),
    (skill(X, ""), "no-description", 3, "error", "add `description:`", False),
    (skill(X, "é" * 1025), "field-too-long", 3, "error", "1024", False),
    (skill(X, extra=f"compatibility: {'a' * 501}\n"), "field-too-long", 4, "error", "500", False),
    (file("# Title\n"), "no-frontmatter", 1, "error", "start it with", False),
    (file(text_of(skill(X, body="Café")).encode("cp1252")), "encoding", 5, "error", "UTF-8", False),
    (file(text_of(skill(X, body="a" * 9000 + "\né")).encode("cp1252")), "encoding", 6, "error", "UTF-8", False),
    (skill(X, "Use when: paying."), "repaired-yaml", 3, "warning", "quotes", False),
    (skill(X, "Fixes #12."), "repaired-yaml", 3, "warning", "quotes", False),
    (skill(X, extra="name: x\n"), "repaired-yaml", 4, "warning", "keep one", False),
    (skill("p/.agents/skills/group/x"), "grouped", None, "warning", "move", False),
    (file(text_of(skill(X)).encode("utf-8-sig")), "unportable-start", 1, "warning", "byte-order mark", True),
    (file("\n" + text_of(skill(X))), "unportable-start", 1, "warning", "blank line", True),
    (skill(X, extra="licence: MIT\n"), "unknown-key", 4, "warning", "spelling", True),
    (skill(X, extra="disable-model-invocation: 1\n"), "unclear-flag", 4, "warning", "true", True),
    (skill(X, extra="metadata: mine\n"), "wrong-type", 4, "warning", "a mapping", True),
    (skill(X, extra="metadata:\n  tags: [a]\n"), "wrong-type", 4, "warning", "values are text", True),
    (skill(X, extra="compatibility: [git]\n"), "wrong-type", 4, "warning", "text", True),
    (skill(X, extra="allowed-tools: {Read: yes}\n"), "wrong-type", 4, "warning", "a list", True),
    (skill(X, extra="user-invocable: never\n"), "wrong-type", 4, "warning", "true or false", True),
    (skill(X, body="Line.\n" * 501), "long-body", 505, "warning", "bundled files", True),
    (skill(X, body="One.\n\nSee [this](notes/a.md#top).\n"), "missing-file", 7, "warning", "notes/a.md", True),
    (skill(X, body="![chart][1]\n\n[1]: chart.png\n"), "missing-file", 5, "warning", "chart.png", True),
]


@pytest.mark.parametrize(("files", "code", "line", "severity", "mend", "loads"), FAULTS, ids=[f[1] for f in FAULTS])
def test_each_fault(root, files, code, line, severity, mend, loads):
    (fault,) = ns.validate(build(root, files, GOOD))
    assert (fault.path, fault.code, fault.line, fault.severity) == (root / next(iter(files)), code, line, severity)
    assert mend in fault.message

    assert [found.severity for found in ns.validate(root, strict=True)] == ["warning" if loads else "error"]
    strict = ns.discover(root, strict=True)
    assert ids(strict.skills) == ["p:good", "p:x"][: 1 + loads]
    assert [found.code for found in strict.diagnostics if found.severity == "error"] == [code] * (not loads)
    touched = ns.Session(root, strict=True).touch("p/file")
    assert ids(touched.skills) == ids(found for found in strict.skills if found.model_invocable)


@pytest.mark.parametrize(
    "files",
    [
        skill(X, "é" * 1024, body="Line.\n" * 500),
        skill(X, extra="argument-hint: '[id]'\nuser-invocable: false\nallowed-tools: [Read]\nmetadata:\n  any: key\n"),
        skill(X, extra="disallowed-tools: Bash\nbackground: true\nicon: a\ncolor: b\nglobs: c\ntriggers: [d]\n"),
        file(text_of(skill(X)).replace("\n", "\r\n")),
        skill(X, body="[a](a%20b.md#top) [b](<a b.md>) [c](./) [d](../good/SKILL.md)") | {f"{X}/a b.md": ""},
        skill(X, body="[a](https://example.org) [b](#top) <me@example.org> [c](${DIR}/c.md) [d](/docs/d.md)"),
        skill(X, body="`[a](a.md)`\n\n```\n[b](b.md)\n```\n"),
        skill("lib/x", body="[a](a.md)") | {"lib/x/a.md": "", f"{X}/SKILL.md": Link("../../../../lib/x/SKILL.md")},
    ],
    ids=[
        "at the limits",
        "common keys",
        "keys of one agent",
        "CRLF",
        "bundled files",
        "other links",
        "code",
        "linked file",
    ],
)
def test_what_is_no_fault(root, files):
    assert ns.validate(build(root, files, GOOD)) == []
    assert ids(ns.discover(root, strict=True).skills) == ["p:good", "p:x"]


def test_every_fault_of_a_file_is_reported_in_order(root):
    build(root, file("---\nname: Y\nhint: [a] [b]\n---\n[a](a.md)\n\n[b](b.md)\n"))
    assert [(fault.line, fault.code) for fault in ns.validate(root)] == [
        (1, "no-description"),
        (2, "invalid-name"),
        (3, "repaired-yaml"),
        (3, "unknown-key"),
        (5, "missing-file"),
        (7, "missing-file"),
    ]


def test_a_skill_that_strict_refuses_does_not_take_the_name(root):
    build(root, skill(X, "Use when: paying."), skill("p/.claude/skills/x", "Valid."))
    assert [found.description for found in ns.discover(root, strict=True).skills] == ["Valid."]


def test_paths_choose_what_is_checked_even_outside_a_container(root):
    build(root, skill(X, ""), skill("q/.agents/skills/y", ""), skill("drafts/z", ""))
    for paths, folders in {(): "xy", ("q",): "y", (f"{X}/SKILL.md", X): "x", ("drafts/z",): "z"}.items():
        assert [fault.path.parent.name for fault in ns.validate(root, paths)] == list(folders)
    with pytest.raises(FileNotFoundError, match="nowhere"):
        ns.validate(root, ["nowhere"])


def test_the_command_exits_1_only_on_an_error(root):
    result = run("validate", cwd=build(root, GOOD))
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "1 skill: 0 errors, 0 warnings\n")

    result = run("validate", cwd=build(root, skill(X, "Use when: paying.")))
    assert result.returncode == 0
    assert result.stdout.startswith(native(f"{X}/SKILL.md:3: warning: the value of description"))

    result = run("validate", cwd=build(root, file("---\nname: y\ndescription: Pays.\n---\n")))
    message = 'name "y" differs from its folder "x"; rename one'
    assert (result.returncode, result.stdout) == (1, native(f"{X}/SKILL.md:2: error: {message} [name-mismatch]\n"))
    assert run("validate", "good", "--root", root, cwd=root / "p/.agents/skills").returncode == 0


def test_the_command_as_json(root):
    result = run("validate", "--json", cwd=build(root, skill(X, "", extra="licence: MIT\n")))
    report = json.loads(result.stdout)
    assert (result.returncode, report["errors"], report["warnings"]) == (1, 1, 1)
    assert [f"{d['path']}:{d['line']}: {d['message']}" for d in report["diagnostics"]] == [*map(str, ns.validate(root))]


def test_the_command_ignores_the_skills_of_whoever_runs_it(root, home):
    build(home, skill(".agents/skills/mine", ""))
    assert run("validate", cwd=build(root, GOOD)).returncode == 0


def test_a_message_cannot_send_escape_codes_or_forge_a_line(root):
    build(root, skill(X, extra='"\\e[2J\\nkey": a\n', body="[a](%1B[2J%0Ab.md)"))
    output = run("validate", cwd=root).stdout
    assert ("\x1b" in output, output.count("\n")) == (False, 2)


def test_findings_are_summed_up_by_code_and_the_configuration_judges_them(root):
    build(root, *(skill(f".agents/skills/{name}", extra="odd: key\n") for name in "aB"), skill(X, "Use when: paying."))
    sums = [line.split() for line in run("validate", cwd=root).stderr.splitlines()[:-1]]
    assert sums[0] == ["2", "unknown-key", "(warning)"]
    assert sorted(code for _, code, _ in sums) == ["invalid-name", "repaired-yaml", "unknown-key"]

    build(root, {"nested-skills.toml": '[severities]\ninvalid-name = "off"\nrepaired-yaml = "off"'})
    result = run("validate", "--json", cwd=root)
    assert (result.returncode, json.loads(result.stdout)["codes"]) == (0, {"unknown-key": 2})
    assert run("validate", "--strict", cwd=root).returncode == 1
    assert len(ns.Session(root, **ns.read_config(root)).listed()) == 2
    judged = ns.validate(root, severities={"unknown-key": "error", "invalid-name": "warning"})
    assert {fault.code for fault in judged if fault.severity == "error"} == {"unknown-key"}

    result = run("validate", cwd=build(root, {"nested-skills.toml": '[severities]\nunknown-keys = "off"'}))
    assert (result.returncode, "Did you mean unknown-key" in result.stderr) == (2, True)


def test_finding_nothing_is_no_success(root):
    assert run("validate", cwd=root).returncode == 0
    build(root, skill("skills/a"), skill("skills/b"), skill("skills/b/examples/c"))
    for command, status in {"list": 0, "cost": 0, "validate": 1}.items():
        result = run(command, cwd=root)
        assert (result.returncode, "3 SKILL.md files outside any container" in result.stderr) == (status, True)
        assert 'add skill_dirs = ["skills"]' in result.stderr
    assert run("validate", ".", cwd=root).stderr == "2 skills: 0 errors, 0 warnings\n"
    result = run("validate", cwd=build(root, {".agents/skills/b": Link("../../skills/b")}))
    assert (result.returncode, "1 SKILL.md file outside" in result.stderr) == (0, True)


def test_a_pin_that_names_no_scope_is_reported(root, home):
    build(home, {".config/nested-skills/config.toml": 'pinned = ["of-another-project"]'})
    assert run("validate", cwd=build(root, GOOD)).stdout == ""
    (line,) = run("validate", cwd=build(root, {"nested-skills.toml": 'pinned = ["p/", "typo"]'})).stdout.splitlines()
    assert line.startswith('nested-skills.toml:1: warning: pinned "typo" has no skills')


def test_doctor_counts_broken_skills_and_tries_the_state_folder(root, home):
    result = run("doctor", cwd=build(root, GOOD, file("# No frontmatter")))
    assert (result.returncode, "1 broken skill" in result.stdout) == (0, True)
    build(home, {".local/state": "a file"})
    result = run("doctor", cwd=root)
    assert (result.returncode, native(".local/state/nested-skills/hooks cannot be written") in result.stdout) == (
        1,
        True,
    )


@pytest.mark.parametrize("folder", ["missing", "skills/pdf"])
def test_a_named_folder_with_no_skills_fails(root, folder):
    build(root, skill("skills/pdf"))
    result = run("validate", "--skill-dir", folder, cwd=root)
    assert (result.returncode, f"no skill is in {folder}." in result.stderr) == (1, True)
