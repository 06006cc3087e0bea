"""From what a user typed after `add` to a skill's files."""

from __future__ import annotations

import os
import re

from ..errors import InvalidSkillError, SourceError
from .bundle import Bundle, choose_folder, read_file, read_folder

_REPOSITORY = r"(?P<repository>\w[\w.-]*/[\w.-]+?)(?:\.git)?"
_GITHUB = rf"(?:https?://)?(?:www\.)?github\.com/{_REPOSITORY}(?:/(?:tree|blob|raw)/(?P<place>[^?#]+))?/?(?:\?.*)?"
_SKILLS_SH = rf"(?:https?://)?(?:www\.)?skills\.sh/{_REPOSITORY}/(?P<skill>[^/?#]+)/?"
_HTTP = r"(?i)https?://[^/?#]+(?P<path>[^?#]*).*"
_GIT = r"(?i)(?:https?|ssh|git|file)://[^-\0][^\0]*|(?:\w[\w.-]*@)?\w[\w.-]+:(?!//)[^-:\0][^\0]*"
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_OTHER_ARCHIVES = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"7z\xbc\xaf", b"\x28\xb5\x2f\xfd", b"Rar!")
_TAR_MARK_AT = 257


def read_source(source: str, skill: str | None, timeout: float) -> Bundle:
    if source.lstrip().startswith("zed://"):
        from .zed_links import linked_bytes

        return Bundle.of_text(linked_bytes(source))
    if os.path.isdir(source) and not _is_bare_repository(source):
        return read_folder(os.path.join(source, choose_folder(os.path.abspath(source), skill)))
    if os.path.exists(source) and not os.path.isdir(source):
        return _of_file(read_file(source), os.path.abspath(source), skill)._replace(origin=source)
    return _fetch(source, skill, timeout)


def _of_file(data: bytes, path: str, skill: str | None) -> Bundle:
    if data.startswith(_ZIP):
        from .archive import read_zip

        return read_zip(data, os.path.splitext(os.path.basename(path))[0], skill)
    if data.startswith(_OTHER_ARCHIVES) or data.startswith((b"ustar\0", b"ustar  \0"), _TAR_MARK_AT):
        raise InvalidSkillError("the source is an archive, but not a zip file; unpack it, and add the folder")
    return Bundle.of_text(data, path)


def _fetch(source: str, skill: str | None, timeout: float) -> Bundle:
    from urllib.parse import unquote

    # After a repository, `#` starts the name of a branch, tag or commit. After a page or a file, it is only an anchor.
    source, _, fragment = (source, "", "") if os.path.isdir(source) else source.partition("#")
    url, place = source, unquote(fragment)
    if os.path.isdir(source):
        url = os.path.abspath(source)
    elif match := re.fullmatch(_GITHUB, source):
        url, place = _on_github(match), unquote(match["place"] or "") or ("" if place == "readme" else place)
    elif match := re.fullmatch(_SKILLS_SH, source):
        url, place, skill = _on_github(match), "", skill or unquote(match["skill"])
    elif (match := re.fullmatch(_HTTP, source)) and _is_a_file(match["path"], skill):
        from .download import download

        return _of_file(download(source, timeout), unquote(match["path"]), skill)
    elif skill and (match := re.fullmatch(_REPOSITORY, source)):
        url = _on_github(match)
    elif not re.fullmatch(_GIT, source):
        raise SourceError(
            f"{source[:200]!r} does not exist; give a folder, a Markdown or zip file, a zed://skill link, a URL, "
            "or owner/repo with --skill NAME"
        )
    from .repository import read_repository

    return read_repository(url, place, skill, timeout)


def _on_github(match: re.Match[str]) -> str:
    return f"https://github.com/{match['repository']}.git"


def _is_bare_repository(folder: str) -> bool:
    return all(os.path.exists(os.path.join(folder, name)) for name in ("HEAD", "objects", "refs"))


def _is_a_file(url_path: str, skill: str | None) -> bool:
    return url_path.lower().endswith((".md", ".zip", ".skill")) or not (skill or url_path.rstrip("/").endswith(".git"))
