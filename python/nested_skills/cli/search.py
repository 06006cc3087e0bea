"""`search`."""

from __future__ import annotations

from ..base.printable import one_line
from ..hosts.abilities import HOOK_HOSTS
from .dispatch import UsageError
from .flags import add_discovery, add_json, whole_number
from .output import complain, print_json
from .project import CommandProject

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from .._core import Match

_LIMITS = {"user": 10, "model": 5}


def configure_search(parser: ArgumentParser) -> None:
    parser.add_argument("query", nargs="+", metavar="QUERY", help="the words of a task")
    parser.add_argument("--by", choices=list(_LIMITS), default="user", help="as the model, find only what it may load")
    parser.add_argument("--host", choices=HOOK_HOSTS, help="with --by model, obey this agent's switches and no other's")
    parser.add_argument("--limit", type=whole_number, metavar="N", help="the most results (default: 10; for a model 5)")
    add_json(parser)
    add_discovery(parser)


def run_search(arguments: Namespace) -> int:
    query, limit = " ".join(arguments.query), _LIMITS[arguments.by] if arguments.limit is None else arguments.limit
    if arguments.by == "user":
        if arguments.host:
            raise UsageError("--host needs --by model")
        return _print(CommandProject(arguments).discover().search(query, limit), arguments.json)
    from ..driver.driver import NO_MATCH
    from .for_model import model_session

    session = model_session(arguments, arguments.host, has_catalog=False)
    if arguments.json:
        return _print(session.matches(query, limit), as_json=True)
    news = session.search(query, limit)
    print(news.text if news else NO_MATCH)
    return 0


def _print(matches: list[Match], as_json: bool) -> int:
    if as_json:
        found = [{"id": s.id, "name": s.name, "description": s.description, "score": score} for s, score in matches]
        print_json({"matches": found})
    elif matches:
        print("\n".join(f"{one_line(skill.id)}  {one_line(skill.description)}" for skill, _ in matches))
    else:
        complain("no skill matches that")
    return 0
