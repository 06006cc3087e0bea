"""Our globs beside those of the real Claude Code, which wakes a skill of its own when a file that matches is read."""

import json

import pytest

import nested_skills as ns
from agent_hosts import Claude, read
from fixtures import build, skill

GLOBS = [
    "*.sql",
    "*.SQL",
    "*.{ddl,sql}",
    "db",
    "db/",
    "db/*.sql",
    "api/*",
    "api/**",
    "/db",
    "**/db/**",
    "*.py, api/db/?.sql",
]
GLOBS += ["*.[rs]ql", "*.py", "api/**/*.sql, !a.sql", "a.sql", "/a.sql", "db/**"]


@pytest.mark.parametrize("host", [Claude], indirect=True, ids=["claude"])
def test_a_file_wakes_the_skills_that_it_does_in_claude_code(host):
    for number, glob in enumerate(GLOBS):
        build(host.project, skill(f".claude/skills/s{number}", f"GLOB-{number}.", extra=f"paths: {json.dumps(glob)}\n"))
    build(host.project, {"api/db/a.sql": "a\n"})
    before, after = host.run([read("api/db/a.sql")]).requests
    assert "GLOB-" not in before.text
    theirs = {glob for number, glob in enumerate(GLOBS) if f"GLOB-{number}." in after.text}
    ours = {GLOBS[int(found.name[1:])] for found in ns.discover(host.project).skills_for("api/db/a.sql")}
    # Claude Code drops a closing `/**`, so the glob loses its slash and matches at any depth.
    assert theirs == ours | {"db/**"}
