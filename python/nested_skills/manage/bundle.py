"""The files of a skill from somewhere else, read once, so that what is shown is what is written."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import NamedTuple

from .. import _core
from ..base.paths import is_link, is_within, real_path, upward, walk
from ..base.wording import first_few
from ..discovery.validation import skill_files_at
from ..errors import AmbiguousSkillError, InvalidSkillError, SkillNotFoundError
from .destination import files_in

MAX_FILES = 2_000
MAX_BYTES = 32 << 20
MAX_LEVELS = 32


class BundledFile(NamedTuple):
    path: str
    """Relative to the skill's folder, with `/` between its parts."""
    data: bytes
    executable: bool = False


class Bundle(NamedTuple):
    folder_name: str
    """The skill's name if its frontmatter has none."""
    files: list[BundledFile]
    """`SKILL.md` first."""
    origin: str = ""
    """The file or folder on this machine that it was read from."""
    is_lone_file: bool = False
    left_out: tuple[str, ...] = ()

    @classmethod
    def of_text(cls, data: bytes, path: str = "") -> Bundle:
        """A skill of one Markdown file, which was found at `path`."""
        folder, name = os.path.split(path)
        stem = os.path.splitext(name)[0]
        folder_name = os.path.basename(folder) if stem.lower() == "skill" else stem
        return cls(folder_name, [BundledFile("SKILL.md", data)], is_lone_file=True)


def check_size(files: int, size: int = 0) -> None:
    if files > MAX_FILES:
        raise InvalidSkillError(f"the skill has more than the limit of {MAX_FILES:,} files and folders")
    if size > MAX_BYTES:
        raise InvalidSkillError(f"the skill is over the limit of {MAX_BYTES >> 20} MiB")


def is_safe_path(path: str) -> bool:
    """Whether a path from a repository or an archive stays inside the folder that it is written to."""
    parts = path.split("/")
    is_plain = not any(part.lower() in ("", ".", "..", ".git") for part in parts) and len(parts) <= MAX_LEVELS
    return is_plain and "\\" not in path and (os.name != "nt" or ":" not in path)


def read_file(path: str) -> bytes:
    return _read(path, path, 0)


def _on_disk(path: str) -> str:
    return real_path(path) if is_link(path) else path


def read_folder(folder: str, follow: Callable[[str], str] = _on_disk) -> Bundle:
    """The skill in a folder, less what is private to its machine. A link within it becomes a copy of its target.

    `follow` gives the real path of an entry in a real folder.
    """
    top = real_path(folder)
    private = {os.path.normpath(os.path.join(top, entry)) for entry in _core.private_entries(top)}
    files: list[BundledFile] = []
    left_out = []
    pending = [(name, top) for name in os.listdir(top)]
    seen = size = 0
    while pending:
        path, parent = pending.pop()
        check_size(seen := seen + 1)
        entry = os.path.join(parent, os.path.basename(path))
        real = entry if entry in private else follow(entry)
        leads_into_git = real != entry and ".git" in real.removeprefix(top).lower().split(os.sep)
        if leads_into_git or not is_within(real, top):
            raise InvalidSkillError(f"{path} is a link that leaves the skill's folder, so the skill is refused")
        if not private.isdisjoint(upward(real, top)):
            left_out.append(path)
        elif not os.path.isdir(real):
            files.append(BundledFile(path, _read(real, path, size), bool(os.stat(real).st_mode & 0o100)))
            size += len(files[-1].data)
        elif is_within(parent, real) or path.count("/") >= MAX_LEVELS:
            raise InvalidSkillError(f"{path} is a loop of links, or more than {MAX_LEVELS} levels deep")
        else:
            pending += ((f"{path}/{name}", real) for name in os.listdir(real))
    files.sort(key=lambda file: (file.path.lower() != "skill.md", file.path))
    if not files or files[0].path.lower() != "skill.md":
        raise InvalidSkillError("the skill's SKILL.md is not a file")
    return Bundle(os.path.basename(os.path.abspath(folder)), files, folder, left_out=tuple(sorted(left_out)))


def _read(real: str, shown: str, size_so_far: int) -> bytes:
    if not os.path.isfile(real):
        raise InvalidSkillError(f"{shown} is not a regular file, or is a link that leads nowhere")
    with open(real, "rb") as file:
        check_size(0, size_so_far + os.fstat(file.fileno()).st_size)
        return file.read(MAX_BYTES)


def write_files(folder: str, files: Iterable[BundledFile]) -> None:
    for file in files:
        path = os.path.join(folder, file.path)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        with open(os.open(path, flags, 0o777 if file.executable else 0o666), "wb") as stream:
            stream.write(file.data)


def lost_files(folder: str, files: Iterable[BundledFile]) -> list[str]:
    """What is in `folder` now, and would be deleted or changed if `files` replaced it."""
    new = {file.path: file.data for file in files}
    held = {os.path.relpath(path, folder).replace(os.sep, "/"): path for path in files_in(folder)}
    return sorted(name for name, path in held.items() if name not in new or not _holds(path, new[name]))


def _holds(path: str, data: bytes) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) == len(data) and _read(path, path, 0) == data


def choose_folder(top: str, wanted: str | None) -> str:
    """The folder, relative to `top`, of the skill with this name or at this path; of the only skill for `None`."""
    names: dict[str, str] = {}
    files: dict[str, str] = {}
    for folder, folders, here in walk(top):
        folders[:] = sorted(set(folders) - {".git", "node_modules"})
        if any(name.lower() == "skill.md" for name in here):
            path = os.path.relpath(folder, top).replace(os.sep, "/")
            if path == "." and wanted is None:
                return path
            for file in skill_files_at(folder):
                skill = _core.read_skill(file, "lenient")[0]
                names[path], files[path] = skill.name if skill else os.path.basename(folder), file
    if not names:
        raise SkillNotFoundError("the source holds no SKILL.md")
    offered = first_few(sorted(set(names.values())), 50)
    if wanted is None and len(set(names.values())) > 1:
        raise SkillNotFoundError(f"the source holds several skills; choose one with --skill: {offered}")
    wanted = wanted or next(iter(names.values()))
    matches = (
        [path for path in names if names[path] == wanted]
        or [path for path in names if path == wanted.removeprefix("./").rstrip("/")]
        or [path for path in names if os.path.basename(path) == wanted]
    )
    if not matches:
        raise SkillNotFoundError(f"the source has no skill named {wanted[:200]!r}; it has {offered}")
    # Repositories often hold one skill several times over, once for each agent.
    if len(matches) > 1 and len({_core.read_text(files[path]) for path in matches}) > 1:
        raise AmbiguousSkillError(wanted, [f"./{path}" for path in matches])
    return min(matches, key=lambda path: (path.count("/"), path))
