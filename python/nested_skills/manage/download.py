"""One Markdown file over HTTP, bounded in size and time."""

from __future__ import annotations

import time
from http.client import HTTPException
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import quote
from urllib.request import HTTPRedirectHandler, Request, build_opener

from .._core import MAX_FILE_BYTES, VERSION
from ..errors import InvalidSkillError, SourceError


class _Redirects(HTTPRedirectHandler):
    def redirect_request(self, req: Request, fp: Any, code: int, msg: str, headers: Any, newurl: str) -> Request | None:
        # urllib would read the redirect's own body, however long.
        fp.close()
        if not newurl.lower().startswith(("https:", f"{req.type}:")):
            raise URLError(f"it redirects to {newurl[:200]}, which is not https")
        return super().redirect_request(req, fp, code, msg, headers, newurl)


def download(url: str, timeout: float) -> bytes:
    # A socket's timeout starts again with every byte, so only another thread can keep to a deadline.
    outcomes: SimpleQueue[bytes | Exception] = SimpleQueue()

    def fetch() -> None:
        try:
            outcomes.put(_get(url, timeout))
        except Exception as error:
            outcomes.put(error)

    Thread(target=fetch, daemon=True).start()
    try:
        outcome = outcomes.get(timeout=timeout)
        if isinstance(outcome, Exception):
            raise outcome
    except InvalidSkillError:
        raise
    except (Empty, TimeoutError):
        raise SourceError(f"{url} did not arrive in {timeout:g} seconds; try again, or raise --timeout") from None
    except HTTPError as error:
        error.close()
        raise SourceError(f"{url} cannot be downloaded: {error}") from None
    except (HTTPException, OSError, ValueError) as error:
        raise SourceError(f"{url} cannot be downloaded: {getattr(error, 'reason', error)}") from None
    return outcome


def _get(url: str, timeout: float) -> bytes:
    deadline = time.monotonic() + timeout
    request = Request(quote(url, safe="%/:=&?~#+!$,;'@()*[]"), headers={"User-Agent": f"nested-skills/{VERSION}"})
    data = bytearray()
    with build_opener(_Redirects).open(request, timeout=timeout) as response:
        while chunk := response.read1(1 << 16):
            data += chunk
            if len(data) + (response.length or 0) > MAX_FILE_BYTES:
                raise InvalidSkillError(
                    f"{url} is over the limit of {MAX_FILE_BYTES >> 20} MiB; download it, and add the file"
                )
            if time.monotonic() > deadline:
                raise TimeoutError
        if response.length:
            raise ConnectionError("the connection closed before the end of the file")
    if data.lstrip().startswith(b"<"):
        raise InvalidSkillError(f"{url} is a web page; give the raw file's URL, or --skill NAME for a git repository")
    return bytes(data)
