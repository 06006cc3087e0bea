"""One skill from a git repository.

Files come straight from git's objects. With no checkout, no filter, submodule or line-end conversion can apply.
"""

from __future__ import annotations

import io
import os
import posixpath
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ..base.paths import real_path
from ..errors import InvalidSkillError, SourceError
from .bundle import Bundle, BundledFile, check_size, choose_folder, is_safe_path, read_folder, write_files
from .git_process import Git

_EXECUTABLE, _LINK, _SUBMODULE = "100755", "120000", "160000"
_MAX_SKILLS = 20_000
_MAX_HOPS = 40
_IN_CLONE = "--git-dir=clone"
_SPARINGLY = ("--quiet", "--no-tags", "--filter=blob:none")


class _Entry(NamedTuple):
    mode: str
    id: str


def read_repository(url: str, place: str, skill: str | None, timeout: float) -> Bundle:
    """Fetches one skill. `place` is `REF/PATH` as in a GitHub URL, or empty for the whole default branch."""
    with TemporaryDirectory(prefix="nested-skills-") as temporary:
        fetched, heads, chosen = (Path(temporary, name) for name in ("git", "heads", "chosen"))
        fetched.mkdir()
        git = Git(fetched, url, timeout)
        git(
            "clone",
            "--bare",
            "--no-local",
            "--template=",
            "--origin=origin",
            "--depth=1",
            *_SPARINGLY,
            "--",
            url,
            "clone",
        )
        revision, path = _fetch_place(git, place) if place else ("HEAD", "")
        entries = _list(git, revision)
        if path in entries and posixpath.basename(path).lower() != "skill.md":
            return _single_file(git, path, entries[path])
        path = posixpath.dirname(path) if path in entries else path
        entries = _below(entries, path)
        if not entries:
            raise SourceError(f"{url} has no {path or 'files'}")

        # A folder's name stands in for a missing `name`, so the copies keep it.
        top = posixpath.basename(path or url.rstrip("/")).removesuffix(".git")
        top = top if is_safe_path(top) else "_"
        skill_files = {name: entry for name, entry in entries.items() if _is_skill_file(name, entry)}
        if len(skill_files) > _MAX_SKILLS:
            raise SourceError(f"{url} has more than {_MAX_SKILLS:,} skills; clone it, and add the skill's folder")
        write_files(str(heads / top), _read(git, skill_files))
        folder = choose_folder(str(heads / top), skill)
        return _skill_of(git, _below(entries, "" if folder == "." else folder), str(chosen / top / folder))


def _fetch_place(git: Git, place: str) -> tuple[str, str]:
    """Fetches the revision in `place`, and returns it with the path.

    A branch's name may hold slashes, so only the repository can say where it ends and the path begins.
    """
    listed = os.fsdecode(git(_IN_CLONE, "ls-remote", "--heads", "--tags", "--refs", "origin")).split()[1::2]
    refs = {ref.split("/", 2)[-1]: ref for ref in reversed(listed) if ref.startswith("refs/")}
    place = re.sub(r"^refs/(heads|tags)/", "", place)
    name = max((name for name in refs if f"{place}/".startswith(f"{name}/")), key=len, default=place.split("/")[0])
    if name not in refs and not re.fullmatch(r"HEAD|[0-9a-f]{40}|[0-9a-f]{64}", name):
        raise SourceError(f"the repository has no branch or tag {name!r}, and a commit's id must be given in full")
    git(_IN_CLONE, "fetch", "--depth=1", "--recurse-submodules=no", *_SPARINGLY, "--", "origin", refs.get(name, name))
    return "FETCH_HEAD", place.removeprefix(name).strip("/")


def _list(git: Git, revision: str) -> dict[str, _Entry]:
    lines = os.fsdecode(git(_IN_CLONE, "ls-tree", "-r", "-z", revision)).split("\0")[:-1]
    fields = (line.partition("\t") for line in lines)
    return {path: _Entry(*details.split()[::2]) for details, _, path in fields}


def _below(entries: dict[str, _Entry], folder: str) -> dict[str, _Entry]:
    prefix = posixpath.join(folder, "")
    return {path.removeprefix(prefix): entry for path, entry in entries.items() if path.startswith(prefix)}


def _is_skill_file(path: str, entry: _Entry) -> bool:
    return posixpath.basename(path).lower() == "skill.md" and entry.mode != _SUBMODULE and is_safe_path(path)


def _read(git: Git, entries: dict[str, _Entry]) -> list[BundledFile]:
    if not entries:
        return []
    ids = "".join(f"{entry.id}\n" for entry in entries.values())
    # `cat-file` would fetch what the filter left out, but with one request for each file.
    fetch = ("fetch", "--recurse-submodules=no", *_SPARINGLY, "--stdin", "origin")
    git("-c", "fetch.negotiationAlgorithm=noop", _IN_CLONE, *fetch, stdin=ids)
    stream = io.BytesIO(git(_IN_CLONE, "cat-file", "--batch=%(objectsize)", stdin=ids))
    files = []
    for path, entry in entries.items():
        if not (size := stream.readline().strip()).isdigit():
            raise SourceError(f"the repository lacks the content of {path}")
        files.append(BundledFile(path, stream.read(int(size) + 1)[:-1], entry.mode == _EXECUTABLE))
    return files


def _single_file(git: Git, path: str, entry: _Entry) -> Bundle:
    if entry.mode in (_LINK, _SUBMODULE):
        raise InvalidSkillError(f"{path} is a link or a submodule; give the URL of what it leads to")
    return Bundle.of_text(_read(git, {path: entry})[0].data, path)


def _skill_of(git: Git, entries: dict[str, _Entry], folder: str) -> Bundle:
    """The skill that has these files, read by way of `folder`, which is temporary."""
    check_size(len(entries))
    for path, entry in entries.items():
        # Git's own checks happen at checkout, so a tree may name anything.
        if not is_safe_path(path):
            raise InvalidSkillError(f"the path {path} could leave the skill's folder, so the skill is refused")
        if entry.mode == _SUBMODULE:
            raise InvalidSkillError(f"{path} is a submodule, and none is fetched; clone it, and add the skill's folder")
    files = _read(git, entries)
    check_size(len(files), sum(len(file.data) for file in files))
    # A link is written as a plain file, because few users of Windows may make a real one.
    write_files(folder, files)
    top = real_path(folder)
    links = {
        os.path.normpath(os.path.join(top, file.path)): file.data.partition(b"\0")[0].decode(errors="surrogateescape")
        for file in files
        if entries[file.path].mode == _LINK
    }
    return read_folder(folder, lambda path: _followed(path, links))


def _followed(path: str, links: dict[str, str]) -> str:
    """Where `path` leads, if each key of `links` were a link to its value."""
    reached, name = os.path.split(path)
    pending, hops = [name], 0
    while pending:
        reached = os.path.normpath(os.path.join(reached, pending.pop()))
        if (target := links.get(reached)) is not None:
            if (hops := hops + 1) > _MAX_HOPS:
                raise InvalidSkillError(f"{name} is a loop of links")
            reached = os.sep if target.startswith("/") else os.path.dirname(reached)
            pending += reversed(target.split("/"))
    return reached
