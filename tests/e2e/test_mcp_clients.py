"""The MCP server in the real Claude Code and Codex, which cut or defer what a server says."""

import json
import re

import pytest

from agent_hosts import Claude, Codex, call
from fixtures import COMMAND, build, skill
from test_hooks import nested_skills, only

SERVER = {"command": str(COMMAND), "args": ["mcp"]}


@pytest.fixture(autouse=True)
def tree(host):
    skills = (skill(f".cursor/skills/root-{n:03}", f"Task number {n}. " * 8) for n in range(120))
    build(host.project, *skills, skill("api/.cursor/skills/billing", "Change billing tables.", body="BILLING-BODY\n"))
    nested_skills(host, "trust")


def root_skills(request):
    return len(set(re.findall(r"root-\d{3}", request.text)))


def steps(prefix):
    return [call(f"{prefix}search_skills", query="billing tables"), call(f"{prefix}load_skill", name="billing")]


@only(Claude)
def test_claude_code_starts_with_every_root_skill(host):
    arguments = ["--mcp-config", json.dumps({"mcpServers": {"skills": SERVER}}), "--allowedTools", "mcp__skills"]
    first, found, loaded = host.run(steps("mcp__skills__"), args=arguments).requests
    assert root_skills(first) == 120
    assert first.text.count("root-119") == 1
    assert "api: 1" in first.text
    assert "billing tables" not in first.text
    assert "Change billing tables." in found.text
    assert "BILLING-BODY" in loaded.text


@only(Codex)
def test_codex_starts_with_every_root_skill_when_set_up_as_the_manual_says(host):
    host.config = {"mcp_servers.skills": SERVER | {"required": True, "omit_tools_from": ["deferred"]}}
    first, found, loaded = host.run(steps("mcp__skills.")).requests
    assert root_skills(first) == 120
    assert first.text.count("root-119") == 1
    assert "Change billing tables." in found.text
    assert "BILLING-BODY" in loaded.text


@only(Codex)
def test_codex_with_deferred_tools_is_told_how_to_get_the_catalog(host):
    host.config = {"mcp_servers.skills": SERVER | {"required": True}}
    first, listed = host.run([call("mcp__skills.skills_for_paths")]).requests
    assert re.search("call skills_for_paths with no paths .* new to this conversation", first.text)
    assert root_skills(listed) == 120
