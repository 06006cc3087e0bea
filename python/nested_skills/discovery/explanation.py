"""What covers a path, and why a skill is or is not found."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from .. import _core
from .._core import Index, Skill
from ..base.paths import real_path
from ..settings import hints
from ..settings.options import index_settings
from .validation import skill_files_at


class Explanation(NamedTuple):
    """Whether the skill at a path is found, and why."""

    skills: list[Skill]
    """The skills that this folder gives: none, or several if it is linked into several scopes."""
    reasons: list[str]


def shadowed(index: Index, path: hints.StrPath) -> list[tuple[Skill, Skill]]:
    """Each skill that would cover `path` (relative to the root) but for a deeper namesake, with that namesake."""
    winners = {skill.name: skill for skill in index.skills_for(path)}
    candidates = index.skills_for(path, shadowed=True)
    return [(skill, winners[skill.name]) for skill in candidates if winners[skill.name] != skill]


def explain(index: Index, path: hints.StrPath) -> Explanation | None:
    """Why the skill whose folder or file is at `path` is or is not in `index`. `None` if it is not like a skill."""
    absolute = os.path.join(index.location, path)
    relative = index.locate(absolute)
    if relative is not None:
        absolute = os.path.normpath(os.path.join(index.location, relative))
    if not index.on_disk:
        return _from_index_alone(index, Path(absolute))
    around = index._container_around(relative) if relative is not None else None
    files = skill_files_at(absolute)
    if not files and not around:
        return None

    subject = Path(files[0]).parent if files else Path(absolute)
    if around and not files and not _is_stray(subject, index.skills_in(around[0])):
        return None
    real = real_path(files[0]) if files else None
    # Resolving every skill's links would be slow, and only a namesake can be the same file.
    read = _core.read_skill(files[0], "lenient") if files else (None, [])
    name = read[0].name if read[0] else None
    skills = [skill for skill in index.skills if skill.name == name and real_path(skill.location) == real]
    faults = _faults_of(index, subject, or_above=bool(around))
    if skills:
        return _found(skills, faults)
    if relative is None:
        return Explanation([], [f"it is outside the root, {index.location}"])
    if around is None:
        containers = ", ".join(index_settings(index).containers)
        parent = os.path.relpath(subject.parent, index.location)
        return Explanation(
            [],
            [f"{parent} is not a container; add it to skill_dirs, or move or link the skill into one of {containers}"],
        )
    if refusal := index._why_no_scope(around[0]):
        return Explanation([], [refusal])
    # The faults of a file that is linked into several containers are reported under one of its paths.
    faults = faults or [fault.message for fault in read[1] if fault.severity == "error"]
    if not faults or (not files and subject.is_file() and subject.parent != index.root.joinpath(*around)):
        faults = [_why_passed_over(index, subject, around, name)]
    return Explanation([], faults)


def _from_index_alone(index: Index, path: Path) -> Explanation | None:
    """An index from files has no disk to ask, so it knows only of its skills and its faults."""
    skills = [skill for skill in index.skills if path in (skill.path, skill.path.parent)]
    faults = _faults_of(index, path, or_above=False)
    if skills:
        return _found(skills, faults)
    return Explanation([], faults) if faults else None


def _found(skills: list[Skill], faults: list[str]) -> Explanation:
    manual = [] if skills[0].model_invocable else ["only the user can load it (disable-model-invocation)"]
    return Explanation(skills, manual + faults)


def _faults_of(index: Index, subject: Path, or_above: bool) -> list[str]:
    return [
        f"{os.path.relpath(fault.path, index.location)}{f':{fault.line}' if fault.line else ''}: {fault.message}"
        for fault in index.diagnostics
        if subject in (fault.path, fault.path.parent) or (or_above and subject.is_relative_to(fault.path))
    ]


def _is_stray(path: Path, skills: list[Skill]) -> bool:
    """Whether a path in a container neither holds one of `skills` nor is bundled with one."""
    return not any(skill.path.is_relative_to(path) or path.is_relative_to(skill.path.parent) for skill in skills)


def _why_passed_over(index: Index, subject: Path, around: tuple[str, str], name: str | None) -> str:
    container = index.root.joinpath(*around)
    ignored = {entry.lstrip("!").rstrip("/"): not entry.startswith("!") for entry in index_settings(index).ignore}
    for folder in reversed([subject, *subject.parents]):
        if folder.is_relative_to(container) and folder != container:
            if folder.name in ("node_modules", ".git"):
                return f"{folder.name} is never searched for skills"
            if folder != subject and skill_files_at(str(folder)):
                return f"it is part of the skill {folder.name}, and a skill's own folder is never searched"
            if ignored.get(folder.name) and folder.is_dir() and not skill_files_at(str(folder)):
                return f"the group {folder.name} is named in `ignore`"
    for winner in index.skills_in(around[0]):
        if winner.name == name and winner.path.read_bytes() == Path(skill_files_at(str(subject))[0]).read_bytes():
            return f"it is a copy of {os.path.relpath(winner.location, index.location)}, which is found in its place"
    if subject == container:
        return "it is a container with no skill: each skill is a folder inside it"
    if not os.path.lexists(subject):
        return "nothing is there"
    if not subject.is_dir():
        return "it is a loose file, and a skill is a folder with a SKILL.md"
    return "it is not in this index; refresh it" if skill_files_at(str(subject)) else "it has no SKILL.md"
