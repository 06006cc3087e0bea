"""`trust`."""

from __future__ import annotations

import os

from ..base.folders import holds_home, project_root
from ..base.paths import is_within, real_path
from ..errors import ConfigError
from ..policy.trust import folder_to_trust, revoke_trust, trust, trust_rules, untrusted_folders
from ..settings.config import read_settings
from ..settings.options import DISCOVERY
from .asking import agrees, can_ask
from .dispatch import UsageError
from .flags import add_json, add_root
from .output import complain, print_json, print_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from .._core import Index


def configure_trust(parser: ArgumentParser) -> None:
    parser.add_argument("directory", nargs="?", metavar="DIR", help="the folder (default: the project's root)")
    add = parser.add_mutually_exclusive_group().add_argument
    add(
        "--all",
        action="store_true",
        help="also trust the repositories inside it and the outside links that hold skills",
    )
    add("--revoke", action="store_true", help="distrust the folder, even inside a trusted one")
    add("--list", action="store_true", help="show every rule")
    add_json(parser)
    add_root(parser)


def run_trust(arguments: Namespace) -> int:
    if arguments.list:
        _list(arguments.json)
        return 0
    folder = arguments.directory or arguments.root or _unnamed(arguments.revoke)
    report = _revoke(folder, arguments) if arguments.revoke else _grant(folder, arguments)
    if arguments.json:
        print_json(report)
    return 0


def _unnamed(revoking: bool) -> str:
    root = project_root()
    folder = folder_to_trust(root, real_path("."))
    if folder is None and not revoking:
        raise UsageError(f"this would trust all of {root}. Run it in a project, or name it: nested-skills trust {root}")
    return folder or root


def _list(as_json: bool) -> None:
    rules = trust_rules()
    if as_json:
        print_json({"folders": [{"path": folder, "trusted": trusted} for folder, trusted in rules.items()]})
    elif rules:
        marks = {True: ("trusted  ", "green"), False: ("revoked  ", "red")}
        print_lines([marks[trusted], (folder, "")] for folder, trusted in rules.items())
    else:
        complain("no folder is trusted yet; run `nested-skills trust` in a project")


def _revoke(folder: str, arguments: Namespace) -> dict[str, list[str]]:
    stored = revoke_trust(folder)
    _say(arguments, "Revoked", [stored])
    if not os.path.isdir(folder):
        complain(f"{folder} is not a directory; the rule will apply if it becomes one")
    kept = _rules_below(stored, True)
    _say(arguments, "Still trusted, by its own rule:", kept)
    return {"revoked": [stored], "trusted": kept}


def _grant(folder: str, arguments: Namespace) -> dict[str, list[str]]:
    trusted = [trust(folder)]
    _say(arguments, "Trusted", trusted)
    index = _discover(folder)
    declined: list[str] = []
    for other in untrusted_folders(index):
        question = f"{other} is {_kind(other, index)}, and has skills. Trust it too?"
        if (arguments.all and not holds_home(other)) or (not arguments.json and can_ask() and agrees(question)):
            trusted.append(trust(other))
            _say(arguments, "Trusted", trusted[-1:])
        else:
            declined.append(other)
    for other in declined:
        _say(arguments, "Not trusted:", [f"{other} ({_kind(other, index)})"])
    if declined and not arguments.json:
        print("To include them: nested-skills trust DIR, or nested-skills trust --all")
    revoked = _rules_below(trusted[0], False)
    _say(arguments, "Still revoked, by its own rule:", revoked)
    return {"trusted": trusted, "untrusted": declined, "revoked": revoked}


def _discover(folder: str) -> Index:
    from ..discovery.walk import discover

    try:
        options = read_settings(folder).given(DISCOVERY)
    except ConfigError as error:
        complain(str(error))
        options = {}
    return discover(folder, **options)


def _kind(folder: str, index: Index) -> str:
    return "a repository of its own" if is_within(folder, index.location) else "linked from outside the project"


def _rules_below(top: str, verdict: bool) -> list[str]:
    return [folder for folder, trusted in trust_rules().items() if trusted is verdict and is_within(folder, top)]


def _say(arguments: Namespace, what: str, folders: list[str]) -> None:
    if not arguments.json:
        print_lines([(f"{what} ", "bold"), (folder, "")] for folder in folders)
