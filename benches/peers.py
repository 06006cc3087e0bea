"""Other ways to find skills, each written as well as its tools allow. None follows links."""

import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

import rignore
import yaml
from pathspec import GitIgnoreSpec

from trees import CACHE

Found = list[tuple[str, str, str]]  # scope, name, description

CONTAINERS = (
    ".opencode/skills .opencode/skill .agents/skills .agents/skill .claude/skills .github/skills .codex/skills "
    ".gemini/skills .cursor/skills"
).split()
DEFAULT_IGNORES = frozenset(
    ".git .hg .jj .svn node_modules bower_components vendor dist build out target obj .next .nuxt .svelte-kit .turbo "
    ".parcel-cache .cache coverage .venv venv __pycache__ .mypy_cache .pytest_cache .ruff_cache .tox .gradle "
    ".terraform .idea .vscode-test".split()
)
# For walkers that read no .gitignore: the list that an owner of the generated trees would keep by hand.
SKIP_LIST = DEFAULT_IGNORES | {".pnpm-store", "bazel-cache", "__generated__"}

_GLOBS = ["SKILL.md", *(f"!{name}/" for name in sorted(DEFAULT_IGNORES))]
_CONTAINER = re.compile(f"(?:^|/)({'|'.join(map(re.escape, CONTAINERS))})/")
_FRONTMATTER = re.compile(rb"(?:\xef\xbb\xbf)?\s*---[ \t]*\r?\n(.*?\n)---", re.DOTALL)
_libyaml = partial(yaml.load, Loader=yaml.CBaseLoader)  # PyYAML's fastest loader: it resolves no types


@cache
def ripgrep_program() -> str:
    """Return the project's own copy of ripgrep, else the one on PATH."""
    program = shutil.which("rg", path=Path(__file__).parents[1] / ".tools" / "bin") or shutil.which("rg")
    if program is None:
        raise FileNotFoundError("ripgrep is missing: run `cargo install ripgrep@15.1.0 --locked --root .tools`")
    return program


def ripgrep_listing(root: Path) -> list[str]:
    """List every SKILL.md that is not ignored, relative to the root and in no order."""
    command = [ripgrep_program(), "--files", "--hidden", "--null", "--no-config", "--no-ignore-dot", "--no-require-git"]
    command += ["--path-separator=/", *(f"--glob={glob}" for glob in _GLOBS)]
    done = subprocess.run(command, cwd=root, stdout=subprocess.PIPE, check=False)  # 1 only means that there are none
    return paths_in(done.stdout)


def git_listing(root: Path, *options: str) -> list[str]:
    """List the same from git's index, which knows no untracked file unless the options have git walk as well."""
    command = ["git", "ls-files", "-z", "--cached", *options, "*/SKILL.md"]
    done = subprocess.run(command, cwd=root, env=_with_git_index(root), stdout=subprocess.PIPE, check=True)
    return paths_in(done.stdout)


@cache
def _with_git_index(root: Path) -> dict[str, str]:
    """Return an environment in which git tracks every file of the tree that it does not ignore.

    The index lies outside the tree, which stays as it is. `ls-files` reads no content, so every entry has the same.
    """
    index = CACHE.resolve() / f"{hashlib.sha256(bytes(root)).hexdigest()[:8]}.git-index"
    environment = os.environ | {"GIT_INDEX_FILE": str(index)}
    if not root.is_relative_to(index.parent):  # only a generated tree never changes
        index.unlink(missing_ok=True)
    if not index.exists():
        index.parent.mkdir(parents=True, exist_ok=True)
        git = partial(subprocess.run, cwd=root, env=environment, stdout=subprocess.PIPE, check=True)
        files = git(["git", "ls-files", "-z", "--others", "--exclude-standard"]).stdout.split(b"\0")[:-1]
        blob = git(["git", "hash-object", "--stdin"], input=b"").stdout.strip()
        entries = b"".join(b"100644 %s\t%s\0" % (blob, file) for file in files)
        git(["git", "update-index", "-z", "--index-info"], input=entries)
    return environment


@cache
def stamped_paths(root: Path) -> list[str]:
    """List what any stored index has to check: each directory, ignore file and SKILL.md, depth first."""
    paths, pending = [], [""]
    while pending:
        directory = pending.pop()
        folders, files = _list(root, directory)
        paths.append(directory.removesuffix("/") or ".")
        paths += [directory + name for name in files if name in (".gitignore", "SKILL.md")]
        if "SKILL.md" not in files or not _CONTAINER.search(directory):
            pending += [f"{directory}{name}/" for name in folders if name not in SKIP_LIST]
    return paths


def paths_in(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def rglob_listing(root: Path) -> list[str]:
    """List the same with pathlib, which cannot prune and so must filter afterwards."""
    depth = len(root.parts)
    paths = (path.parts[depth:] for path in root.rglob("SKILL.md"))
    return ["/".join(parts) for parts in paths if SKIP_LIST.isdisjoint(parts)]


def with_libyaml(root: Path, paths: Iterable[str]) -> Found:
    return _read(root, paths, _libyaml)


def with_ripgrep(root: Path) -> Found:
    return with_libyaml(root, ripgrep_listing(root))


def with_git(root: Path) -> Found:
    return with_libyaml(root, git_listing(root))


def with_git_and_untracked(root: Path) -> Found:
    return with_libyaml(root, git_listing(root, "--others", "--exclude-standard"))


def with_rignore(root: Path) -> Found:
    # The overrides drop other files in Rust, before each would become a Path.
    walk = rignore.walk(root, ignore_hidden=False, read_ignore_files=False, require_git=False, overrides=_GLOBS)
    depth = len(root.parts)
    return _read(root, ["/".join(path.parts[depth:]) for path in walk if path.name == "SKILL.md"], _libyaml)


def with_skip_list(root: Path) -> Found:
    paths, pending = [], [""]
    while pending:
        directory = pending.pop()
        folders, files = _list(root, directory)
        if "SKILL.md" in files and _CONTAINER.search(directory):
            paths.append(directory + "SKILL.md")
        else:
            pending += [f"{directory}{name}/" for name in folders if name not in SKIP_LIST]
    return _read(root, paths, _libyaml)


def with_pure_python(root: Path) -> Found:
    """Obey nested .gitignore files with no compiled help, testing directories only."""
    paths = []
    pending: list[tuple[str, tuple[tuple[int, GitIgnoreSpec], ...]]] = [("", ())]
    while pending:
        directory, rules = pending.pop()
        folders, files = _list(root, directory)
        if "SKILL.md" in files and _CONTAINER.search(directory):
            paths.append(directory + "SKILL.md")
            continue
        if ".gitignore" in files:
            lines = (root / directory / ".gitignore").read_text("utf-8", "replace").splitlines()
            rules = ((len(directory), GitIgnoreSpec.from_lines(lines, backend="simple")), *rules)
        children = (f"{directory}{name}/" for name in folders if name not in DEFAULT_IGNORES)
        pending += [(child, rules) for child in children if not _ignored(child, rules)]
    return _read(root, paths, yaml.safe_load)


def outermost(paths: Iterable[str]) -> list[str]:
    """Return the sorted folders of these SKILL.md paths, each ending in a slash, without those inside another."""
    folders: list[str] = []
    for folder in sorted(path.removesuffix("SKILL.md") for path in paths):
        if not folders or not folder.startswith(folders[-1]):
            folders.append(folder)
    return folders


def _list(root: Path, directory: str) -> tuple[list[str], list[str]]:
    folders, files = [], []
    try:
        with os.scandir(f"{root}/{directory}") as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.name)
                else:
                    files.append(entry.name)
    except OSError:
        pass
    return folders, files


def _ignored(directory: str, rules: Iterable[tuple[int, GitIgnoreSpec]]) -> bool:
    """Ask each .gitignore, deepest first; each comes with the length of its own directory's path."""
    for start, spec in rules:
        if (verdict := spec.check_file(directory[start:]).include) is not None:
            return verdict
    return False


def _read(root: Path, paths: Iterable[str], parse: Callable[[bytes], Any]) -> Found:
    """Turn SKILL.md paths into skills. Within a scope, the higher container keeps a repeated name."""
    matches = [match for path in paths if (match := _CONTAINER.search(path))]
    folders = set(outermost(match.string for match in matches))
    skills: dict[tuple[str, str], str] = {}
    for match in sorted(matches, key=lambda match: (CONTAINERS.index(match[1]), match.string)):
        path = match.string
        if path.removesuffix("SKILL.md") not in folders:
            continue
        try:
            fields = parse(_frontmatter(f"{root}/{path}"))
        except (OSError, yaml.YAMLError):
            continue
        if isinstance(fields, dict) and fields.get("description"):
            name = str(fields.get("name") or path.split("/")[-2])
            skills.setdefault((path[: match.start()] or ".", name), str(fields["description"]).strip())
    return sorted((scope, name, description) for (scope, name), description in skills.items())


def _frontmatter(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        head = file.read(4096)
        match = _FRONTMATTER.match(head) or _FRONTMATTER.match(head + file.read())
    return match[1] if match else b""
