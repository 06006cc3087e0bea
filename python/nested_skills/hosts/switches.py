"""What the user has turned off, or made manual, in a host's own settings."""

from __future__ import annotations

from ..policy.access import SWITCH_STATES
from .abilities import HOOK_HOSTS
from .hooks import hook_host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._core import Skill
    from ..settings.types import SkillSwitch, Switch


class HostSwitch:
    """The `host_switch` option for the host of this name; for `None`, the strictest answer of any host.

    `start` is where the agent started. No file is read before a skill is asked about.
    """

    def __init__(self, host: str | None, root: str, start: str | None = None) -> None:
        self._names = [name for name in HOOK_HOSTS if host in (None, name)]
        self._folders = [start or root, root]
        self._switches: list[SkillSwitch] | None = None

    def __call__(self, skill: Skill) -> Switch | None:
        if self._switches is None:
            hosts = map(hook_host, self._names)
            self._switches = list(filter(None, (host.switch(host.settings(self._folders)) for host in hosts)))
        answers = filter(None, (switch(skill) for switch in self._switches))
        return max(answers, key=lambda answer: SWITCH_STATES.index(answer[0]), default=None)
