"""Where the state of skills and settings is kept between the start of a call and its end."""

from __future__ import annotations

_MAX_KEPT = 64


class Snapshots:
    """Keeps snapshots in memory. A host whose process does not last for the call keeps them elsewhere."""

    def __init__(self) -> None:
        self._kept: dict[str, bytes] = {}

    def put(self, key: str, snapshot: bytes) -> None:
        self._kept[key] = snapshot
        # A call that its host refused has no end.
        for old in list(self._kept)[:-_MAX_KEPT]:
            self._kept.pop(old, None)

    def take(self, key: str) -> bytes | None:
        return self._kept.pop(key, None)


IN_THIS_PROCESS = Snapshots()
"""Drivers share it, because many hosts make one driver for the start of a call and another for its end."""
