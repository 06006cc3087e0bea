import pytest

from fixtures import Link, build, skill
from nested_skills.base.folders import user_file


@pytest.fixture
def project(root):
    folders = [".agents/skills/own", "pkg/api/.claude/skills/lint", "shared/far", "shared/unused", "pool/one"]
    return build(root, *map(skill, folders), {"src/main.py": "", "tools/run.sh": ""})


@pytest.fixture
def linked(project, home):
    """The same project, with links into, out of and between its skills."""
    build(home, {".agents/skills": Link(home / "dotfiles/skills")}, skill("dotfiles/skills/mine"))
    build(home, {user_file(): Link(home / "dotfiles/config"), "dotfiles/config": ""})
    return build(
        project,
        {
            "shortcut": Link(".agents/skills/own/scripts"),
            "notes.md": Link(".agents/skills/own/SKILL.md"),
            "planted": Link(".agents/skills/new/SKILL.md"),
            "loop": Link("loop"),
            ".agents/skills/own/scripts/run.sh": Link("../../../../tools/run.sh"),
            ".agents/skills/own/scripts/up": Link(".."),
            ".agents/skills/later": Link("../../later"),
            "pkg/web/.agents/skills/far": Link("../../../../shared/far"),
            "pkg/db/.agents/skills": Link("../../../pool"),
            "pkg/cli/.agents/skills/soon": Link("../../../../soon"),
            "through": Link("pkg/cli/.agents/skills/soon"),
        },
    )
