"""`add` over HTTP and git. Every address leads to a loopback server or a local repository."""

import os
import shutil
import signal
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import nested_skills as ns
from added_skills import FILES, TEXT, add, contents
from fixtures import COMMAND, build, git, only_on_unix, skill
from nested_skills.manage import git_process
from terminal import converse

OK = b"HTTP/1.0 200 OK\r\n"
ANSWERS = {
    "tidy.md": OK + b"\r\n" + TEXT,
    "moved.md": b"HTTP/1.0 302 Found\r\nLocation: /tidy.md\r\nContent-Length: 99999999999\r\n\r\n",
    "loop.md": b"HTTP/1.0 302 Found\r\nLocation: /loop.md\r\n\r\n",
    "file.md": b"HTTP/1.0 302 Found\r\nLocation: file:///nonexistent\r\n\r\n",
    "cut.md": OK + b"Content-Length: 999\r\n\r\n" + TEXT,
    "page.md": OK + b"\r\n<!doctype html>",
    "endless.md": OK + b"\r\n" + TEXT,
    "slow.md": OK,
    "slow.git": OK,
    "private.git": b'HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm="x"\r\n\r\n',
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.split("/")[1].partition("?")[0]
        self.server.asked.set()
        with suppress(OSError):
            self.wfile.write(ANSWERS.get(name, b"HTTP/1.0 404 Not Found\r\n\r\n"))
            while name == "endless.md":
                self.wfile.write(b"x" * 65536)
            while name.startswith("slow") and not self.server.closing.wait(0.05):
                self.wfile.write(b"x")


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.asked, server.closing = threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def origin(tmp_path):
    """The repository that stands in for github.com/acme/skills."""
    folder = tmp_path / "hub/acme/skills.git"
    build(folder / "skills/cleaning", FILES)
    git(build(folder, skill("skills/other"), {"notes/loose note.md": TEXT}), "init", "-qb", "main")
    # These make a link and a script in the commit on any disk, as git does on Windows.
    git(folder, "config", "core.symlinks", "false")
    git(folder, "config", "core.fileMode", "false")
    git(folder, "add", "--chmod=+x", "skills/cleaning/run.sh")
    add_links(folder, {"again.sh": "run.sh"})
    commit(folder)
    for remote in ("https://github.com/", "git@github.com:"):
        git(folder, "config", "--global", "--add", f"url.{tmp_path.as_uri()}/hub/.insteadOf", remote)
    return folder


def add_links(folder, links):
    for name, target in links.items():
        path = f"skills/cleaning/{name}"
        blob = git(build(folder, {path: target}), "hash-object", "-w", path).strip()
        git(folder, "update-index", "--add", "--cacheinfo", f"120000,{blob},{path}")


def commit(folder, *files):
    git(build(folder, *files), "add", ".")
    git(folder, "commit", "-qm", "change")


@pytest.mark.parametrize("path", ["tidy.md", "moved.md", "tidy.md?name=é x"])
def test_a_url(root, server, path):
    assert add(f"{server.url}/{path}", root).read_bytes() == TEXT


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("missing.md", "404"),
        ("loop.md", "infinite loop"),
        ("file.md", "not allowed"),
        ("cut.md", "closed before the end"),
        ("page.md", "web page"),
        ("endless.md", "4 MiB"),
        ("slow.md", "did not arrive"),
        ("slow.git", "did not arrive"),
        ("missing.git", "git cannot read"),
    ],
)
def test_a_failed_download_leaves_nothing(root, server, path, said):
    with pytest.raises(ns.SkillError, match=said):
        add(f"{server.url}/{path}", root, timeout=0.3 if path.startswith("slow") else 60)
    assert os.listdir(root) == []


def test_git_never_asks_for_a_password(root, server):
    git(root, "config", "--global", "core.askPass", "echo")
    status, shown = converse("add", f"{server.url}/private.git", cwd=root)
    assert (status, "terminal prompts disabled" in shown) == (1, True)


@only_on_unix("signals that one process can send another")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_clone_leaves_nothing(root, server, tmp_path, how):
    temporary = build(tmp_path, {"temporary/": ""}) / "temporary"
    command = [COMMAND, "add", f"{server.url}/slow.git", "--yes"]
    with subprocess.Popen(command, cwd=root, env=os.environ | {"TMPDIR": str(temporary)}) as process:
        assert server.asked.wait(60)
        process.send_signal(how)
    assert (process.returncode, os.listdir(root), os.listdir(temporary)) == (128 + how, [], [])


@pytest.mark.parametrize("filters", ["true", "false"])
@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("acme/skills", "tidy"),
        ("https://github.com/acme/skills", "cleaning"),
        ("git@github.com:acme/skills.git", "tidy"),
        ("https://skills.sh/acme/skills/tidy", None),
        ("https://github.com/acme/skills/tree/main/skills/cleaning/", None),
        ("https://github.com/acme/skills/blob/main/skills/cleaning/SKILL.md?plain=1#L3", None),
    ],
)
def test_a_repository(root, origin, source, name, filters):
    git(origin, "config", "uploadpack.allowFilter", filters)
    folder = add(source, root, skill=name).parent
    assert (folder.name, contents(folder)) == ("tidy", FILES | {"again.sh": FILES["run.sh"]})
    assert os.access(folder / "run.sh", os.X_OK)


def test_a_repositorys_links_become_copies_or_stay_private(root, origin):
    add_links(origin, {"art": "./assets/", "more/logo": "../art/logo.bin", "key": ".env"})
    commit(origin, {"skills/cleaning/.env": "secret"})
    copies = {"again.sh": FILES["run.sh"]} | dict.fromkeys(["art/logo.bin", "more/logo"], FILES["assets/logo.bin"])
    assert contents(add("acme/skills", root, skill="tidy").parent) == FILES | copies


@pytest.mark.parametrize(
    ("links", "said"),
    [({"a": "b", "b": "a"}, "loop"), ({"a/up": ".."}, "loop"), ({"a": "gone"}, "nowhere"), ({"a": "/etc"}, "leaves")],
)
def test_a_repositorys_bad_link_is_refused(root, origin, links, said):
    add_links(origin, links)
    commit(origin)
    with pytest.raises(ns.InvalidSkillError, match=said):
        add("acme/skills", root, skill="tidy")


def test_a_file_in_a_repository_must_be_the_skill_that_was_asked_for(root, origin):
    with pytest.raises(ns.SkillNotFoundError, match="no skill named 'other'"):
        add("https://github.com/acme/skills/blob/main/notes/loose%20note.md", root, skill="other")


def test_a_bare_repository_that_is_one_skill(root, tmp_path):
    git(build(tmp_path / "work", FILES), "init", "-q")
    commit(tmp_path / "work")
    git(tmp_path, "clone", "-q", "--bare", "work", "bare")
    assert contents(add(tmp_path / "bare", root).parent) == FILES


def test_a_fragment_names_the_ref_of_a_repository(root, origin):
    git(origin, "tag", "v1")
    commit(origin, {"skills/cleaning/SKILL.md": TEXT + b"more"})
    for url in ("acme/skills", "https://github.com/acme/skills", "git@github.com:acme/skills.git", origin.as_uri()):
        assert add(f"{url}#v1", root, skill="tidy", force=True).read_bytes() == TEXT
    with pytest.raises(ns.SourceError, match="no branch or tag 'v2'"):
        add("acme/skills#v2", root, skill="tidy")


def test_branches_tags_and_commits(root, origin):
    first = git(origin, "rev-parse", "HEAD").strip()
    git(origin, "tag", "-am", "release", "v1")
    git(origin, "branch", "fix/typo")
    commit(origin, {"notes/loose note.md": TEXT + b"more"})
    for ref in (first, "v1", "fix/typo", "refs/heads/fix/typo", "HEAD"):
        file = add(f"https://github.com/acme/skills/blob/{ref}/notes/loose%20note.md", root, force=True)
        assert contents(file.parent) == {"SKILL.md": TEXT + b"more" * (ref == "HEAD")}


@pytest.mark.parametrize(
    ("rest", "said"),
    [
        ("", "--skill: other, tidy"),
        ("/tree/main/typo", "has no typo"),
        ("/tree/main/../..", "has no"),
        ("/tree/main/notes", "no SKILL.md"),
        ("/tree/--upload-pack=false/skills", "no branch or tag"),
    ],
)
def test_a_wrong_place(root, origin, rest, said):
    with pytest.raises(ns.SkillError, match=said):
        add(f"https://github.com/acme/skills{rest}", root)


def test_no_hook_filter_or_conversion_applies(root, origin, home, monkeypatch):
    commit(origin, {".gitattributes": "* filter=mark\n*.sh eol=crlf\n"})
    mark = f"touch {home.as_posix()}/ran"
    for hook in ("post-checkout", "reference-transaction"):
        (build(home, {f"hooks/{hook}": f"#!/bin/sh\n{mark}\n"}) / "hooks" / hook).chmod(0o755)
    git(root, "config", "--global", "core.hooksPath", home / "hooks")
    git(root, "config", "--global", "filter.mark.smudge", mark)
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(home / "ran"))
    assert contents(add("acme/skills", root, skill="tidy").parent).items() >= FILES.items()
    assert not (home / "ran").exists()


@pytest.mark.parametrize(
    ("mode", "name", "said"),
    [
        ("100644", "..", "could leave"),
        ("100644", ".GIT", "could leave"),
        ("100644", "..\\up", "could leave"),
        ("120000", "key", "link that leaves"),
        ("160000", "module", "submodule"),
    ],
)
def test_a_tree_that_reaches_outside_is_refused(root, origin, mode, name, said):
    blob = git(origin, "hash-object", "-w", "--stdin", input="../../private").strip()
    entry = f"commit {git(origin, 'rev-parse', 'HEAD').strip()}" if mode == "160000" else f"blob {blob}"
    tree = git(
        origin, "mktree", "-z", input=git(origin, "ls-tree", "-z", "HEAD:skills/other") + f"{mode} {entry}\t{name}\0"
    )
    git(origin, "update-ref", "HEAD", git(origin, "commit-tree", "-m", "odd", tree.strip()).strip())
    with pytest.raises(ns.InvalidSkillError, match=said):
        add("acme/skills", root, skill="other")
    assert os.listdir(root) == []


def test_only_the_chosen_skill_counts_towards_the_limit(root, origin, monkeypatch):
    git(origin, "config", "uploadpack.allowFilter", "true")
    commit(origin, {"skills/other/large": os.urandom(1 << 20)})
    monkeypatch.setattr(git_process, "MAX_FETCHED_BYTES", 1 << 19)
    assert add("acme/skills", root, skill="tidy").exists()
    with pytest.raises(ns.SourceError, match="over the limit"):
        add("acme/skills", root, skill="other")


def test_a_git_program_in_the_current_folder_is_not_run(root, origin, monkeypatch):
    monkeypatch.chdir(root)
    monkeypatch.setenv("PATH", os.curdir, prepend=os.pathsep)
    for name in ("git", "git.exe"):
        shutil.copy(COMMAND + ".exe" * (os.name == "nt"), root / name)
    assert add("acme/skills", root, skill="tidy").exists()
