"""Installing a hook host: adding our hooks, removing them, and seeing that they work."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from typing import TYPE_CHECKING

from .. import _core
from ..base.paths import upward
from ..base.shells import COMMAND, find_program
from ..errors import SkillError
from ..hosts.hooks.answer import PROBE
from ..policy.trust import Trust
from . import commands
from .empties import remove_folder
from .hook_file import Handler, HookFile
from .place import Choices, Place, source_in
from .programs import git_bash, in_shell, output_of, version_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..hosts.hooks.host import HookHost

_COST_OF_OWN_CATALOG = (
    "{} now lists no skills by itself, and we list them within `budget`. You lose its built-in and extensions' skills, "
    "and its question before a load. Where our hooks do not run, or the project is not trusted, "
    "the project's skills are not listed at all."
)


class Hooks:
    """The `Installer` of a hook host."""

    def __init__(self, host: HookHost) -> None:
        self._host = host

    def files(self, place: Place) -> list[str]:
        return [self._host.settings_file(place.root, place.shared)]

    def _file(self, place: Place) -> HookFile:
        return HookFile(self._host, self.files(place)[0])

    def _handlers(self, place: Place, file: HookFile) -> list[Handler]:
        """Our handlers for this place. Where one file serves a person and a team, the command tells which it is for."""
        serves_both = place.root and self._host.shared_file == self._host.project_file
        return [each for each in file.ours() if not serves_both or commands.is_shared(each.command) == place.shared]

    def _command(self, place: Place, event: str, choices: Choices) -> str:
        if place.shared:
            return commands.shared(self._host, event, choices.source)
        flag = "--root" if place.root else "--within"
        return commands.personal(self._host, (flag, choices.root) if choices.root else None)

    def install(self, place: Place, choices: Choices) -> list[str]:
        file = self._file(place)
        for handler in file.ours():
            file.replace([*handler.keys, "command"], self._command(place, handler.event, choices))
        for event in file.missing_events():
            file.add(event, self._command(place, event, choices))
        if choices.own_catalog:
            file.turn_catalog_off()
        lines = [f"{'Wrote the hooks to' if file.save() else 'The hooks are already in'} {file.path}"]
        if choices.own_catalog:
            lines.append(_COST_OF_OWN_CATALOG.format(self._host.title))
        return [*lines, *self.switched_off(place.root), *self.steps_left(place, place.root)]

    def uninstall(self, place: Place) -> list[str]:
        file = self._file(place)
        for handler in reversed(self._handlers(place, file)):
            file.drop(handler)
        if not file.save():
            return []
        holder = os.path.dirname(file.path)
        for folder in list(upward(holder, place.root))[:-1] if place.root else [holder]:
            remove_folder(folder)
        return [f"Removed the hooks from {file.path}"]

    def is_installed(self, place: Place) -> bool:
        return bool(self._handlers(place, self._file(place)))

    def problem(self, place: Place) -> str | None:
        """`None` if every event has our hook, and its command answers."""
        file = self._file(place)
        handlers = self._handlers(place, file)
        main = place.root and not self._host.reads_linked_worktree and _core.main_worktree(place.root)
        if main and not self._file(Place(main)).ours():
            return f"{self._host.title} takes a linked worktree's hooks from the main one. Install them in {main} too."
        if missing := [event for event in file.missing_events() if event not in self._host.optional_events]:
            fault: str | None = f"{file.path} has no hook of ours for {', '.join(missing)}"
        elif place.root and Trust().lacking(place.root) and not all(self._is_usual(place, each) for each in handlers):
            fault = f"{file.path} names a command, which is not run because the project is not trusted"
        elif not find_program(COMMAND) and any(commands.is_shared(each.command) for each in handlers):
            return f"{file.path} runs nested-skills by its name, so add the folder that holds it to your PATH."
        else:
            silences = (self._why_silent(command, place.root) for command in sorted({h.command for h in handlers}))
            fault = next(filter(None, silences), None)
        return fault and f"{fault}. {place.again(self._host.name)}"

    def _is_usual(self, place: Place, handler: Handler) -> bool:
        """Whether `install` would write this command here, so that it is safe to run."""
        choices = [Choices(source_in(handler.command)), Choices(root=place.root)]
        return handler.command in [self._command(place, handler.event, each) for each in choices]

    def _why_silent(self, command: str, directory: str | None) -> str | None:
        has_sh = os.name != "nt" or (self._host.prefers_git_bash and git_bash())
        try:
            words = in_shell("sh" if has_sh else "powershell", command)
            out, errors = output_of(words, json.dumps({"hook_event_name": PROBE}), directory)
        except OSError as error:
            return f"The hook's command does not answer: {error}"
        if '{"systemMessage": "nested-skills ' in out:
            return None
        last_words = errors.strip().rpartition("\n")[2] or "it printed no reply"
        return f"The hook's command does not answer: {last_words}"

    def steps_left(self, place: Place, root: str | None) -> list[str]:
        file, steps = self._file(place), []
        if newer := [event for event in file.missing_events() if event in self._host.optional_events]:
            steps.append(f"This release also has a hook for {', '.join(newer)}. {place.again(self._host.name)}")
        return steps + self._host.steps_left(place.root, [handler.keys[1:] for handler in file.ours()])

    def switched_off(self, root: str | None) -> list[str]:
        main = _core.main_worktree(root) if root and self._host.reads_main_worktree(root) else None
        places = (Place(root), Place(root, shared=True), Place(main), Place(None))
        installed: list[str] = []
        reasons: list[str] = []
        # Several places may have one file.
        for path in dict.fromkeys(path for place in places for path in self.files(place)):
            with suppress(SkillError, OSError):
                file = HookFile(self._host, path)
                if handlers := file.ours():
                    installed += [handler.command for handler in handlers]
                    reasons += self._why_unread(file)
        if setting := self._host.why_hooks_are_off(self._host.settings([root] if root else []), installed):
            reasons.append(f"The hooks are turned off by {setting}. Turn them on there.")
        return reasons

    def _why_unread(self, file: HookFile) -> Iterator[str]:
        title = self._host.title
        if not self._host.reads_comments and not _is_plain_json(file.path):
            yield f"{title} ignores a file with comments or trailing commas: take them out of {file.path}"
        if not self._host.reads_byte_order_mark and file.has_byte_order_mark:
            yield f"{title} cannot read a file with a byte-order mark: save {file.path} without one."

    def version(self) -> str | None:
        return version_of(self._host.name)


def _is_plain_json(path: str) -> bool:
    try:
        json.loads(_core.read_text(path))
    except ValueError:
        return False
    return True
