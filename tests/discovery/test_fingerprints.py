import shutil

import pytest

from fixtures import build, skill
from nested_skills import _core
from nested_skills.settings.options import for_core
from stored_index import edit_in_disguise, settle


def unwalked(root):
    """Each moment has an index of its own, as it has a process."""
    return _core.unwalked(root, for_core({"cache": True, "global_skills": True}))


@pytest.mark.parametrize("others", [0, 300])
@pytest.mark.parametrize("wait", [settle, lambda: None], ids=["settled", "new"])
def test_changed_added_and_removed_files_are_named(root, home, others, wait):
    build(root, *(skill(f".agents/skills/s{number}") for number in range(others)))
    build(root, *(skill(f".agents/skills/{name}") for name in ("body", "gone", "same")))
    build(root, skill("api/.agents/skills/lint"), skill("web/.agents/skills/untouched"))
    build(root, {".agents/skills/broken/SKILL.md": "Does not parse."})
    build(home, skill(".agents/skills/mine"))
    wait()
    before = unwalked(root)._fingerprints(["api/src"])
    assert unwalked(root)._changed_since(before) == []

    edit_in_disguise(root / ".agents/skills/body/SKILL.md", "Body", "Evil")
    for folder in (root / ".agents/skills/broken", root / "web/.agents/skills/untouched", home / ".agents/skills/mine"):
        edit_in_disguise(folder / "SKILL.md", "Does", "Undo")
    shutil.rmtree(root / ".agents/skills/gone")
    shutil.rmtree(root / "api")
    build(root, {".claude/skills/new/SKILL.md": "Not a skill yet."})

    folders = [root / f".agents/skills/{name}" for name in ("body", "broken", "gone")]
    folders += [root / ".claude/skills/new", root / "api/.agents/skills/lint", home / ".agents/skills/mine"]
    assert unwalked(root)._changed_since(before) == [str(folder / "SKILL.md") for folder in sorted(folders)]


def test_a_file_that_is_written_back_as_it_was_has_not_changed(root):
    build(root, skill(".agents/skills/lint"))
    settle()
    before = unwalked(root)._fingerprints([])
    build(root, skill(".agents/skills/lint"))
    assert unwalked(root)._changed_since(before) == []


def test_damaged_fingerprints_are_refused(root):
    with pytest.raises(ValueError, match="fingerprints are damaged"):
        unwalked(root)._changed_since(b"\xff")
