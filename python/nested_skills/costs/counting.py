"""Exact o200k token counts, with each catalog entry counted only once."""

import re
from functools import cache

from .. import _core

# o200k cuts text into pieces before it merges bytes, always before a line's "-" or "<". So counts add up there.
_PIECE_END = re.compile(r"(?<=\n)(?=[-<])")


class O200kCounter:
    def __init__(self) -> None:
        self._count_piece = cache(_core.count_tokens)

    def __call__(self, text: str) -> int:
        return sum(map(self._count_piece, _PIECE_END.split(text)))
