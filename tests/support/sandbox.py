"""A sandbox backend for deepagents that runs its commands in a local folder."""

import os
import subprocess
from pathlib import Path

import pytest
from deepagents.backends.protocol import ExecuteResponse, FileDownloadResponse
from deepagents.backends.sandbox import BaseSandbox


class Sandbox(BaseSandbox):
    """deepagents' real sandbox code, on a folder that the agent knows as /nested-skills-sandbox."""

    id = "test"
    TOP = "/nested-skills-sandbox"
    upload_files = None

    def __init__(self, folder, most_bytes=10**9):
        if os.name == "nt":
            pytest.skip("Windows has no POSIX paths and shell to stand in for a sandbox's")
        self.folder, self.most_bytes = folder, most_bytes

    def execute(self, command, *, timeout=None):
        done = subprocess.run(
            self._here(command), shell=True, cwd=self.folder / "project", capture_output=True, text=True
        )
        output = done.stdout if "fnmatch" in command else done.stdout.replace(str(self.folder), self.TOP)
        is_cut = len(output) > self.most_bytes and ("fnmatch" in command or "find ." in command)
        return ExecuteResponse(output[: self.most_bytes] if is_cut else output, done.returncode, is_cut)

    def _here(self, path):
        return path.replace(self.TOP, str(self.folder))

    def _there(self, entries):
        for entry in entries or ():
            entry["path"] = entry["path"].replace(str(self.folder), self.TOP)

    def glob(self, pattern, path=None):
        result = super().glob(pattern, self._here(path))
        self._there(result.matches)
        return result

    def ls(self, path):
        result = super().ls(self._here(path))
        self._there(result.entries)
        return result

    def download_files(self, paths):
        return [FileDownloadResponse(path, Path(self._here(path)).read_bytes()) for path in paths]
