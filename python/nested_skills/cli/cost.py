"""`cost`."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING

from ..discovery.view import faults_of_skill_dirs
from ..hosts.abilities import HOOK_HOSTS
from ..settings.options import SESSION, Settings
from .dispatch import UsageError
from .flags import add_json, add_session, whole_number
from .output import complain, print_diagnostics, print_json_lists, print_lines
from .outside import point_out_files_outside
from .project import CommandProject

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Iterator

    from ..costs import CostReport
    from ..costs.opened import HostFacts

_SCENARIO = {
    "turns": (whole_number, "requests in the conversation (default: 30)"),
    "turn_tokens": (whole_number, "tokens that each adds to the history (default: 1500)"),
    "reveals": (whole_number, "scopes of about median cost that it enters (default: 3)"),
    "read_price": (float, "price of a cached token, as a multiple of the full price (default: 0.1)"),
    "write_price": (float, "price of writing a token to the cache (default: 1.25)"),
    "host_tokens": (whole_number, "tokens in the host's own prompt and tools (default: 7000)"),
}


def configure_cost(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", choices=["opencode", *HOOK_HOSTS], help="count what we add to this agent, apart from its own list")
    add("--commits", type=whole_number, default=0, metavar="N", help="replay the last N commits as conversations")
    add("--max-start", type=whole_number, metavar="N", help="exit 1 if the start, before any cut, is above N tokens")
    add("--max-scope", type=whole_number, metavar="N", help="exit 1 if entering any scope takes it above N tokens")
    add_json(parser)
    caching = parser.add_argument_group("prompt cache")
    for name, (kind, meaning) in _SCENARIO.items():
        caching.add_argument(f"--{name.replace('_', '-')}", type=kind, metavar="N", help=meaning)
    add_session(parser)


def run_cost(arguments: Namespace) -> int:
    from dataclasses import replace

    from ..costs.caching import Scenario
    from ..costs.measure import Meter
    from ..costs.report import SkillCost
    from .cost_picture import picture

    project = CommandProject(arguments)
    index = project.discover(warn=False)
    scenario = {name: value for name in _SCENARIO if (value := getattr(arguments, name)) is not None}
    settings, host = _under_host(arguments.host, project.root, Settings(project.settings.given(SESSION)))
    try:
        report = Meter(index, settings, host).report(Scenario(**scenario), arguments.commits, _Progress())
    except ValueError as error:
        raise UsageError(str(error)) from None
    if arguments.json:
        lists = {"scopes": map(vars, report.scopes), "skills": map(SkillCost.to_json, report.skills)}
        head = replace(report, scopes=[], skills=[]).to_json()
        print_json_lists({key: value for key, value in head.items() if key not in lists}, lists)
    else:
        print_lines(picture(report), crop=True)
    errors = (fault for fault in index.diagnostics if fault.severity == "error")
    print_diagnostics(list(dict.fromkeys([*faults_of_skill_dirs(index), *errors])))
    point_out_files_outside(index)
    excesses = list(_excesses(report, arguments.max_start, arguments.max_scope))
    for excess in excesses:
        complain(excess)
    return int(bool(excesses))


def _under_host(name: str | None, root: str, settings: Settings) -> tuple[Settings, HostFacts | None]:
    """The settings of a conversation that starts at the root in this agent, and what the agent does by itself."""
    from ..costs.opened import HostFacts

    if name not in HOOK_HOSTS:
        return settings, HostFacts(name) if name else None
    from ..hosts.hooks import hook_host
    from ..hosts.hooks.event import HookEvent
    from ..hosts.hooks.own_skills import OwnSkills
    from ..hosts.hooks.session import how_to_search, room_for

    host = hook_host(name)
    start = HookEvent(host, {"hook_event_name": "SessionStart", "cwd": root}, root)
    after_a_tool = HookEvent(host, {"cwd": root, "tool_response": {}}, root)
    project = start.project(root)
    own = OwnSkills(host, project)
    facts = HostFacts(name, lambda skill: own.shows(skill, None), room_for(start), room_for(after_a_tool))
    switch = project.settings.host_switch
    return settings.replace(has_catalog=False, search_with=how_to_search(host), host_switch=switch), facts


def _excesses(report: CostReport, max_start: int | None, max_scope: int | None) -> Iterator[str]:
    """A sentence for each limit that is passed. Tokens count before any cut, which would hide growth."""

    def figure(uncut: int, cut: int) -> str:
        return f"{uncut:,} tokens" + (f" before it is cut to {cut:,}" if cut != uncut else "")

    if max_start is not None and report.at_start_uncut > max_start:
        yield f"the catalog starts at {figure(report.at_start_uncut, report.at_start)}, over --max-start {max_start}"
    for scope in report.scopes:
        if max_scope is not None and scope.uncut > max_scope:
            tokens = figure(scope.uncut, scope.tokens)
            yield f"{scope.scope} takes the catalog to {tokens}, over --max-scope {max_scope}"


class _Progress:
    """One line on a terminal, which appears only if the replay is slow, and is erased at its end."""

    def __init__(self) -> None:
        self._next = time.monotonic() + 0.5
        self._shown = ""

    def __call__(self, done: int, total: int) -> None:
        if done == total and self._shown:
            print(f"\r{' ' * len(self._shown)}\r", end="", file=sys.stderr, flush=True)
        elif done < total and time.monotonic() > self._next and sys.stderr.isatty():
            self._next = time.monotonic() + 0.1
            self._shown = f"Replaying commit {done:,} of {total:,}"
            print(f"\r{self._shown}", end="", file=sys.stderr, flush=True)
