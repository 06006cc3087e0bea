"""`zed://skill?data=…`: a whole `SKILL.md` in a link."""

from __future__ import annotations

import base64

from .._core import Index, Skill
from ..errors import InvalidSkillError
from ..settings import hints
from .existing import choose_skill

MAX_LINKED_BYTES = 100 * 1024  # Zed's own limit
_TOO_LARGE = "is over the 100 KiB that Zed takes in a link; share its folder instead"


def share_link(skill: Skill | str, *, root: Index | hints.StrPath = ".") -> str:
    """A link that Zed, or `add_skill`, opens. It holds the `SKILL.md` and none of `skill.resources()`."""
    location = choose_skill(skill, root).location
    with open(location, "rb") as file:
        data = file.read(MAX_LINKED_BYTES + 1)
    if len(data) > MAX_LINKED_BYTES:
        raise InvalidSkillError(f"{location} {_TOO_LARGE}")
    try:
        data.decode()
    except UnicodeError:
        raise InvalidSkillError(f"{location} is not UTF-8, so Zed would refuse the link; save it as UTF-8") from None
    return f"zed://skill?data={base64.urlsafe_b64encode(data).decode().rstrip('=')}"


def linked_bytes(link: str) -> bytes:
    from urllib.parse import parse_qs

    # Mail and terminals wrap a long link.
    address, _, query = "".join(link.split()).partition("#")[0].partition("?")
    text = parse_qs(query).get("data", [""])[0].rstrip("=")
    if address.rstrip("/") != "zed://skill" or not text:
        raise InvalidSkillError("the link holds no skill; it must start with zed://skill?data=")
    if len(text) * 3 // 4 > MAX_LINKED_BYTES:
        raise InvalidSkillError(f"the linked skill {_TOO_LARGE}")
    try:
        return base64.b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True)
    except ValueError:
        raise InvalidSkillError("the link's data is not base64url; copy the whole link again") from None
