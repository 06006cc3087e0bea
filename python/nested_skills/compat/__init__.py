"""A faster stand-in for `skills_ref`, the Agent Skills reference library: change the import and nothing else."""

from .errors import ParseError, SkillError, ValidationError
from .models import SkillProperties
from .parser import find_skill_md, read_properties
from .prompt import to_prompt
from .validator import validate

__version__ = "0.1.1"
"""The release of `skills_ref` whose behaviour this is."""

__all__ = [
    "ParseError",
    "SkillError",
    "SkillProperties",
    "ValidationError",
    "find_skill_md",
    "read_properties",
    "to_prompt",
    "validate",
]
