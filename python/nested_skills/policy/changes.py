"""Which tool calls need the user's consent, on every host. What a call will do cannot be foreseen, so its names decide.

- A known writer may not be aimed at a container, anything in one, or a setting.
- An unknown program may not be given those either, other than a skill's existing bundled files.
- A directory that holds skills or settings may not be removed or moved.
"""

from __future__ import annotations

import os

from ..base.mount import NO_MOUNT, Mount
from ..base.paths import is_link, upward
from ..text.escaping import attribute
from .host_entries import has_our_entries, our_entries, present_text
from .protected import Protected, has_skill_file, is_host_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from .._core import Index
    from ..toolcalls.touches import Touches

_OURS = "belongs to a skill or to the settings of nested-skills"


def why_consent_is_needed(
    call: Touches, index: Index, scopes: Iterable[str] = (), mount: Mount = NO_MOUNT
) -> str | None:
    """The rest of a sentence that starts "This call …", or `None` if the call may go ahead.

    `scopes` are those that have been touched. What their skills link to is protected too.
    """
    if call.our_commands:
        from .our_commands import why_ours_needs_consent

        if why := why_ours_needs_consent(call, index.location):
            return why
    places = Protected(index, scopes)
    rules = (
        (call.writes, places.includes, f"changes {{}}, which {_OURS}"),
        (call.writes, lambda path: _changes_entries(path, call, places), "changes how {} runs nested-skills"),
        (call.given, lambda path: _is_no_mere_use(path, call, places), f"hands a program {{}}, which {_OURS}"),
        (call.removes, lambda path: _takes_away(path, places), "takes away {}, which holds skills or their settings"),
    )
    for paths, applies, reason in rules:
        if path := next(filter(applies, paths), None):
            return reason.format(attribute(mount.shown(path)))
    return None


def _takes_away(path: str, places: Protected) -> bool:
    """Whether removing the path loses skills. Removing a link does only if a container is reached through it."""
    return (not is_link(path) or places.leads_to_container(path)) and places.lie_below(path)


def _changes_entries(path: str, call: Touches, places: Protected) -> bool:
    """Whether the call changes our entries in a host's settings file. A call that hides its result may."""
    if not any(map(is_host_file, places.spellings(path))):
        return False
    from ..toolcalls.edits import text_after

    before = present_text(path)
    after = None if call.kind == "shell" else text_after(call.arguments, os.path.basename(path), before)
    return our_entries(path, before) != (our_entries(path, after) if after else [])


def _is_no_mere_use(path: str, call: Touches, places: Protected) -> bool:
    """Whether an unknown program that is given this path might change a skill or a setting, and not only use one."""
    if places.is_setting(path) or (is_host_file(path) and has_our_entries(path)):
        return True
    real, below = places.spellings(path)[-1], places.below_container(path)
    if os.path.basename(real).casefold() == "skill.md" or has_skill_file(real):
        return places.includes(path)
    if below is None or places.is_bundled_elsewhere(os.path.normpath(path)):
        return False
    if os.path.lexists(real):
        # What lies above a skill's folder, such as a group, is as good as the container.
        return not below or not any(has_skill_file(folder) for each in (path, real) for folder in upward(each))
    if any(mark in path for mark in "$*"):
        # Whether it exists is not known.
        return below.count("/") < 2
    # To a program that runs in a skill's folder, any word would be a new path there.
    return all(places.below_container(command.directory) is None for command in call.commands)
