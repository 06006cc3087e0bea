"""What the package raises, beside `OSError`, and `ValueError` or `TypeError` for a wrong option."""

from ._core import Diagnostic


class SkillError(Exception):
    """The base of this package's errors. The message is fit to show to a user or a model."""


class SkillNotFoundError(SkillError, LookupError):
    """No skill has that name."""


class SkillPermissionError(SkillError, PermissionError):
    """The skill exists, and the model may not load it."""


class SkillFileError(SkillError, ValueError):
    """A file cannot be read, for the reason in `diagnostic`."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic


class ConfigError(SkillError, ValueError):
    """A configuration file is wrong. The message names the file and the key."""


class TrustStoreError(SkillError):
    """The trust store is damaged, or from a later release. It is left as it is."""
