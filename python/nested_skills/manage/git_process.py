"""Running git on a stranger's repository: no prompt, no hook, and a limit on time and disk."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from ..base.shells import find_program
from ..errors import SourceError

MAX_FETCHED_BYTES = 256 << 20

_SETTINGS = (f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false")
_ENVIRONMENT = {
    # Leaves out `ext::` and other helpers, which run a command that the URL names.
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
# Set when we run inside a git hook, where they would point git at the user's own repository.
_REPOSITORY_VARIABLES = {
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_NAMESPACE", "GIT_SHALLOW_FILE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"),
}


class Git:
    """Runs git in an empty folder. Its output goes there too, so that one limit covers it and the download."""

    def __init__(self, folder: Path, url: str, timeout: float) -> None:
        if not (program := find_program("git")):
            raise SourceError("git is needed to add from a repository; install it")
        self._program, self._folder, self._url, self._timeout = program, folder, url, timeout
        self._deadline = time.monotonic() + timeout

    def __call__(self, *arguments: str, stdin: str = "") -> bytes:
        given, output, errors = (self._folder / name for name in ("stdin", "stdout", "stderr"))
        given.write_bytes(stdin.encode())
        environment = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
        with given.open("rb") as source, output.open("wb") as out, errors.open("wb") as err:
            process = subprocess.Popen(
                [self._program, *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments],
                cwd=self._folder,
                env=environment | _ENVIRONMENT,
                stdin=source,
                stdout=out,
                stderr=err,
                # With no terminal, ssh cannot ask either.
                start_new_session=True,
            )
            try:
                self._watch(process)
            finally:
                _stop(process)
        if process.returncode:
            said = errors.read_bytes()[-1000:].decode(errors="replace").strip()
            raise SourceError(f"git cannot read {self._url}: {said}")
        return output.read_bytes()

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
            if self._disk_use() > MAX_FETCHED_BYTES:
                limit = f"{MAX_FETCHED_BYTES >> 20} MiB"
                raise SourceError(f"{self._url} is over the limit of {limit}; clone it, and add the skill's folder")
            if time.monotonic() > self._deadline:
                raise SourceError(
                    f"{self._url} did not arrive in {self._timeout:g} seconds; try again, or raise --timeout"
                )

    def _disk_use(self) -> int:
        total = 0
        for folder, _, names in os.walk(self._folder):
            for name in names:
                with suppress(FileNotFoundError):
                    total += os.lstat(os.path.join(folder, name)).st_size
        return total


def _stop(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        if sys.platform == "win32":
            # The download is the work of git's children, which would go on, and keep the folder from being deleted.
            taskkill = os.path.expandvars(r"%SystemRoot%\System32\taskkill.exe")
            subprocess.run([taskkill, "/f", "/t", "/pid", str(process.pid)], capture_output=True)
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
