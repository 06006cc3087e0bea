"""The `skills=` of the `create_deep_agent` call that is being given a middleware.

deepagents drops them when it puts another middleware in place of its own, and has no way to tell that one. So they are
read from the call's arguments, by their public names.
"""

import inspect
from collections.abc import Sequence
from typing import Any

from deepagents import create_deep_agent

_CREATE = inspect.unwrap(create_deep_agent).__code__


def declared_skills(middleware: object) -> Sequence[Any]:
    """Those of the agent or subagent that lists `middleware`. None outside such a call."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_code is not _CREATE:
        frame = frame.f_back
    if frame is None:
        return ()
    for agent in (frame.f_locals, *(frame.f_locals.get("subagents") or ())):
        if any(each is middleware for each in agent.get("middleware") or ()):
            return agent.get("skills") or ()
    return ()
