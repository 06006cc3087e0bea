"""Parses a command line, runs its command, and turns failures into one line and a status."""

from __future__ import annotations

import argparse
import errno
import io
import sys
from importlib import import_module

from .._core import VERSION
from ..errors import ConfigError, SkillError
from . import COMMANDS
from .output import complain


class UsageError(Exception):
    """The call is wrong in a way that argparse cannot see."""


def dispatch(argv: list[str]) -> int:
    for stream, errors in ((sys.stdout, "replace"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            # A pipe's default encoding may lack characters that skills use.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors=errors)
    parser = argparse.ArgumentParser(
        prog="nested-skills",
        description="Find agent skills anywhere in a monorepo, and keep each out of the prompt until it is needed.",
        epilog="Options can be set once in nested-skills.toml at the root. COMMAND --help says more.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    parser.add_argument("--root", metavar="DIR", help="the project's root (default: the git worktree around here)")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    # Setting up every command would import them all, so only those that the call mentions are.
    mentioned = [name for name in COMMANDS if name in argv]
    for name in [argv[0]] if argv and argv[0] in COMMANDS else COMMANDS:
        module_name, summary = COMMANDS[name]
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name in mentioned:
            module = import_module(f"{__package__}.{module_name}")
            getattr(module, f"configure_{name}")(command)
            command.set_defaults(run=getattr(module, f"run_{name}"))
    arguments = parser.parse_args(argv)
    try:
        status = int(arguments.run(arguments))
        sys.stdout.flush()
        return status
    except (UsageError, ConfigError) as error:
        complain(str(error))
        return 2
    except SkillError as error:
        complain(str(error))
    except BrokenPipeError:
        raise
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL and not (error.filename or error.winerror):
            # This is how Windows reports a write to a pipe that nobody reads.
            raise BrokenPipeError from None
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    return 1
