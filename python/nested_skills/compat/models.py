"""What `read_properties` returns."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class SkillProperties:
    """The fields that the specification defines.

    As in the reference, `read_properties` leaves `metadata` as `None` when the file has none.
    """

    name: str
    description: str
    license: str | None = None
    compatibility: str | None = None
    allowed_tools: str | None = None
    metadata: dict[str, str] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """The fields that are set, under their keys in the frontmatter."""
        optional = {
            "license": self.license,
            "compatibility": self.compatibility,
            "allowed-tools": self.allowed_tools,
            "metadata": self.metadata or None,
        }
        required = {"name": self.name, "description": self.description}
        return required | {key: value for key, value in optional.items() if value is not None}
