"""Listing the files of a backend that may matter to discovery, in the quickest way that the backend has."""

import posixpath
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from deepagents.backends import CompositeBackend, StateBackend, StoreBackend
from deepagents.backends.protocol import BackendProtocol, SandboxBackendProtocol

from ...errors import SourceError
from .backends import is_within, route_to, routes_of

READ_BY_DISCOVERY = ("SKILL.md", "skill.md", "Skill.md", "SKILL.MD", "openai.yaml", ".gitignore")
_NEVER_ENTERED = ("node_modules", ".git", ".venv")
_ITEMS_IN_A_PAGE = 5000
_END = "listed by nested-skills"


def files_below(
    backend: BackendProtocol, top: str, containers: Sequence[str], folders: Sequence[str], state: Mapping[str, Any]
) -> list[str]:
    """At least each `.gitignore` below `top`, and the files in `containers` at any depth and in `folders`.

    `folders` are patterns from `top`, and `state` is the graph's. Nothing, if `top` is not there.
    """
    if isinstance(backend, CompositeBackend):
        return list(_by_route(backend, top, containers, folders, state))
    if (paths := _all_paths(backend, state)) is not None:
        start = posixpath.join(top, "")
        return [path for path in paths if path.startswith(start)]
    if isinstance(backend, StateBackend | StoreBackend):
        # These go through all their files for any search.
        return _glob(backend, "{*,.gitignore}", top)[0]
    if (
        isinstance(backend, SandboxBackendProtocol)
        and (found := _by_find(backend, top, containers, folders)) is not None
    ):
        return found
    paths = list(_by_name(backend, top))
    bundled = (posixpath.normpath(f"{each}/**") for each in (*(f"**/{each}" for each in containers), *folders))
    return paths + [path for pattern in _as_one(list(bundled)) if paths for path in _glob(backend, pattern, top)[0]]


def _all_paths(backend: BackendProtocol, state: Mapping[str, Any]) -> list[str] | None:
    """Those of a backend that keeps its files under their paths, with no search. A subclass may keep them otherwise."""
    if type(backend) is StateBackend and "files" in state:
        return list(state["files"])
    # The backend's own search asks its store for 100 files at a time. It has no public way to the store.
    if type(backend) is StoreBackend and hasattr(backend, "_get_store") and hasattr(backend, "_get_namespace"):
        store, namespace = backend._get_store(), backend._get_namespace()
        paths: list[str] = []
        while page := store.search(namespace, limit=_ITEMS_IN_A_PAGE, offset=len(paths)):
            paths += (item.key for item in page)
        return paths
    return None


def _by_route(
    backend: CompositeBackend, top: str, containers: Sequence[str], folders: Sequence[str], state: Mapping[str, Any]
) -> Iterator[str]:
    """Lists each backend in its own way. A composite's search would match a pattern from the top of each route."""
    routes = routes_of(backend)
    for route, routed in routes.items():
        if route == route_to(top, routes):
            paths = files_below(routed, top.removeprefix(route) or "/", containers, folders, state)
        elif route and is_within(route, top):
            # The whole route may be a folder of skills.
            paths = files_below(routed, "/", containers, ["."], state)
        else:
            continue
        yield from (route + path for path in paths if route_to(route + path, routes) == route)


def _as_one(patterns: list[str]) -> list[str]:
    return [f"{{{','.join(patterns)}}}"] if len(patterns) > 1 else patterns


def _by_find(
    sandbox: SandboxBackendProtocol, top: str, containers: Sequence[str], folders: Sequence[str]
) -> list[str] | None:
    """Unlike the sandbox's own search, this skips dependencies and follows the links in a container.

    `None` if there is no `find`, or the sandbox cut its output short.
    """
    skip = f"\\( {' -o '.join(f'-name {name}' for name in _NEVER_ENTERED)} \\) -prune -o"
    patterns = [*(f"*/{posixpath.normpath(each)}" for each in containers), *(f"./{each}" for each in folders)]
    is_holder = " -o ".join(f"-path {shlex.quote(each.removesuffix('/.').replace('[', '[[]'))}" for each in patterns)
    list_files = shlex.quote(f'find -L "$@" {skip} -type f -print')
    find = f"find . {skip} \\( {is_holder} \\) -prune -exec sh -c {list_files} sh {{}} + -o -name .gitignore -print"
    result = sandbox.execute(
        f"command -v find >/dev/null && ( cd {shlex.quote(top)} && {find}; echo {_END} ) 2>/dev/null"
    )
    lines = result.output.splitlines()
    if result.truncated or _END not in lines:
        return None
    return [posixpath.join(top, line[2:]) for line in lines if line.startswith("./")]


def _by_name(backend: BackendProtocol, directory: str) -> Iterator[str]:
    """A backend may cut a long search short, so that is made again for each subdirectory."""
    # A pattern with no slash is the only kind that reaches into hidden directories at any depth.
    paths, is_whole = _glob(backend, f"{{{','.join(READ_BY_DISCOVERY)}}}", directory)
    if is_whole:
        yield from paths
        return
    for entry in backend.ls(directory).entries or ():
        name = posixpath.basename(entry["path"].rstrip("/"))
        if entry.get("is_dir") and name not in _NEVER_ENTERED:
            yield from _by_name(backend, posixpath.join(directory, name))
        elif name in READ_BY_DISCOVERY:
            yield posixpath.join(directory, name)


def _glob(backend: BackendProtocol, pattern: str, directory: str) -> tuple[list[str], bool]:
    """The matches, and whether those are all."""
    result = backend.glob(pattern, directory)
    if result.error and "not_found" not in result.error:
        raise SourceError(f"the backend could not search {directory} for skills: {result.error}")
    is_cut = result.truncated and result.truncation_reason != "unreadable"
    return [match["path"] for match in result.matches or ()], not is_cut
