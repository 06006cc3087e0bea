"""The `nested-skills` command. Each subcommand is a module, imported only when it runs."""

from __future__ import annotations

import gc
import os
import sys

# For each command: the module that has its `configure_NAME(parser)` and `run_NAME(arguments)`, and its summary.
COMMANDS = {
    "list": ("listing", "show every skill, as a tree of scopes"),
    "which": ("which", "show the skills that cover a path, or why a skill is not found"),
    "search": ("search", "find skills by the words of a task"),
    "catalog": ("preview", "print the catalog that the model would get"),
    "load": ("preview", "print a skill as the model would get it"),
    "validate": ("validate", "check every skill against the specification"),
    "cost": ("cost", "report what skills cost in tokens, and what gating saves"),
    "usage": ("usage", "count how often each skill was announced, suggested and loaded"),
    "new": ("manage", "create a skill"),
    "add": ("add", "add a skill from a link, a folder, a URL or a git repository"),
    "share": ("manage", "print a link that adds a skill to Zed"),
    "open": ("manage", "open a skill in your editor"),
    "remove": ("manage", "remove a skill"),
    "trust": ("trust", "let a project's skills reach your agents"),
    "install": ("install", "set up an agent to use nested skills"),
    "uninstall": ("install", "undo install"),
    "doctor": ("doctor", "check that each agent is installed, trusted and answering"),
    "hook": ("hook", "answer one hook event from Codex, Gemini CLI, Claude Code or Copilot"),
    "serve": ("serve", "answer a host's JSON lines on stdin and stdout"),
    "mcp": ("mcp", "run an MCP server on stdin and stdout"),
}


def main(argv: list[str] | None = None) -> int:
    is_whole_process = argv is None
    argv = sys.argv[1:] if argv is None else argv
    if argv[:1] == ["hook"] and not {"-h", "--help"} & set(argv):
        # A hook runs around every tool call: argparse is too slow for it, and its status 2 would block the tool.
        if is_whole_process:
            # It ends within milliseconds, before collecting garbage could pay.
            gc.disable()
        from .hook import hook

        hook(argv[1:], is_whole_process)
        if is_whole_process:
            # All is written, and tearing the interpreter down would take as long as the work did.
            os._exit(0)
        return 0
    try:
        from .dispatch import dispatch

        status = dispatch(argv)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has what it wanted. Python would otherwise fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status
