"""The reference's exceptions. Their base is this package's own."""

from ..errors import SkillError

__all__ = ["ParseError", "SkillError", "ValidationError"]


class ParseError(SkillError):
    """There is no SKILL.md, or its frontmatter cannot be read."""


class ValidationError(SkillError):
    """The frontmatter lacks a name or a description. `errors` lists the reasons."""

    def __init__(self, message: str, errors: list[str] | None = None) -> None:
        super().__init__(message)
        self.errors = [message] if errors is None else errors
