"""One JSON reply for each line of request, in order. No request can end the process."""

from __future__ import annotations

import json

from ...base.wording import did_you_mean
from ...errors import ConfigError, SkillError, SkillNotFoundError, SkillPermissionError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

    from .service import Service

MAX_LINE_BYTES = 32 << 20


class ProtocolError(Exception):
    """A failure that a host tells from others by its code."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


_CODES: list[tuple[type[Exception] | tuple[type[Exception], ...], str]] = [
    (SkillNotFoundError, "not_found"),
    (SkillPermissionError, "refused"),
    (ConfigError, "config"),
    ((SkillError, OSError), "unreadable"),
    ((TypeError, ValueError, RecursionError), "bad_request"),
]


def serve(service: Service, requests: BinaryIO, replies: BinaryIO) -> None:
    """Answers each request until `requests` ends, so that the process never outlives its host."""
    while line := requests.readline(MAX_LINE_BYTES + 1):
        rest = line
        while len(rest) > MAX_LINE_BYTES and not rest.endswith(b"\n"):
            rest = requests.readline(MAX_LINE_BYTES + 1)
        if line.strip():
            replies.write(json.dumps(_reply(service, line)).encode() + b"\n")
            replies.flush()


def _reply(service: Service, line: bytes) -> dict[str, Any]:
    reply: dict[str, Any] = {"id": None}
    try:
        if len(line) > MAX_LINE_BYTES:
            raise ValueError(f"a request may have at most {MAX_LINE_BYTES >> 20} MiB")
        request = json.loads(line)
        if not isinstance(request, dict) or not isinstance(request.get("id"), str | int | None):
            raise TypeError('a request is an object, such as {"id": 1, "method": "catalog", "params": {...}}')
        reply["id"] = request.get("id")
        method, params = request.get("method"), request.get("params", {})
        if not isinstance(method, str) or method not in service.methods:
            hint = did_you_mean(str(method), service.methods)
            raise ProtocolError("unknown_method", f"There is no method {str(method)[:80]!r}.{hint}")
        if not isinstance(params, dict):
            raise TypeError("params must be an object")
        reply["result"] = service.call(method, params)
    except Exception as error:
        reply["error"] = _described(error)
    if notices := service.take_notices():
        reply["notices"] = notices
    return reply


def _described(error: Exception) -> dict[str, str]:
    if isinstance(error, ProtocolError):
        return {"code": error.code, "message": str(error)}
    code = next((code for kinds, code in _CODES if isinstance(error, kinds)), None)
    return {"code": code, "message": str(error)} if code else {"code": "internal", "message": repr(error)}
