"""Trees that could hang, crash or exhaust a walker. On Unix each runs in a process with little memory and few files."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import pytest

import nested_skills as ns
from fixtures import Link, build, ids, only_on_unix, run, skill

BAD = "p/.agents/skills/bad/SKILL.md"


def confine():
    import resource

    # macOS refuses a limit below the address space that every process there starts with.
    if sys.platform != "darwin":
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))


def codes_beside_a_good_skill(root):
    build(root, skill("p/.agents/skills/good"))
    confined = {} if os.name == "nt" else {"preexec_fn": confine}
    assert run("validate", "--root", root, **confined).returncode in (0, 1)
    listing = json.loads(run("list", "--json", "--root", root, **confined).stdout)
    assert [found["id"] for found in listing["skills"]] == ["p:good"]
    return [fault["code"] for fault in listing["diagnostics"]]


def python(code, *arguments):
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, timeout=120)


@only_on_unix("pipes among its files")
@pytest.mark.parametrize("name", [BAD, "p/.gitignore", "p/.git", "p/.agents/skills/stray"])
@pytest.mark.parametrize(
    "make", [lambda path: os.mkfifo(path), lambda path: path.symlink_to("/dev/zero")], ids=["pipe", "device"]
)
def test_a_pipe_or_device_is_never_read(root, name, make):
    (root / name).parent.mkdir(parents=True)
    make(root / name)
    assert codes_beside_a_good_skill(root) == ["not-a-file"] * (name == BAD)


@only_on_unix("sparse files by default")
@pytest.mark.parametrize(("name", "code"), [(BAD, "too-large"), ("p/.gitignore", "ignore-file")])
def test_a_file_of_many_gigabytes(root, name, code):
    os.truncate(build(root, {name: "---\nname: bad\ndescription: Big.\n---\n"}) / name, 20 << 30)
    assert codes_beside_a_good_skill(root) == [code]


@pytest.mark.parametrize(
    "extra",
    [
        f"x: {'[' * 30_000}{']' * 30_000}\n",
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30)),
    ],
    ids=["nesting", "aliases"],
)
def test_yaml_that_would_explode(root, extra):
    assert codes_beside_a_good_skill(build(root, skill("p/.agents/skills/bad", extra=extra))) == ["yaml-limit"]


@only_on_unix("way to change into so deep a folder")
@pytest.mark.parametrize("start", [".", "p/.agents/skills"])
def test_a_chain_thousands_deep(root, start):
    (root / start).mkdir(parents=True, exist_ok=True)
    descend = "import os, sys\nos.chdir(sys.argv[1])\nfor _ in range(3000): os.mkdir('d'); os.chdir('d')"
    python(descend, root / start).check_returncode()
    try:
        assert codes_beside_a_good_skill(root) == ["too-deep"]
        assert ns.Session(root).touch("d/" * 3000 + "file") is None
    finally:
        subprocess.run(["rm", "-rf", root], check=True)


@only_on_unix("limit on open files")
def test_many_deep_chains_do_not_use_up_open_files(root):
    build(root, {f"{'d/' * level}{name}/": "" for level in range(200) for name in "acez"})
    assert codes_beside_a_good_skill(root) == []


@pytest.mark.parametrize("start", ["entry", "p/.agents/skills/entry"])
def test_links_that_double_at_every_level(root, tmp_path, start):
    build(tmp_path, {f"levels/{n}/{name}": Link(f"../{n + 1}") for n in range(14) for name in "abcdefgh"})
    build(root, {start: Link(build(tmp_path, {"levels/14/": ""}) / "levels/0")})
    assert set(codes_beside_a_good_skill(root)) <= {"no-skill-file"}


def test_a_link_inside_a_skill_is_never_followed(root, tmp_path):
    build(tmp_path, skill("huge/.agents/skills/inside"))
    build(root, {"p/.agents/skills/good/data": Link(tmp_path / "huge")})
    assert codes_beside_a_good_skill(root) == []
    assert ns.discover(root).skills[0].resources() == []


@only_on_unix("file modes")
def test_what_cannot_be_read_is_a_diagnostic():
    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        scopes = ["closed", "container", "folder", "file", "gen", "open"]
        root = build(Path(folder), *(skill(f"{scope}/.agents/skills/x") for scope in scopes), {".gitignore": "gen"})
        closed = ["closed", "container/.agents/skills", "file/.agents/skills/x/SKILL.md", "folder/.agents/skills/x"]
        for path in [*closed, "gen"]:
            (root / path).chmod(0)
        result = python(
            "import json, os, pathlib, sys\nfrom nested_skills import discover\n"
            "if os.getuid() == 0: os.setuid(65534)\n"
            "index = discover(sys.argv[1])\n"
            "assert index.refresh(*(f'{scope}/f' for scope in sys.argv[2:])) is index\n"
            "print(json.dumps([[s.id for s in index.skills], [[d.code, str(d.path)] for d in index.diagnostics]]))",
            root,
            *scopes,
        )
        found, faults = json.loads(result.stdout or result.stderr)
        assert found == ["open:x"]
        assert [(code, path.removesuffix("/SKILL.md")) for code, path in faults] == [
            ("unreadable", str(root / path).removesuffix("/SKILL.md")) for path in closed
        ]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf8(root):
    scope = os.fsdecode(b"caf\xe9")
    build(root, skill(f"{scope}/.agents/skills/x"), {f"{scope}/.agents/skills/x/{scope}": ""})
    assert ns.discover(root).skills[0].path.is_file()
    session = ns.Session(root)
    assert ids(session.touch(f"{scope}/f").skills) == [f"{scope}:x"]
    session = ns.Session.restore(json.loads(json.dumps(session.state())))
    assert b"caf?" in session.catalog().encode() + session.load("x").encode() + session.scope_table().encode()
    for command in (["list"], ["which", scope], ["cost"], ["validate"], ["catalog", "--touch", scope], ["load", "x"]):
        assert run(*command, cwd=root).returncode == run(*command, "--json", cwd=root).returncode == 0


def test_files_that_come_and_go_cost_no_other_skill(root):
    build(root, *(skill(f"p{n}/.agents/skills/steady") for n in range(60)))
    done = threading.Event()

    def churn():
        while not done.is_set():
            # Windows keeps a deleted file for as long as the walk has it open.
            with suppress(OSError if os.name == "nt" else ()):
                build(root, skill("p1/.agents/skills/x"), skill("new/a/b/.claude/skills/y"))
                build(root, {"p1/.agents/skills/x/SKILL.md": "---\nname: x\ndescription: Half wri"})
                shutil.rmtree(root / "new")
                shutil.rmtree(root / "p1/.agents/skills/x")

    thread = threading.Thread(target=churn)
    thread.start()
    try:
        for _ in range(200):
            index = ns.discover(root)
            assert sum(found.name == "steady" for found in index.skills) == 60
            assert {found.description for found in index.skills} == {"Does a thing."}
            # Windows denies access to a file while it is being deleted, so there that one may be reported.
            unread = [fault.path for fault in index.diagnostics if fault.code == "unreadable"]
            assert [path for path in unread if os.name != "nt" or not {"x", "new"} & set(path.parts)] == []
    finally:
        done.set()
        thread.join()


@only_on_unix("fork")
def test_discover_after_fork(root):
    build(root, *(skill(f"p{n}/.agents/skills/x") for n in range(100)))
    result = python(
        "import os, sys, warnings, nested_skills as ns\nwarnings.simplefilter('ignore')\n"
        "ns.discover(sys.argv[1], threads=4)\n"
        "if os.fork(): os.wait()\n"
        "else: print(len(ns.discover(sys.argv[1], threads=4).skills))",
        root,
    )
    assert (result.stdout, result.stderr) == ("100\n", "")


@only_on_unix("alarm signal")
@pytest.mark.parametrize("threads", ["1", "2"])
def test_ctrl_c_stops_a_long_walk(root, tmp_path, threads):
    # A hundred million directories to visit: many minutes of work.
    build(tmp_path, {f"outside/{n}/": "" for n in range(10_000)})
    build(root, {f"link{n}": Link("../outside") for n in range(10_000)})
    code = (
        "import signal, sys\nfrom nested_skills.cli import main\n"
        "signal.signal(signal.SIGALRM, signal.default_int_handler)\nsignal.setitimer(signal.ITIMER_REAL, 0.5)\n"
        "sys.exit(main(['list', '--root', sys.argv[1], '--threads', sys.argv[2]]))"
    )
    result = subprocess.run([sys.executable, "-c", code, root, threads], capture_output=True, timeout=30)
    assert (result.returncode, result.stderr) == (128 + signal.SIGINT, b"")
