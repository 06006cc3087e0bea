"""`mcp`: serve a project's skills to any MCP client."""

from __future__ import annotations

import argparse
import os

from ..config import project_root
from ..paths import is_within
from .dispatch import UsageError
from .output import complain
from .project import add_root


def configure_mcp(parser: argparse.ArgumentParser) -> None:
    add_root(parser)


def run_mcp(arguments: argparse.Namespace) -> int:
    # Not through `Project`, which reads the project's file whether or not it is trusted.
    root = project_root() if arguments.root is None else os.path.realpath(arguments.root)
    if not os.path.isdir(root):
        raise UsageError(f"the root {arguments.root} is not a directory")
    try:
        from ..hosts.mcp import SkillServer
    except ImportError as error:
        # Without the SDK, or with an older one.
        complain(f"the MCP server needs its extra ({error}). Install it with: pip install 'nested-skills[mcp]'")
        return 1
    here = os.getcwd()
    SkillServer(here if is_within(here, root) else root, root, warn=complain).run()
    return 0
