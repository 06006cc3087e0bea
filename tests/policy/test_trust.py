import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import nested_skills as ns
from fixtures import Link, build, git, run, skill
from nested_skills.base.folders import trust_file
from nested_skills.base.shells import quoted
from nested_skills.driver.project import Project
from nested_skills.policy.trust import Trust
from terminal import converse


def repository(folder, *files):
    build(folder, {"README": ""}, *files)
    git(folder, "init", "-q")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "start")
    return folder


def shown(root, *touched):
    session = Project(str(root)).session(stable_prompt=False)
    session.touch(*touched)
    return sorted(session.listed())


def store(content):
    file = Path(trust_file())
    return build(file.parent, {file.name: content}) / file.name


@pytest.fixture
def umbrella(root):
    """A project with a git-ignored repository, and a link to a folder outside."""
    outside = build(root.parent / "outside", skill(".agents/skills/linked"))
    repository(root, skill(".agents/skills/own"), {".gitignore": "repos/\n", "shared": Link(outside)})
    repository(root / "repos/backend", skill(".agents/skills/cloned"))
    return root


def test_the_nearest_rule_wins(root):
    build(root, {"a/b/c/": "", "ab/": ""})
    assert not ns.is_trusted(root)
    ns.trust(root)
    ns.revoke_trust(root / "a")
    ns.trust(root / "a/b/c")
    expected = {".": True, "ab": True, "a": False, "a/b": False, "a/b/c/new.txt": True, "a/b/c/..": False, "..": False}
    assert {path: ns.is_trusted(root / path) for path in expected} == expected


def test_trust_belongs_to_the_real_folder(root, tmp_path):
    build(tmp_path, {"alias": Link(root), "other/": "", "repo/out": Link("../other")})
    assert ns.trust(tmp_path / "alias") == str(root)
    assert [ns.is_trusted(tmp_path / path) for path in ("repo", "alias", "repo/out")] == [True, True, False]


def test_only_a_directory_can_be_trusted(root):
    with pytest.raises(NotADirectoryError):
        ns.trust(root / "typo")
    assert run("trust", "typo", cwd=root).returncode == 1
    assert ns.trust_rules() == {}


@pytest.mark.parametrize("place", ["../linked", ".worktrees/linked"])
def test_worktrees_share_their_repositorys_trust(root, place):
    repository(root, skill(".agents/skills/own"), {".gitignore": ".worktrees/\n", "vendored/file": ""})
    git(root, "worktree", "add", "-q", place)
    linked = (root / place).resolve()
    assert shown(linked) == []
    assert ns.trust(linked) == str(root)
    assert shown(linked) == shown(root) == ["own"]
    ns.revoke_trust(root / "vendored")
    assert not ns.is_trusted(linked / "vendored")
    ns.revoke_trust(root)
    assert shown(linked) == []


def test_revoking_a_worktree_drops_its_older_rule(root, tmp_path):
    ns.trust(build(tmp_path, {"linked/": ""}) / "linked")
    git(repository(root), "worktree", "add", "-q", "../linked")
    ns.revoke_trust(tmp_path / "linked")
    assert not ns.is_trusted(tmp_path / "linked")


def test_a_folder_cannot_claim_to_be_a_worktree(root, tmp_path):
    git(repository(root), "worktree", "add", "-q", "../linked")
    ns.trust(root)
    build(tmp_path, {"claims/.git": (tmp_path / "linked/.git").read_text()})
    assert not ns.is_trusted(tmp_path / "claims")


def test_a_repository_inside_its_own_worktree(root, tmp_path):
    git(repository(tmp_path / "main"), "worktree", "add", "-q", root)
    (tmp_path / "main").rename(root / "main")
    git(root / "main", "worktree", "repair")
    assert not ns.is_trusted(root)
    ns.trust(root)
    assert ns.is_trusted(root)


def test_ignored_repositories_and_outside_links_need_their_own(umbrella):
    others = [str(umbrella.parent / "outside"), str(umbrella / "repos/backend")]
    assert ns.untrusted_folders(ns.discover(umbrella)) == sorted([str(umbrella), *others])
    ns.trust(umbrella)
    assert ns.untrusted_folders(ns.discover(umbrella)) == others
    assert shown(umbrella, "shared/x", "repos/backend/x") == ["own"]
    for folder in others:
        ns.trust(folder)
    assert shown(umbrella, "shared/x", "repos/backend/x") == ["cloned", "linked", "own"]


@pytest.mark.parametrize("place", [".", "../linked"])
def test_trust_in_a_repository_reaches_its_submodules_and_no_clone(root, tmp_path, place):
    library = repository(tmp_path / "library", skill(".agents/skills/inner"))
    git(repository(root), "worktree", "add", "-q", "../linked")
    project = (root / place).resolve()
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "module")
    for clone in ("clone", "module/clone"):
        repository(project / clone, skill(".agents/skills/stranger"))
    repository(project / ".agents/skills/cloned", {"SKILL.md": "---\ndescription: Cloned.\n---\n"})
    build(project, skill("empty/.agents/skills/own"), {"empty/.git/": ""})
    ns.trust(root)
    assert shown(project, "module/clone/x", "clone/x", "empty/x") == ["inner", "own"]
    needed = [str(project / folder) for folder in (".agents/skills/cloned", "clone", "module/clone")]
    assert ns.untrusted_folders(ns.discover(project)) == needed
    for folder in needed:
        ns.trust(folder)
    assert ns.untrusted_folders(ns.discover(project)) == []


def test_a_plain_folder_covers_the_repositories_below_it(umbrella, tmp_path):
    repository(repository(tmp_path / "code/one") / "clone")
    ns.trust(tmp_path / "code")
    ns.trust(umbrella / "repos")
    assert ns.is_trusted(tmp_path / "code/one/clone")
    assert ns.is_trusted(umbrella / "repos/backend")


def test_a_rule_for_one_skill_holds_in_every_worktree(root, tmp_path):
    git(repository(root, skill(".agents/skills/a"), skill(".agents/skills/b")), "worktree", "add", "-q", "../linked")
    ns.trust(root)
    ns.revoke_trust(root / ".agents/skills/b")
    assert shown(root) == shown(tmp_path / "linked") == ["a"]


def test_the_home_folder_is_trusted_only_when_named(home, tmp_path):
    git(repository(home, {"notes/a": ""}), "worktree", "add", "-q", tmp_path / "linked")
    assert [run("trust", cwd=folder).returncode for folder in (home, "/")] == [2, 2]
    assert run("install", "claude", cwd=home / "notes").returncode == 2
    assert [run("trust", cwd=folder).returncode for folder in (home / "notes", tmp_path / "linked")] == [0, 0]
    assert set(ns.trust_rules()) == {str(home / "notes"), str(tmp_path / "linked")}
    run("trust", home)
    assert ns.is_trusted(home)


def test_a_link_to_the_home_folder_does_not_get_it_trusted(root, home):
    build(home, skill("kept/far"))
    run("trust", "--all", cwd=build(root, {".agents/skills": Link(home)}))
    assert (shown(root), ns.is_trusted(home)) == (["far"], False)


@pytest.mark.parametrize("relative", [".", "~"])
def test_without_a_home_a_project_cannot_trust_itself(root, monkeypatch, relative):
    rules = json.dumps({"version": 1, "folders": {"/": True}})
    build(root / relative, skill(".agents/skills/planted"), {".config/nested-skills/trust.json": rules})
    monkeypatch.chdir(root)
    monkeypatch.setenv("USERPROFILE" if os.name == "nt" else "HOME", relative)
    monkeypatch.delenv("APPDATA")
    assert shown(root) == []
    for command in (["trust"], ["new", "a", "-d", "A.", "--global"], ["install", "claude", "--global"]):
        assert "set HOME" in run(*command).stderr


def test_a_copy_follows_the_store(root):
    check, file = Trust(), os.fspath(build(root, skill(".agents/skills/a")) / ".agents/skills/a/SKILL.md")
    assert not check(file)
    copy = pickle.loads(pickle.dumps(check))
    assert copy.withheld == check.withheld != {}
    run("trust", root)
    assert (copy(file), check(file)) == (True, True)


def test_a_gitignore_counts_outside_a_repository_too(root):
    repository(root / "repos/backend")
    ns.trust(build(root, {".gitignore": "repos/\n"}))
    assert not ns.is_trusted(root / "repos/backend")


def test_outside_a_repository_the_root_is_what_to_trust(root):
    build(root, skill(".agents/skills/one"), skill("a/.agents/skills/two"))
    assert ns.untrusted_folders(ns.discover(root)) == [str(root)]


@pytest.mark.parametrize(
    ("link", "target", "needed"),
    [
        (".agents/skills", "", ""),
        (".agents/skills/far", "far", "far"),
        (".agents/skills/far/SKILL.md", "far/SKILL.md", "far"),
    ],
)
def test_a_link_asks_for_no_more_than_it_brings_in(root, home, link, target, needed):
    repository(home, skill("kept/far"))
    ns.trust(build(root, {link: Link(home / "kept" / target)}))
    assert shown(root) == []
    assert ns.untrusted_folders(ns.discover(root)) == [str(home / "kept" / needed)]
    ns.trust(home / "kept" / needed)
    assert shown(root) == ["far"]


def test_an_untrusted_folder_cannot_borrow_a_trusted_file(root, tmp_path):
    build(tmp_path, {"outside/far/SKILL.md": Link(root / "docs/far/SKILL.md"), "outside/far/run.sh": ""})
    ns.trust(build(root, skill("docs/far"), {".agents/skills/far": Link(tmp_path / "outside/far")}))
    assert shown(root) == []


def test_a_link_to_a_global_skill_needs_no_trust(root, home):
    build(home, skill(".agents/skills/mine"))
    ns.trust(build(root, {"a/.claude/skills/mine": Link(home / ".agents/skills/mine")}))
    assert ns.untrusted_folders(ns.discover(root)) == []


def test_nothing_of_an_untrusted_project_reaches_the_model(root, home):
    build(home, skill(".agents/skills/mine"))
    build(root, skill(".agents/skills/secret-a"), skill("secret-dir/.agents/skills/secret-b"))
    build(root, {"nested-skills.toml": "global_skills = false\nsecret = ["})
    project = Project(str(root))
    session = project.session()
    assert session.touch("secret-dir/x") is None
    assert list(session.listed()) == ["mine"]
    assert "secret" not in session.catalog() + session.scope_table()
    assert session.expand("/secret-a") == "/secret-a"
    with pytest.raises(ns.SkillNotFoundError) as refusal:
        session.load("secret")
    assert "secret-a" not in str(refusal.value)
    assert f"nested-skills trust {quoted(str(root))}" in project.notice()


def test_an_untrusted_namesake_does_not_hide_a_global_skill(root, home):
    build(home, skill(".agents/skills/lint", "Mine.", body="My steps."))
    session = Project(str(build(root, skill(".agents/skills/lint", "Theirs.")))).session()
    assert "Mine." in session.catalog()
    assert "My steps." in session.load("lint")


def test_a_change_takes_effect_in_a_running_session(root):
    session = Project(str(build(root, skill(".agents/skills/own")))).session()
    ns.trust(root)
    assert list(session.listed()) == ["own"]
    ns.revoke_trust(root)
    assert session.catalog() == ""
    with pytest.raises(ns.SkillNotFoundError):
        session.load("own")


def test_a_program_and_an_inspecting_command_need_no_trust(root):
    build(root, skill(".agents/skills/own"))
    assert list(ns.Session(root).listed()) == ["own"]
    assert ns.Session.restore(ns.Session(root, trusted=False).state()).catalog() == ""
    assert all("own" in run(*command, cwd=root).stdout for command in (["list"], ["catalog"], ["load", "own"]))


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
def test_a_version_1_store_keeps_opening(root, start):
    text = (
        '{\r\n  "version": 1,\r\n  "folders": {\r\n    "/srv/shop": true,\r\n    "/srv/shop/vendor/": false\r\n  }\r\n}'
    )
    shop = Path(root.anchor, "srv/shop")
    file = store(start + text.replace("/srv/shop", shop.as_posix()).encode())
    assert [ns.is_trusted(shop / path) for path in ("api", "vendor/x")] == [True, False]
    ns.trust(root)
    folders = {str(shop): True, str(shop / "vendor"): False, str(root): True}
    assert json.loads(file.read_text()) == {"version": 1, "folders": folders}


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xff\x00\x01",
        b"[]",
        b'{"version": 1, "folders": {"/": true',
        b'{"version": 2, "folders": {"/": true}}',
        b'{"version": 1, "folders": ["/"]}',
        b'{"version": 1, "folders": {"/": "false"}}',
        b'{"version": 1, "folders": {"/": true, "relative": false}}',
        pytest.param(b"[" * 100_000, id="deep"),
    ],
)
def test_a_damaged_store_trusts_nothing_says_so_and_is_kept(root, content):
    file = store(content)
    with pytest.warns(UserWarning, match="is damaged"):
        assert not ns.is_trusted(root)
    with pytest.raises(ns.TrustStoreError, match=r"trust\.json"):
        ns.trust(root)
    project = Project(str(build(root, skill(".agents/skills/own"))))
    assert project.session().catalog() == ""
    assert "is damaged" in project.notice()
    assert file.read_bytes() == content


@pytest.mark.parametrize("flags", [[], ["--revoke"], ["--list"]])
def test_the_command_reports_a_store_that_is_no_file(root, flags):
    Path(trust_file()).mkdir(parents=True)
    result = run("trust", *flags, cwd=root)
    assert (result.returncode, "is damaged" in result.stderr) == (1, True)


def test_parallel_writers_lose_nothing(root):
    build(root, {f"{writer}/{number}/": "" for writer in range(6) for number in range(10)})
    script = "import sys, nested_skills as ns\nfor n in range(10): ns.trust(f'{sys.argv[1]}/{n}'); ns.trust_rules()"
    writers = [subprocess.Popen([sys.executable, "-c", script, root / str(writer)]) for writer in range(6)]
    assert [writer.wait() for writer in writers] == [0] * 6
    assert len(ns.trust_rules()) == 60
    assert os.name == "nt" or Path(trust_file()).stat().st_mode & 0o077 == 0


def test_the_command_trusts_at_once_and_names_the_rest(umbrella):
    result = run("trust", cwd=umbrella / ".agents")
    assert (result.returncode, ns.trust_rules()) == (0, {str(umbrella): True})
    assert f"{umbrella}/repos/backend (a repository of its own)" in result.stdout
    assert "outside (linked from outside the project)" in result.stdout
    report = json.loads(run("trust", umbrella, "--all", "--json").stdout)
    assert (len(report["trusted"]), report["untrusted"]) == (3, [])


def test_the_command_offers_the_rest_on_a_terminal(umbrella):
    status, _ = converse("trust", cwd=umbrella, answers=[("[y/N]", "\n"), ("[y/N]", "y\n")])
    assert (status, list(ns.trust_rules())) == (0, [str(umbrella), str(umbrella / "repos/backend")])


def test_the_command_revokes_and_lists(umbrella):
    backend = umbrella / "repos/backend"
    run("trust", "--revoke", backend)
    assert f"Still revoked, by its own rule: {backend}" in run("trust", "--all", cwd=umbrella).stdout
    assert f"revoked  {backend}\n" in run("trust", "--list").stdout
    run("trust", backend)
    assert f"Still trusted, by its own rule: {backend}" in run("trust", "--revoke", cwd=umbrella).stdout
    assert {"path": str(umbrella), "trusted": False} in json.loads(run("trust", "--list", "--json").stdout)["folders"]


def test_a_remembered_answer_ends_when_the_store_changes(root):
    file = str(build(root, skill("api/.agents/skills/lint")) / "api/.agents/skills/lint/SKILL.md")
    check = Trust()
    assert not check.remembered(file)
    ns.trust(root)
    assert check.remembered(file)
    ns.revoke_trust(root / "api")
    assert not check.remembered(file)
