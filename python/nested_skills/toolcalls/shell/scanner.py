"""A position in a text, and the ways to move it on."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from re import Match

# A long text is searched a piece at a time, so that a short token never costs a pass over all that follows it.
_PIECE = 1024


class Scanner:
    """Each `take` method moves past what it finds at the position, and returns that.

    Everyday syntax is read without `take` itself, because importing `re` takes a fifth of the time of a whole hook.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0

    def is_at(self, *starts: str) -> bool:
        return self.text.startswith(starts, self.position)

    def take_one_of(self, *tokens: str) -> str:
        """The first of `tokens` that is here; `""` if none is."""
        token = next(filter(self.is_at, tokens), "") if self.is_at(*tokens) else ""
        self.position += len(token)
        return token

    def take_while(self, characters: str) -> str:
        start, rest = self.position, ""
        while not rest and (piece := self._piece()):
            rest = piece.lstrip(characters)
            self.position += len(piece) - len(rest)
        return self.text[start : self.position]

    def take_until(self, characters: str) -> str:
        """All before the first of `characters`, or before the end."""
        start = self.position
        while (piece := self._piece()) and piece[0] not in characters:
            self.position += min((at for at in map(piece.find, characters) if at >= 0), default=len(piece))
        return self.text[start : self.position]

    def take(self, pattern: str) -> Match[str] | None:
        import re

        if match := re.compile(pattern).match(self.text, self.position):
            self.position = match.end()
        return match

    def _piece(self) -> str:
        return self.text[self.position : self.position + _PIECE]
