import json
import time

import pytest

import nested_skills as ns
from fixtures import build, git, run, skill
from hook_events import Conversation
from nested_skills.driver import usage

LINT = "api/.agents/skills/lint/SKILL.md"


@pytest.fixture(autouse=True)
def project(root):
    git(root, "init", "--quiet")
    build(root, skill("api/.agents/skills/lint"), skill("api/.agents/skills/idle"), {"api/a.py": ""})
    ns.trust(root)


@pytest.fixture
def store(home):
    return home / ".local/state/nested-skills/usage"


def counts(root, *flags):
    rows = json.loads(run("usage", "--json", *flags, cwd=root).stdout)["skills"]
    return {row.pop("id"): tuple(row.values()) for row in rows}


def event(root, kind="loaded"):
    return ns.Event(kind, ns.discover(root).skills[0], "a test")


def test_a_conversation_is_counted_and_drawn_and_only_ids_hosts_and_times_are_kept(root, store):
    agent = Conversation("codex", root)
    agent.touch("api/a.py")
    agent.before(agent.read(LINT))
    agent.touch(LINT)
    assert counts(root) == {"api:idle": (1, 0, 0), "api:lint": (1, 0, 1)}
    (file,) = store.iterdir()
    assert file.read_text().splitlines()[-1].split("\t")[1:] == ["codex", "loaded", "api:lint"]
    loaded, unused = run("usage", cwd=root).stdout.split("Never loaded")
    assert ("api:lint (1 announced)" in loaded, "api:idle" in unused, "api:lint" in unused) == (True, True, False)


def test_a_stored_file_of_version_1_opens_and_damaged_lines_are_skipped(root, store):
    usage.UsageLog(str(root)).record(event(root))
    (file,) = store.glob("*.v1")
    old, new = int(time.time()) - 40 * 86400, int(time.time())
    lines = [
        f"{old}\tcodex\tloaded\tapi:lint",
        f"{new}\tmcp\tsuggested\tg\\xf6ne",
        "\xff\\",
        f"{new}\tx\tloaded\tapi:l",
    ]
    file.write_bytes("\n".join(lines).encode("latin-1"))
    assert counts(root) == {"api:idle": (0, 0, 0), "api:lint": (0, 0, 0), "göne": (0, 1, 0)}
    assert counts(root, "--days", 41)["api:lint"] == (0, 0, 1)


@pytest.mark.parametrize(("users", "projects"), [("usage = false", "usage = true"), ("", "usage = false")])
def test_either_file_turns_it_off(root, home, store, users, projects):
    build(home, {".config/nested-skills/config.toml": users})
    build(root, {"nested-skills.toml": projects})
    assert Conversation("codex", root).touch("api/a.py").names == ["idle", "lint"]
    assert (store.exists(), "usage" in ns.read_config(root)) == (False, False)


def test_a_failure_to_record_costs_nothing_else(root, store):
    build(store.parent, {"usage": "in the way"})
    assert Conversation("codex", root).touch("api/a.py").names == ["idle", "lint"]
    assert "No agent" in run("usage", cwd=root).stdout


def test_the_store_is_bounded(root, store, monkeypatch):
    monkeypatch.setattr(usage, "MAX_FILE_BYTES", 200)
    monkeypatch.setattr(usage, "MAX_FILES", 4)
    loaded = event(root)
    for number in range(300):
        usage.UsageLog(str(root / str(number // 30))).record(loaded)
    sizes = [file.stat().st_size for file in store.iterdir()]
    assert (len(sizes) <= 4, max(sizes) < 250) == (True, True)
    assert list(usage.UsageLog(str(root / "9")).events())


def test_linked_worktrees_count_as_their_project(root, tmp_path):
    git(root, "commit", "--allow-empty", "-m", "Start")
    git(root, "worktree", "add", tmp_path / "linked")
    usage.UsageLog(str(tmp_path.resolve() / "linked")).record(event(root, "injected"))
    assert counts(root)["api:idle"] == (1, 0, 0)
