"""The flags that commands share. Those for options come from the options' definitions."""

from __future__ import annotations

import argparse
from collections.abc import Mapping

from ..settings.checks import OneOf
from ..settings.definition import Option
from ..settings.options import DISCOVERY, INTEGRATION_DEFAULTS, SESSION, Settings


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"must be a whole number, not {text!r}")
    return int(text)


def add_root(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--root",
        metavar="DIR",
        default=argparse.SUPPRESS,
        help="the project's root (default: the git worktree around the current directory, else that directory)",
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_discovery(parser: argparse.ArgumentParser) -> None:
    add_root(parser)
    _add_options(parser, "discovery", DISCOVERY)


def add_session(parser: argparse.ArgumentParser) -> None:
    add_discovery(parser)
    _add_options(parser, "session", SESSION)


def settings_of(arguments: argparse.Namespace) -> Settings:
    """What the flags chose."""
    flags = {name: getattr(arguments, name, None) for name, each in Settings.definitions.items() if each.flag}
    return Settings({name: value for name, value in flags.items() if value is not None})


def _add_options(parser: argparse.ArgumentParser, title: str, options: Mapping[str, Option]) -> None:
    add = parser.add_argument_group(title).add_argument
    for name, option in options.items():
        flag, _, metavar = option.flag.partition(" ")
        default = getattr(INTEGRATION_DEFAULTS, name)
        if not flag:
            continue
        if isinstance(default, bool):
            about = f"{option.about} (default: {'yes' if default else 'no'})"
            add(flag, dest=name, action=argparse.BooleanOptionalAction, help=about)
        elif isinstance(default, tuple):
            add(flag, dest=name, action="append", metavar=metavar, help=f"{option.about} (once for each)")
        elif isinstance(option.check, OneOf):
            add(flag, dest=name, choices=option.check.choices, help=f"{option.about} (default: {default})")
        else:
            about = option.about if default is None else f"{option.about} (default: {default})"
            add(flag, dest=name, type=whole_number, metavar=metavar, help=about)
