"""One skill from a zip file, which is also what a `.skill` file is."""

from __future__ import annotations

import io
import os
import stat
import zlib
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile, ZipInfo

from ..errors import InvalidSkillError
from .bundle import Bundle, BundledFile, check_size, choose_folder, is_safe_path, read_folder, write_files


def read_zip(data: bytes, name: str, skill: str | None) -> Bundle:
    """The skill in a zip file. `name` stands in for the folder's, if the `SKILL.md` is at the top."""
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            # The Finder adds a folder of its own, with a shadow of each file.
            entries = [e for e in archive.infolist() if not e.is_dir() and not e.filename.startswith("__MACOSX/")]
            check_size(len(entries), sum(entry.file_size for entry in entries))
            files = [_read(archive, entry) for entry in entries]
    except InvalidSkillError:
        raise
    except (BadZipFile, EOFError, OSError, RuntimeError, ValueError, zlib.error) as error:
        raise InvalidSkillError(f"the zip file cannot be read ({error}); unpack it, and add the folder") from None
    with TemporaryDirectory(prefix="nested-skills-") as temporary:
        top = os.path.join(temporary, name if is_safe_path(name) else "_")
        try:
            write_files(top, files)
        except (FileExistsError, NotADirectoryError):
            raise InvalidSkillError("the zip file holds one path twice; unpack it, and add the folder") from None
        return read_folder(os.path.join(top, choose_folder(top, skill)))._replace(origin="")


def _read(archive: ZipFile, entry: ZipInfo) -> BundledFile:
    # Some Windows programs write their own separator.
    path, mode = entry.filename.replace("\\", "/").removeprefix("./"), entry.external_attr >> 16
    if stat.S_ISLNK(mode) or not is_safe_path(path):
        raise InvalidSkillError(f"{path} is a link, or could leave the skill's folder, so the zip file is refused")
    with archive.open(entry) as file:
        return BundledFile(path, file.read(entry.file_size), bool(mode & stat.S_IXUSR))
