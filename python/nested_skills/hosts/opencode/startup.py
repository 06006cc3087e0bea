"""What the plugin adds to opencode's configuration as it starts: commands, and skills for `/skills`."""

from __future__ import annotations

from collections import Counter

from ...base.printable import one_line
from . import native, rules

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from ..._core import Skill
    from ..serve.workspace import Workspace

# opencode checks each registered skill against a rule for each of them, on every step.
MOST_REGISTERED = 300
ALLOW_COMMAND = "allow-skill-edits"
_ALLOW_DESCRIPTION = "Let the agent change skills or trust, until your next message"
# A menu shows one line of each description, and thousands of whole ones would slow the start.
_MENU_WIDTH = 120
_UNUSABLE = "Denied, or in an untrusted project"
_OPENCODE_COMMANDS = ("init", "review")
# opencode runs the shell snippets in a template, so none holds anything from a skill. A hook replaces this text.
TEMPLATE = "The user invoked a skill, but nested-skills is not answering. Tell them so, and do nothing else."


def additions(workspace: Workspace, config: dict[str, Any], register: bool | None, major: int) -> dict[str, Any]:
    project = workspace.read_project()
    session = project.session(
        None, workspace.read_index(project), has_catalog=False, trusted=project.trusts_as_last_read
    )
    offered = session.completions()
    expected = native.expected(project.directory, config.get("paths") or (), major)
    foreign = native.foreign(expected, project, session.index)
    nearby = session.index.skills_for(project.directory)
    taken = {*_OPENCODE_COMMANDS, *(config.get("commands") or ()), *foreign}

    # Left alone, opencode 1 would make commands of the skills that it finds, which run their shell snippets.
    commands = _commands(offered, nearby if major == 1 else (), taken | {ALLOW_COMMAND})
    commands[ALLOW_COMMAND] = _ALLOW_DESCRIPTION
    if register is None:
        register = sum(skill.is_nested for skill in session.index) <= MOST_REGISTERED
    registered = []
    if register:
        their_rules = rules.Rules.from_config(config.get("permission"))
        ruled = project.session(None, session.index, has_catalog=False, permissions=their_rules)
        # opencode keeps one skill a name, and makes a command of its own for a name that has none.
        taken |= {skill.name for skill in nearby}
        free = (skill for name, skill in offered.items() if name == skill.name and name not in taken)
        registered = [skill for skill in free if skill.scope is not None and ruled.permission(skill) == "allow"]
        # opencode would take a bundled SKILL.md for one more skill, which no rule of ours has seen.
        registered = [skill for skill in registered if not any(skill.folder.glob("*/**/SKILL.md"))]

    verdicts = [(name, skill.permission(project, session)) for name, skill in foreign.items()]
    verdicts += [(skill.name, session.permission(skill)) for skill in nearby]
    return {
        "commands": commands,
        "template": TEMPLATE,
        "paths": [skill.folder_location for skill in registered],
        "skills": [{"name": s.name, "description": s.description, "location": s.location} for s in registered],
        "permission": {f"{rules.CONSENT}*": "ask"},
        "safe": sorted({name for name, _ in verdicts} - {name for name, verdict in verdicts if verdict != "allow"}),
    }


def _commands(offered: dict[str, Skill], blocked: Iterable[Skill], taken: set[str]) -> dict[str, str]:
    """The description of each command. A bare name follows the conversation, so namesakes have their ids too."""
    commands = {skill.name: _UNUSABLE if skill.user_invocable else "Only for the model" for skill in blocked}
    namesakes = Counter(skill.name for skill in offered.values())
    for name, skill in offered.items():
        commands[name] = one_line(skill.description[:_MENU_WIDTH])
        if namesakes[skill.name] > 1 or name in taken:
            commands[skill.qualified_name] = commands[name]
    return {name: description for name, description in commands.items() if name not in taken}
