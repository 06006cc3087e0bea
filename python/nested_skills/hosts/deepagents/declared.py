"""Reads the `skills=` of the `create_deep_agent` call that is being given a middleware.

deepagents builds its own skills middleware from them, and drops that one for any other of the same name. All that the
other notices is that its `name` is asked for: there is no hook, and the folders are in no state or config at run time.
So they are read from the call's frame, by the public names of its arguments. No frame is kept or changed.
"""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

from deepagents import create_deep_agent
from deepagents.middleware.skills import SkillSource

_CREATE = inspect.unwrap(create_deep_agent).__code__


def declared_skills(middleware: object) -> list[Sequence[SkillSource]]:
    """The `skills=` of each agent and subagent that lists `middleware`. Outside such a call there are none.

    A subagent that declares none is left out, unless it is the first, because it shares those of the first.
    """
    main = _arguments_of_the_call()
    subagents = main.get("subagents") or ()
    # An iterator would be used up here, before deepagents gets to it.
    agents = [main, *(subagents if isinstance(subagents, Sequence) else ())]
    listing = [agent for agent in agents if any(each is middleware for each in agent.get("middleware") or ())]
    return [agent.get("skills") or () for agent in listing if agent.get("skills") or agent is listing[0]]


def _arguments_of_the_call() -> Mapping[str, Any]:
    frame = inspect.currentframe()
    while frame is not None and frame.f_code is not _CREATE:
        frame = frame.f_back
    return {} if frame is None else dict(frame.f_locals)
