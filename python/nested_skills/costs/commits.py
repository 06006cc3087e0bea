"""The files that recent commits changed."""

import os
import subprocess
from pathlib import Path

from .. import _core
from ..base.shells import find_program
from ..errors import SkillError

# No path relative to a repository starts with "/", so that can mark the start of each commit.
_LOG = "log --no-merges --no-renames --no-show-signature --root --relative --name-only -z --format=tformat:/%H"


def changed_files(root: str, commits: int) -> list[list[str]]:
    """For each of the last commits that changed something below `root`, those files. Merges are left out."""
    if _core.worktree_around(root) is None:
        raise SkillError(f"{root} is not in a git repository, so there are no commits to replay")
    cut_off = _commits_without_their_parents(root)
    changes: dict[str, list[str]] = {}
    files: list[str] = []
    log = _git(root, *_LOG.split(), f"--max-count={min(commits + len(cut_off), 2**31 - 1)}", "--", ".")
    for item in log.split("\0"):
        if item.startswith("/"):
            files = changes[item[1:]] = []
        elif item:
            files.append(item if files else item.removeprefix("\n"))
    if known := [files for commit, files in changes.items() if commit not in cut_off]:
        return known[:commits]
    if cut_off:
        raise SkillError(f"there are no commits to replay in this shallow clone. Run: git fetch --deepen {commits}")
    raise SkillError(f"there are no commits to replay: none has changed a file in {root}")


def _commits_without_their_parents(root: str) -> set[str]:
    """The oldest ones of a shallow clone. Git shows them as adding every file."""
    file = Path(root, _git(root, "rev-parse", "--git-path", "shallow").removesuffix("\n"))
    return set(file.read_text().split()) if file.is_file() else set()


def _git(root: str, *arguments: str) -> str:
    if not (git := find_program("git")):
        raise SkillError("git is needed to replay commits; install it")
    run = subprocess.run([git, "-C", root, *arguments], capture_output=True, stdin=subprocess.DEVNULL, check=False)
    if run.returncode:
        raise SkillError(f"there are no commits to replay; git says: {os.fsdecode(run.stderr).strip()}")
    return os.fsdecode(run.stdout)
