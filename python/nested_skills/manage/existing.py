"""Choosing one of a project's skills by name, and opening or removing it."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable

from .. import _core
from ..base.paths import is_link, is_within, real_path, walk
from ..base.wording import did_you_mean, first_few
from ..discovery.view import View, index_of
from ..errors import AmbiguousSkillError, SkillError, SkillNotFoundError
from ..settings import hints
from .broken import BrokenSkill, broken_skill
from .destination import check_not_behind_link, real_entry
from .staging import discard


def choose_skill(skill: _core.Skill | str, root: _core.Index | hints.StrPath = ".") -> _core.Skill:
    """The one skill that an id, `.:name` or a bare name means. Unlike a session, it never prefers a namesake."""
    if isinstance(skill, _core.Skill):
        return skill
    return _loaded(skill, View(index_of(root), live=True))


def choose_even_broken(
    skill: _core.Skill | BrokenSkill | str, root: _core.Index | hints.StrPath
) -> _core.Skill | BrokenSkill:
    """As `choose_skill`, but if no skill has the name, a folder of that name which does not load will do."""
    if not isinstance(skill, str):
        return skill
    view = View(index_of(root), live=True)
    try:
        return _loaded(skill, view)
    except SkillNotFoundError:
        if broken := broken_skill(skill, view.index):
            return broken
        raise


def _loaded(name: str, view: View) -> _core.Skill:
    if ":" in name and (exact := view.by_id(name)):
        return exact
    view.read_all()
    skills = view.index.skills
    namesakes = [skill for skill in skills if skill.name == name]
    if len(namesakes) > 1:
        raise AmbiguousSkillError(name, [skill.qualified_name for skill in namesakes])
    if namesakes:
        return namesakes[0]
    for fault in view.index.diagnostics:
        if name in (fault.path.name, fault.path.parent.name):
            raise SkillNotFoundError(f"no skill is named {name!r}, but see {fault}")
    hint = did_you_mean(name, dict.fromkeys(s.qualified_name if ":" in name else s.name for s in skills))
    raise SkillNotFoundError(f"no skill is named {name[:200]!r}.{hint or ' `nested-skills list` shows them all.'}")


def open_skill(
    skill: _core.Skill | BrokenSkill | str, *, root: _core.Index | hints.StrPath = ".", editor: str | None = None
) -> None:
    """Run `editor`, else `$VISUAL` or `$EDITOR`, on a skill's `SKILL.md`, and wait for it."""
    import subprocess

    file = choose_even_broken(skill, root).location
    for path in (os.path.dirname(file), file):
        if is_link(path) and not os.path.exists(path):
            raise SkillError(f"{path} is a link to {os.readlink(path)}, which leads nowhere; mend it, or use `remove`")
    editor = (editor or os.environ.get("VISUAL") or os.environ.get("EDITOR") or "").strip() or _usual_editor()
    if not editor:
        raise SkillError(f"no editor is set; set VISUAL or EDITOR, or open {file} yourself")
    # As for git, the setting is a piece of shell, such as `code --wait`.
    # The path comes from a variable, so the shell expands nothing in it.
    path = '"%NESTED_SKILLS_FILE%"' if os.name == "nt" else '"$NESTED_SKILLS_FILE"'
    if status := subprocess.call(f"{editor} {path}", shell=True, env=os.environ | {"NESTED_SKILLS_FILE": file}):
        raise SkillError(f"the editor ({editor}) ended with status {status}; check VISUAL and EDITOR")


def _usual_editor() -> str | None:
    if os.name == "nt":
        return "notepad"
    # With no terminal, these would wait for ever.
    return next(filter(shutil.which, ("editor", "nano", "vi")), None) if os.isatty(0) else None


def remove_skill(
    skill: _core.Skill | BrokenSkill | str,
    *,
    root: _core.Index | hints.StrPath = ".",
    confirm: Callable[[_core.Skill | BrokenSkill], bool] | None = None,
    force: bool = False,
) -> _core.Skill | BrokenSkill | None:
    """Delete a skill's folder; of a linked skill, only the link. `None` if `confirm` does not return `True`.

    A folder that also holds other skills or a git repository is deleted only with `force`.
    """
    index = index_of(root)
    skill = choose_even_broken(skill, index)
    if not skill.container:
        raise SkillError(f"{skill.name} is in no container, so it cannot be removed")
    folder = os.path.dirname(skill.location)
    check_not_behind_link(folder, skill.scope, index)
    if not force and (others := others_in(folder)):
        raise SkillError(f"{folder} also holds {first_few(others, 20)}; pass --force to delete that too")
    if confirm and confirm(skill) is not True:
        return None
    discard(folder)
    return skill


def others_in(folder: str) -> list[str]:
    """The other skills and the git repositories that would go with a skill's folder, in words."""
    others = []
    for parent, folders, files in walk(folder):
        place = os.path.relpath(parent, folder)
        if ".git" in folders + files:
            others.append(f"the git history in {os.path.normpath(os.path.join(place, '.git'))}")
        if parent != folder and any(name.lower() == "skill.md" for name in files):
            others.append(f"the skill {place}")
        folders[:] = sorted(set(folders) - {".git", "node_modules"})
    return others


def successor(removed: _core.Skill | BrokenSkill, index: _core.Index) -> _core.Skill | None:
    """The skill that has the name where `removed` had it, by an index that was read since."""
    skills = index.skills_in(None) if removed.scope is None else index.skills_for(removed.scope)
    return next((skill for skill in skills if skill.name == removed.name), None)


def links_to(folder: str, index: _core.Index) -> list[str]:
    """The links that lead nowhere now that `folder` is gone."""
    links = (str(fault.path) for fault in index.diagnostics if fault.code == "dangling-link")
    return [link for link in links if is_within(real_path(link), real_entry(folder))]
