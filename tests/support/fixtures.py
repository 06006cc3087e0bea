"""Trees in a few lines, and the command as a user runs it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = str(Path(sys.executable).with_name("nested-skills"))


class Link(str):
    """A symbolic link to this target."""


def skill(folder, description="Does a thing.", *, extra="", body="Body.\n"):
    """The files of a valid skill. `extra` is more lines of frontmatter."""
    name = folder.rsplit("/", 1)[-1]
    return {f"{folder}/SKILL.md": f"---\nname: {name}\ndescription: {description}\n{extra}---\n{body}"}


def repository(folder="."):
    """The least that git takes for a repository."""
    return {f"{folder}/.git/HEAD": "ref: refs/heads/main\n", f"{folder}/.git/objects/": "", f"{folder}/.git/refs/": ""}


def build(root, *groups):
    """Writes dictionaries of path to text, bytes or `Link`. A path that ends in `/` is an empty directory."""
    links = {}
    for files in groups:
        for name, content in files.items():
            path = root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if name.endswith("/"):
                path.mkdir(exist_ok=True)
            elif isinstance(content, Link):
                links[path] = content
                link(path, content)
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
    # A link on Windows is either to a file or to a folder, and its target may have been made after it.
    for path, target in links.items() if os.name == "nt" else ():
        path.unlink()
        link(path, target)
    return root


def link(path, target):
    path.symlink_to(native(target), target_is_directory=not (path.parent / target).is_file())


def git(root, *arguments, **options):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    options = {"check": True, "capture_output": True, "encoding": "utf-8"} | options
    if os.name == "nt" and arguments[:2] == ("worktree", "add") and git(root, "rev-parse", "--show-toplevel")[0] == "/":
        pytest.skip("Wine runs Linux's git, which records a worktree by its Linux path")
    return subprocess.run(["git", *identity, "-C", root, *arguments], **options).stdout


def run(*arguments, cwd=None, input="", env=None, **options):
    """Runs `nested-skills`. No call may ever end in a traceback or a panic."""
    result = subprocess.run(
        [COMMAND, *map(str, arguments)],
        cwd=cwd,
        input=input,
        env=os.environ | (env or {}),
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        **options,
    )
    assert "Traceback" not in result.stderr, result.stderr
    return result


def native(text):
    """Text whose slashes separate the names of paths, as this system writes it."""
    return text.replace("/", os.sep)


def printing(path):
    """The command that prints a file in the system's own shell."""
    return f"type {native(path)}" if os.name == "nt" else f"cat {path}"


def only_on_unix(needs):
    return pytest.mark.skipif(os.name == "nt", reason=f"Windows has no {needs}")


def names_in(text):
    """The names in a catalog or an announcement, with a description or without."""
    return re.findall(r"(?m)^- (\S+?)(?:: .*| \(in .*)?$", text)


def ids(skills):
    return [skill.id for skill in skills]


def run_on_terminal(*arguments, cwd, columns=200, lines=50):
    """What `nested-skills` writes when stdout and stderr are a terminal."""
    import contextlib

    pty = pytest.importorskip("pty")
    screen, terminal = pty.openpty()
    env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    env |= {"TERM": "xterm-256color", "COLUMNS": str(columns), "LINES": str(lines)}
    output = b""
    with subprocess.Popen([COMMAND, *map(str, arguments)], cwd=cwd, env=env, stdout=terminal, stderr=terminal):
        os.close(terminal)
        # Linux ends a terminal's output with an error.
        with contextlib.suppress(OSError):
            while chunk := os.read(screen, 65536):
                output += chunk
    os.close(screen)
    return output.decode()
