"""Find agent skills anywhere in a monorepo, and keep each out of the prompt until it is needed."""

from ._core import DEFAULT_CONTAINERS, Diagnostic, Index, Skill
from ._core import VERSION as __version__
from .errors import (
    AmbiguousSkillError,
    ConfigError,
    InvalidSkillError,
    SkillError,
    SkillExistsError,
    SkillFileError,
    SkillNotFoundError,
    SkillPermissionError,
    SourceError,
    TrustStoreError,
)

# Hooks start a process for every tool call, so each name is imported on first use. Even `typing` is too slow.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from .announcement import Announcement
    from .config import read_config
    from .costs import CostReport, cost
    from .discovery import discover, find_skill_dirs
    from .explanation import Explanation, explain
    from .guard import is_protected
    from .manage.adding import Preview, add_skill
    from .manage.broken import BrokenSkill
    from .manage.bundle import BundledFile
    from .manage.creating import new_skill
    from .manage.existing import choose_skill, open_skill, remove_skill
    from .manage.zed_links import share_link
    from .session import Session
    from .trusting import is_trusted, revoke_trust, trust, trust_rules, untrusted_folders
    from .validation import validate

_MODULES = {
    "Announcement": "announcement",
    "Explanation": "explanation",
    "Session": "session",
    "CostReport": "costs",
    "cost": "costs",
    "discover": "discovery",
    "explain": "explanation",
    "find_skill_dirs": "discovery",
    "read_config": "config",
    "validate": "validation",
    "BrokenSkill": "manage.broken",
    "Preview": "manage.adding",
    "add_skill": "manage.adding",
    "BundledFile": "manage.bundle",
    "new_skill": "manage.creating",
    "choose_skill": "manage.existing",
    "open_skill": "manage.existing",
    "remove_skill": "manage.existing",
    "share_link": "manage.zed_links",
    "is_protected": "guard",
    "is_trusted": "trusting",
    "revoke_trust": "trusting",
    "trust": "trusting",
    "trust_rules": "trusting",
    "untrusted_folders": "trusting",
}

__all__ = [
    "DEFAULT_CONTAINERS",
    "AmbiguousSkillError",
    "Announcement",
    "BrokenSkill",
    "BundledFile",
    "ConfigError",
    "CostReport",
    "Diagnostic",
    "Explanation",
    "Index",
    "InvalidSkillError",
    "Preview",
    "Session",
    "Skill",
    "SkillError",
    "SkillExistsError",
    "SkillFileError",
    "SkillNotFoundError",
    "SkillPermissionError",
    "SourceError",
    "TrustStoreError",
    "__version__",
    "add_skill",
    "choose_skill",
    "cost",
    "discover",
    "explain",
    "find_skill_dirs",
    "is_protected",
    "is_trusted",
    "new_skill",
    "open_skill",
    "read_config",
    "remove_skill",
    "revoke_trust",
    "share_link",
    "trust",
    "trust_rules",
    "untrusted_folders",
    "validate",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(__import__(f"{__name__}.{_MODULES[name]}", fromlist=[name]), name)
        return value

    def __dir__() -> list[str]:
        return __all__
