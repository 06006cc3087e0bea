"""`mcp`: serve a project's skills to any MCP client."""

from __future__ import annotations

import argparse

from .flags import add_root
from .output import complain
from .project import root_of, start_in


def configure_mcp(parser: argparse.ArgumentParser) -> None:
    add_root(parser)


def run_mcp(arguments: argparse.Namespace) -> int:
    # Not through `CommandProject`, which reads the project's file whether or not it is trusted.
    root = root_of(arguments)
    try:
        from ..hosts.mcp.server import SkillServer
    except ImportError as error:
        # Without the SDK, or with an older one.
        complain(f"the MCP server needs its extra ({error}). Install it with: pip install 'nested-skills[mcp]'")
        return 1
    SkillServer(start_in(root), root, warn=complain).run()
    return 0
