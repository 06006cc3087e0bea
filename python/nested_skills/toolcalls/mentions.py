"""What a user's message names: skills, as `/name` and `@name`, and paths.

Patterns are kept as text, so that a hook compiles only those that the message calls for.
"""

from __future__ import annotations

import os
import re

from ..base.mount import NO_MOUNT, Mount
from .paths import absolute, first_existing, usable

ALLOW_CHANGES = "allow skill changes"

# The middle of a long message was pasted and not typed, and must not slow a hook.
_READ_AT_EACH_END = 16_384
_MAX_WORDS_TRIED = 50

_CODE = r"(?s)(```|~~~).*?(?:\1|\Z)|`[^`\n]*`"
# An id may hold a directory such as `app/(shop)`; one with spaces is typed in quotes.
_NAME = r"""(?:"([^"\n]+)"|((?:[^\s,;!?()"'`]|\([\w.-]+\)(?=[/:]))+))"""
# An apostrophe within a word opens no quotation.
_QUOTED = r"""(?<!\w)(?:"([^"\n]{1,1024})"|'([^'\n]{1,1024})'|`([^`\n]{1,1024})`|\u201c([^\u201d\n]{1,1024})\u201d)"""
_WIDE_PUNCTUATION = (
    "\u3001\u3002\uff0c\uff1b\uff1a\uff01\uff1f\uff08\uff09\u300c\u300d\u300e\u300f\u3010\u3011\u201c\u201d"
)


def mentioned_names(message: str, directory: str) -> dict[str, str]:
    """Each word that could invoke a skill, with its arguments. Code, and paths that exist, invoke none.

    `/name` counts only among the invocations that open the message, whose arguments are the text after the last of
    them. `@name` counts anywhere, and has no arguments further on.
    """
    opening: list[str] = []
    rest = message.lstrip()
    if rest[: len(ALLOW_CHANGES)].casefold() == ALLOW_CHANGES:
        rest = rest[len(ALLOW_CHANGES) :].lstrip(f" \t\r\n,.:;!-{_WIDE_PUNCTUATION}")
    while rest.startswith(("/", "@")) and len(opening) < _MAX_WORDS_TRIED:
        match = re.match(_NAME, _with_plain_punctuation(rest[1:1024]))
        if not match or (rest[0] == "@" and _is_path(match, directory)):
            break
        names = _readings(match)
        opening += names
        rest = rest[1 + (match.end() if len(names) == 1 else len(names[-1])) :].lstrip(f" \t\r\n,{_WIDE_PUNCTUATION}")
    found = dict.fromkeys(opening, rest.rstrip())
    if "@" in message:
        prose = _with_plain_punctuation(re.sub(_CODE, " ", _typed_part(message)))
        matches = {match[0]: match for match in re.finditer(f"@{_NAME}", prose) if _starts_word(prose, match.start())}
        for each in map(matches.__getitem__, _at_both_ends(list(matches))):
            if not _is_path(each, directory):
                found |= {name: "" for name in _readings(each) if name not in found}
    return found


def _readings(match: re.Match[str]) -> list[str]:
    """The word, and the word less the Chinese, Japanese or Korean text that follows it with no space."""
    if match[1]:
        return [match[1]]
    word = match[2].rstrip(".:")
    starts = range(word.rfind(":") + 2, 0 if word.isascii() else len(word))
    end = next((at for at in starts if _is_unspaced(word[at]) and not _is_unspaced(word[at - 1])), None)
    return [word] if end is None else [word, word[:end]]


def _is_path(match: re.Match[str], directory: str) -> bool:
    return os.path.exists(os.path.join(directory, _readings(match)[-1]))


def _starts_word(text: str, at: int) -> bool:
    return at == 0 or text[at - 1].isspace() or text[at - 1] == "(" or _is_unspaced(text[at - 1])


def _is_unspaced(character: str) -> bool:
    return "\u2e80" <= character <= "\ud7af" or "\uff00" <= character <= "\uffef"


def attached_paths(message: str, cwd: str, mount: Mount = NO_MOUNT) -> list[str]:
    """The existing paths that a message mentions as `@path`, `@"a path"` or `@path#L12`."""
    if "@" not in message:
        return []
    text = _with_plain_punctuation(_typed_part(message))
    mentions = re.findall(r'@(?<![A-Za-z0-9_@/]@)(?:"([^"\n]+)"|((?:\\ |\S)++))', text)
    words = _at_both_ends([quoted or bare.replace("\\ ", " ") for quoted, bare in mentions])
    return usable(os.path.normpath(path) for word in words for path in first_existing(cwd, _spellings(word), mount))


def typed_paths(message: str, cwd: str, mount: Mount = NO_MOUNT) -> list[str]:
    """The paths in a message that have no `@`. A word such as "test" is none, even if a directory has that name."""
    text = _typed_part(message)
    candidates = dict.fromkeys([*_quoted_with_spaces(text), *_with_plain_punctuation(text).split()])
    words = [word for word in candidates if "/" in word or "\\" in word or "." in word[:-1]]
    found = []
    for word in _at_both_ends([word[:1024] for word in words if "://" not in word]):
        # A Markdown link has its path last, and text without spaces may come before a path.
        bare = word.rpartition("](")[2].lstrip("([{<'\"`*")
        spellings = _spellings(bare) + ([] if bare.isascii() else re.findall(r"[!-~]*/[!-~]*", bare)[:1])
        spellings = [each for each in spellings if each.strip("./\\") and any(mark in each for mark in "./\\")]
        found += first_existing(cwd, spellings, mount) or _new_file(spellings[-1:], cwd, mount)
    return usable(map(os.path.normpath, found))


def _quoted_with_spaces(text: str) -> list[str]:
    """What stands in quotes or backticks and has a space. Such a path would be lost if the text were only split."""
    if not any(mark in text for mark in "\"'`\u201c"):
        return []
    quotations = ("".join(groups) for groups in re.findall(_QUOTED, text))
    return [quotation for quotation in quotations if " " in quotation]


def _new_file(spellings: list[str], cwd: str, mount: Mount) -> list[str]:
    """The path of a file that is yet to be written, if its folder exists."""
    # In a quoted sentence that starts with a path, the rest would pass for the file's name.
    files = (each for each in spellings if "/" in each and " " not in os.path.basename(each))
    paths = (absolute(cwd, each, mount) for each in files if os.path.splitext(each)[1])
    return [path for path in paths if os.path.isdir(os.path.dirname(path))]


def _spellings(word: str) -> list[str]:
    """The word, then without a line number, punctuation, text that follows with no space, and Windows' separators."""
    drive, rest = (word[:2], word[2:]) if word[1:3] in (":\\", ":/") else ("", word)
    # TypeScript's and .NET's compilers write the place as `(3,4)`.
    without_lines = drive + re.sub(r"\(\d+(?:,\d+)*\)$", "", rest.partition("#")[0].partition(":")[0])
    bare = without_lines.rstrip(".,;!?)]}>'\"`*").removesuffix("'s")
    end = len(bare)
    while end and _is_unspaced(bare[end - 1]):
        end -= 1
    return [word, without_lines, bare, bare.replace("\\", "/"), bare[:end].replace("\\", "/")]


def _typed_part(message: str) -> str:
    """The message without the middle of a long one, which was pasted."""
    if len(message) <= 2 * _READ_AT_EACH_END:
        return message
    end = len(message) - _READ_AT_EACH_END
    fences = [fence for fence in ("```", "~~~") if message.count(fence, _READ_AT_EACH_END, end) % 2]
    # The marks keep half a word from passing for a whole one.
    return "\0\n".join([message[:_READ_AT_EACH_END], *fences, f"\0{message[end:]}"])


def _with_plain_punctuation(text: str) -> str:
    for mark in "" if text.isascii() else _WIDE_PUNCTUATION:
        text = text.replace(mark, " ")
    return text


def _at_both_ends(words: list[str]) -> list[str]:
    words, half = list(dict.fromkeys(words)), _MAX_WORDS_TRIED // 2
    return words[:half] + words[half:][-half:]
