"""Token counts, by o200k or by a caller's own function."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice

from .. import _core
from .._core import Skill
from ..base.paths import real_among_siblings, real_path
from ..base.printable import printable
from ..text.specification import xml_parts

# Enough to keep all cores busy, without holding the text of a whole large tree.
_TEXTS_AT_ONCE = 4096


class TokenCounter:
    def __init__(self, own: Callable[[str], int] | None) -> None:
        self._own = own
        self.name: str = _core.TOKENIZER if own is None else getattr(own, "__name__", type(own).__name__)

    def __call__(self, text: str) -> int:
        return sum(self.each([text])) if text else 0

    def each(self, texts: Iterable[str]) -> Iterator[int]:
        rest = iter(texts)
        while batch := list(islice(rest, _TEXTS_AT_ONCE)):
            yield from map(self._own, batch) if self._own else _core.count_tokens_of_each(batch)

    def as_specified(self, skills: list[Skill]) -> int:
        """The tokens of what `compat.to_prompt` gives for `skills`, whose files are not read again."""
        if not skills:
            return 0
        resolve = lru_cache(real_path)
        parts = xml_parts((skill.name, skill.description, _real_file(skill, resolve)) for skill in skills)
        # o200k counts add up exactly at a line that starts with "<". Another tokenizer's may not.
        return self._own("".join(parts)) if self._own else sum(self.each(parts))


def _real_file(skill: Skill, resolve: Callable[[str], str]) -> str:
    folder = skill.folder_location
    return printable(real_among_siblings(folder, resolve) + skill.location[len(folder) :])
