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


class AmbiguousSkillError(SkillError, LookupError):
    """Several skills have that name. `ids` says how to name each."""

    def __init__(self, name: str, ids: list[str]) -> None:
        super().__init__(name, ids)
        self.ids = ids

    def __str__(self) -> str:
        return f"{len(self.ids)} skills are named {self.args[0]}; use one of: {', '.join(self.ids)}"


class SkillExistsError(SkillError, FileExistsError):
    """A new skill would replace or hide one that is there."""


class InvalidSkillError(SkillError, ValueError):
    """A skill is refused for its name, text, files, size or scope. Nothing was written."""


class SourceError(SkillError):
    """What a skill was to be added from cannot be read or reached."""
