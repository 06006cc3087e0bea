"""What the MCP server answers, apart from the protocol.

A server sees no conversation begin, end or get summarised. So it remembers only what each name was shown to mean,
and reads trust and configuration again for every request.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

from ..._core import Skill
from ...driver.driver import Driver
from ...driver.project import Project
from ...text.escaping import attribute
from ...toolcalls.touches import from_file_url

_NO_CATALOG = "No skill applies to the whole project."


class ServedProject:
    def __init__(self, directory: str, root: str, warn: Callable[[str], None]) -> None:
        self._directory = directory
        self._root = root
        self._warn = warn
        self._lock = Lock()
        self._state: dict[str, Any] | None = None
        self._clients_catalog = ""
        self._notices: dict[str, bool] = {}
        """What the user has been warned of, and whether a tool's result has said it too."""

    @contextmanager
    def driver(self, most_bytes: int | None = None) -> Iterator[Driver]:
        """A driver at the start of a conversation."""
        with self._lock:
            project = Project(self._directory, self._root, host="mcp").checked()
            if most_bytes is not None:
                project.settings = project.settings.replace(budget=min(project.settings.budget, most_bytes))
            driver = project.driver(self._state)
            driver.session.compacted(keep_touched=False)
            yield driver
            self._state = driver.session.state()
            if (notice := project.notice()) and notice not in self._notices:
                self._notices[notice] = False
                self._warn(notice)

    def catalog_within(self, most_bytes: int) -> str:
        with self.driver(most_bytes) as driver:
            return driver.session.catalog()

    def catalog_and_scope_table(self) -> tuple[str, str]:
        with self.driver() as driver:
            self._clients_catalog = driver.session.catalog()
            return self._clients_catalog, driver.session.scope_table()

    def announce(self, paths: list[str], page: int) -> str:
        """The answer of `skills_for_paths`. It is the whole answer, however often it is asked for."""
        paths = [from_file_url(path) if path.startswith("file:/") else path for path in paths]
        with self.driver() as driver:
            call = driver.read_call("read", {"paths": [*map(self._without_root_name, paths)]})
            catalog = driver.session.catalog()
            # The model has asked for these, so they are never a survey.
            news = driver.session.touch(*call.paths)
            rest, has_more = "", False
            if call.paths or not paths:
                rest, has_more = driver.session.page_of_rest(call.paths, page - 1)
            outside = [path for path in call.paths if driver.session.index.locate(path) is None]
        first = (news.text if news else "") if paths else catalog
        nothing = "No more skills cover these paths." if paths or page > 1 else _NO_CATALOG
        parts = [(rest if page > 1 else first) or nothing]
        if has_more:
            parts.append(f"For more descriptions, call this tool again with the same paths and page={page + 1}.")
        if outside:
            parts.append(f"{attribute(outside[0])} is outside the root of this server, {attribute(self._root)}.")
        # A client keeps what it was told at the start for as long as it likes.
        if paths and catalog != self._clients_catalog and page == 1:
            parts.append(catalog or _NO_CATALOG)
        for notice in [notice for notice, is_told in self._notices.items() if not is_told]:
            self._notices[notice] = True
            parts.append(f"Pass this on to the user, and leave it to them: {notice}")
        return "\n\n".join(parts)

    def _without_root_name(self, path: str) -> str:
        """The path without the root's name in front, as Zed's tools write `repo/src/x.ts` for `src/x.ts`."""
        first = path.replace(os.sep, "/").partition("/")[0]
        is_root = first == os.path.basename(self._root) and not os.path.exists(os.path.join(self._directory, first))
        return os.path.join(os.path.dirname(self._root), path) if is_root else path

    def prompts(self) -> dict[str, Skill]:
        """What the user can invoke. A name that several scopes have is no nested skill's, whatever was touched."""
        with self.driver() as driver:
            skills = driver.session.completions().values()
        namesakes = Counter(skill.name for skill in skills)
        is_shared = {skill: namesakes[skill.name] > 1 and (skill.is_nested or skill.scope is None) for skill in skills}
        return {skill.qualified_name if is_shared[skill] else skill.name: skill for skill in skills}
