import pytest

from fixtures import Link, build, skill
from nested_skills.base.folders import user_file


@pytest.fixture
def linked(root, home):
    build(home, {".agents/skills": Link(home / "dotfiles/skills")}, skill("dotfiles/skills/mine"))
    build(home, {user_file(): Link(home / "dotfiles/config"), "dotfiles/config": ""})
    return build(
        root,
        *map(skill, [".agents/skills/own", "pkg/api/.claude/skills/lint", "shared/far", "shared/unused", "pool/one"]),
        {
            "src/main.py": "",
            "shortcut": Link(".agents/skills/own/scripts"),
            "notes.md": Link(".agents/skills/own/SKILL.md"),
            "planted": Link(".agents/skills/new/SKILL.md"),
            "loop": Link("loop"),
            "tools/run.sh": "",
            ".agents/skills/own/scripts/run.sh": Link("../../../../tools/run.sh"),
            ".agents/skills/own/scripts/up": Link(".."),
            ".agents/skills/later": Link("../../later"),
            "pkg/web/.agents/skills/far": Link("../../../../shared/far"),
            "pkg/db/.agents/skills": Link("../../../pool"),
            "pkg/cli/.agents/skills/soon": Link("../../../../soon"),
            "through": Link("pkg/cli/.agents/skills/soon"),
        },
    )
