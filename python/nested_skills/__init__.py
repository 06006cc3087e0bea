"""Find agent skills anywhere in a monorepo, and keep each out of the prompt until it is needed."""

from ._core import DEFAULT_CONTAINERS, Diagnostic, Index, Match, Skill, count_tokens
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
    from .costs import CostReport, cost
    from .discovery.explanation import Explanation, explain
    from .discovery.validation import validate
    from .discovery.walk import discover, find_skill_dirs
    from .driver.driver import Driver
    from .driver.verdict import Verdict
    from .manage.adding import Preview, add_skill
    from .manage.broken import BrokenSkill
    from .manage.bundle import BundledFile
    from .manage.creating import new_skill
    from .manage.existing import choose_skill, open_skill, remove_skill
    from .manage.zed_links import share_link
    from .policy.protected import is_protected
    from .policy.trust import is_trusted, revoke_trust, trust, trust_rules, untrusted_folders
    from .session.session import Session
    from .settings.config import read_config
    from .settings.events import Event
    from .settings.types import ConversationOptions, DiscoverOptions, SessionOptions
    from .text.announcement import Announcement

_MODULES = {
    "Announcement": "text.announcement",
    "Explanation": "discovery.explanation",
    "Session": "session.session",
    "CostReport": "costs",
    "cost": "costs",
    "discover": "discovery.walk",
    "explain": "discovery.explanation",
    "find_skill_dirs": "discovery.walk",
    "ConversationOptions": "settings.types",
    "DiscoverOptions": "settings.types",
    "SessionOptions": "settings.types",
    "Driver": "driver.driver",
    "Verdict": "driver.verdict",
    "Event": "settings.events",
    "read_config": "settings.config",
    "validate": "discovery.validation",
    "BrokenSkill": "manage.broken",
    "Preview": "manage.adding",
    "add_skill": "manage.adding",
    "BundledFile": "manage.bundle",
    "new_skill": "manage.creating",
    "choose_skill": "manage.existing",
    "open_skill": "manage.existing",
    "remove_skill": "manage.existing",
    "share_link": "manage.zed_links",
    "is_protected": "policy.protected",
    "is_trusted": "policy.trust",
    "revoke_trust": "policy.trust",
    "trust": "policy.trust",
    "trust_rules": "policy.trust",
    "untrusted_folders": "policy.trust",
}

__all__ = [
    "DEFAULT_CONTAINERS",
    "AmbiguousSkillError",
    "Announcement",
    "BrokenSkill",
    "BundledFile",
    "ConfigError",
    "ConversationOptions",
    "CostReport",
    "Diagnostic",
    "DiscoverOptions",
    "Driver",
    "Event",
    "Explanation",
    "Index",
    "InvalidSkillError",
    "Match",
    "Preview",
    "Session",
    "SessionOptions",
    "Skill",
    "SkillError",
    "SkillExistsError",
    "SkillFileError",
    "SkillNotFoundError",
    "SkillPermissionError",
    "SourceError",
    "TrustStoreError",
    "Verdict",
    "__version__",
    "add_skill",
    "choose_skill",
    "cost",
    "count_tokens",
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
