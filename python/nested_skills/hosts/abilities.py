"""Every host, and what it cannot do. The contract suite and the manual's table of hosts are checked against this."""

from __future__ import annotations

ABILITIES = {
    "catalog": "uses our catalog",
    "memory": "announces once",
    "guard": "guards tool calls",
    "ask to load": "asks before a load",
    "ask to change": "asks before a change",
    "invoke": "`@name` in a message",
}
"""Each with its heading in the manual."""


class Host:
    """One row of the table of hosts."""

    def __init__(
        self,
        title: str,
        connects_through: str,
        *,
        cannot: tuple[str, ...] = (),
        runs_hooks_of: str = "",
        variable: str = "",
    ) -> None:
        self.title = title
        self.connects_through = connects_through
        self.cannot = cannot
        self.runs_hooks_of = runs_hooks_of
        """Another host, whose hooks in a project this one runs too. It then sets `variable`."""
        self.variable = variable

    def can(self, ability: str) -> bool:
        return ability in ABILITIES and ability not in self.cannot


HOSTS = {
    "opencode": Host("opencode 1", "plugin", cannot=("ask to change",)),
    "opencode2": Host("opencode 2", "plugin"),
    # Codex runs the tool if a hook asks, and Gemini CLI hangs where it has no terminal.
    "codex": Host("Codex", "hooks", cannot=("catalog", "ask to load", "ask to change")),
    "gemini": Host("Gemini CLI", "hooks", cannot=("catalog", "ask to load", "ask to change")),
    "claude": Host("Claude Code", "hooks", cannot=("catalog",)),
    "copilot": Host("Copilot CLI", "hooks", cannot=("catalog",), runs_hooks_of="claude", variable="COPILOT_CLI"),
    # A server sees neither tool calls nor messages, and is not told where a conversation begins.
    "mcp": Host("MCP clients", "server", cannot=("memory", "guard", "ask to change", "invoke")),
    "serve": Host("`serve`", "server"),
    # A framework does not say whether the user or another agent wrote a message.
    "deepagents": Host("deepagents", "adapter", cannot=("invoke",)),
    "pydantic-ai": Host("Pydantic AI", "adapter", cannot=("invoke",)),
    "driver": Host("`Driver`", "Python"),
}

HOOK_HOSTS = tuple(name for name, host in HOSTS.items() if host.connects_through == "hooks")
