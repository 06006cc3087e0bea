"""Noticing that a skill or a setting changed during a call, which the guard could not tell from the call's words."""

from __future__ import annotations

import json
import os
from binascii import crc32
from collections.abc import Sequence

from .._core import Index
from ..base.folders import home_folder, trust_file, user_file
from ..base.log import log
from ..base.printable import one_line
from ..policy.host_entries import HOST_FILES, OWN_FILES, our_entries, present_text
from ..toolcalls.touches import Touches
from .snapshots import Snapshots


def begin(call: Touches, index: Index, scopes: Sequence[str] | None, snapshots: Snapshots) -> None:
    """Notes how things stand in the root, the global folder and `scopes`. `None` is for a call that has consent."""
    key = _key(call, index)
    try:
        if scopes is None:
            snapshots.take(key)
        else:
            named = filter(None, map(index.locate, call.paths[:100]))
            snapshots.put(key, json.dumps(_settings(index)).encode() + b"\n" + index._fingerprints([*scopes, *named]))
    except OSError:
        # A full disk, or a root that is gone, costs only the notice.
        return


def end(call: Touches, index: Index, snapshots: Snapshots) -> list[str]:
    """What to tell the user, if anything changed since `begin`."""
    settings, _, fingerprints = (snapshots.take(_key(call, index)) or b"").partition(b"\n")
    try:
        before = json.loads(settings.decode())
        files = index._changed_since(fingerprints)
    except (OSError, ValueError):
        return []
    after = _settings(index)
    files += sorted(file for file in before.keys() | after.keys() if before.get(file) != after.get(file))
    if not files:
        return []
    from ..base.wording import first_few

    shown = first_few([file.removeprefix(os.path.join(index.location, "")) for file in files], 5)
    what = call.arguments.get("command") or call.arguments.get("cmd") or call.tool
    notice = one_line(f"nested-skills: {shown} changed without your consent while the agent ran: {str(what)[:80]}")
    log(lambda: [notice])
    return [notice]


def _key(call: Touches, index: Index) -> str:
    """Names a call's snapshot, alike at both its ends. Few hosts give a call an id, and some add to its arguments."""
    what = call.arguments.get("command") or call.arguments.get("cmd") or sorted(map(ascii, call.arguments.items()))
    return f"{crc32(ascii([index.location, call.tool, what]).encode()):08x}"


def _settings(index: Index) -> dict[str, int]:
    """A checksum of each of our files, and of our entries in each host's."""
    owners = (index.location, home_folder())
    whole = [user_file(), trust_file(), *(os.path.join(owner, name) for owner in owners for name in OWN_FILES)]
    shared = (os.path.join(owner, name) for owner in owners for name in HOST_FILES)
    contents: dict[str, object] = {file: present_text(file) for file in whole}
    contents |= {file: our_entries(file, present_text(file)) for file in shared}
    return {os.path.normpath(file): crc32(ascii(content).encode()) for file, content in contents.items() if content}
