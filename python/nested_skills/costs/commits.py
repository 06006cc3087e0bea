"""The files that recent commits changed."""

import os
import subprocess

from .. import _core
from ..errors import SkillError

# No path relative to a repository is "/", so it can mark the start of each commit.
_LOG = "log --no-merges --no-renames --no-show-signature --root --relative --name-only -z --format=tformat:/"


def changed_files(root: str, commits: int) -> list[list[str]]:
    """For each of the last commits that changed something below `root`, those files. Merges are left out."""
    if _core.worktree_around(root) is None:
        raise SkillError(f"{root} is not in a git repository, so there are no commits to replay")
    command = ["git", "-C", root, *_LOG.split(), f"--max-count={min(commits, 2**31 - 1)}", "--", "."]
    log = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)
    if log.returncode:
        raise SkillError(f"there are no commits to replay; git says: {os.fsdecode(log.stderr).strip()}")
    changes: list[list[str]] = []
    for item in os.fsdecode(log.stdout).split("\0"):
        if item == "/":
            changes.append([])
        elif item:
            changes[-1].append(item if changes[-1] else item.removeprefix("\n"))
    if not changes:
        raise SkillError(f"there are no commits to replay: none has changed a file in {root}")
    return changes
