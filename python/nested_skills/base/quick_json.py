"""`json.loads` and `json.dumps` for a hook, through the C code that `json` itself calls.

Importing `json` also imports `re`, `enum` and `collections`, which takes a quarter of the time of a whole hook.
"""

from __future__ import annotations

from _json import encode_basestring_ascii, make_encoder, make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn


class _Defaults:
    """The settings of a plain `json.JSONDecoder`."""

    strict = True
    object_hook = object_pairs_hook = None
    parse_int, parse_float, parse_constant = int, float, float


def loads(text: str) -> Any:
    bare = text.strip(" \t\r\n")
    try:
        value, end = make_scanner(_Defaults)(bare, 0)  # type: ignore[arg-type]
    except (StopIteration, SystemError, ValueError):
        value, end = None, None
    if end == len(bare):
        return value
    # The text is not JSON. The C code cannot say why by itself, so `json` raises the error.
    import json

    return json.loads(text)


def dumps(value: object) -> str:
    encode = make_encoder(
        markers=None,
        default=_refuse,
        encoder=encode_basestring_ascii,
        indent=None,
        key_separator=": ",
        item_separator=", ",
        sort_keys=False,
        skipkeys=False,
        allow_nan=True,
    )
    return "".join(encode(value, 0))


def _refuse(value: object) -> NoReturn:
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")
