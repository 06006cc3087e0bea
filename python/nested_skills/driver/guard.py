"""The check before a tool runs: may the model load what this call reads, and change what it writes?"""

from __future__ import annotations

from .._core import Skill
from ..errors import SkillError
from ..session.session import Session
from ..toolcalls.touches import Touches
from .consent import Consent
from .host_skills import HostSkills
from .loading import skills_at, verdict_on
from .snapshots import Snapshots
from .verdict import Verdict, strictest, undecided


class Guard:
    """Gives the verdict on a call, by one session's rules and the user's consent."""

    def __init__(self, session: Session, consent: Consent, host_skills: HostSkills) -> None:
        self._session = session
        self._consent = consent
        self._host_skills = host_skills

    def check(self, call: Touches, snapshots: Snapshots) -> Verdict:
        """The verdict on a tool call. If the call could change more than it names, a snapshot is taken too."""
        verdict = self._decide(call)
        if call.may_change_more:
            from .watch import begin

            has_consent = verdict.action != "allow" or self._lets_changes_through()
            begin(call, self._session.index, None if has_consent else self._scopes(), snapshots)
        return verdict

    def _decide(self, call: Touches) -> Verdict:
        try:
            verdict = strictest([*map(self._on_reading, self._skills_read_by(call)), self._on_changes(call)])
        except (OSError, RecursionError, ValueError) as error:
            return undecided([call.tool, call.arguments], str(error))
        # Without the trust store, the project's own rules are not read.
        doubt = "it is too long" if call.truncated else getattr(self._session.settings.trusted, "problem", None)
        return strictest([verdict, undecided([call.tool, call.arguments], doubt)]) if doubt else verdict

    def check_load(self, name: object, is_final: bool = False) -> Verdict:
        """The verdict on a call of the skill tool. With `is_final` no load follows a denial, so it is reported here."""
        try:
            skill = self._session.find(name)  # type: ignore[arg-type]
        except (SkillError, TypeError):
            # The load itself says what is wrong with the name.
            return Verdict("allow")
        verdict = self.verdict_on(skill)
        if is_final:
            self._reported(skill, verdict)
        # The load puts the question itself, where the session has a way to.
        return Verdict("allow") if verdict.action == "ask" and self._session.settings.ask else verdict

    def verdict_on(self, skill: Skill) -> Verdict:
        return verdict_on(skill, self._session, self._consent)

    def _reported(self, skill: Skill, verdict: Verdict) -> Verdict:
        if verdict.action == "deny":
            self._session.report("refused", skill, verdict.reason)
        return verdict

    def _skills_read_by(self, call: Touches) -> list[list[Skill]]:
        files = [*call.reads, *filter(None, [self._host_skills.file_loaded_by(call, self._scopes())])]
        return list(filter(None, (skills_at(file, self._session.index) for file in dict.fromkeys(files))))

    def _on_reading(self, readings: list[Skill]) -> Verdict:
        """The verdict on reading one file, which may be several skills, as when two scopes link to it."""
        return self._reported(readings[0], strictest(map(self._on_loading, readings)))

    def _on_loading(self, skill: Skill) -> Verdict:
        """The verdict on loading a skill. The user is asked now, if the session has a way to."""
        verdict, ask = self.verdict_on(skill), self._session.settings.ask
        if verdict.action != "ask" or ask is None:
            return verdict
        return Verdict("allow") if ask(skill) is True else Verdict("deny", f"{verdict.reason} They did not agree.")

    def _on_changes(self, call: Touches) -> Verdict:
        session = self._session
        if self._lets_changes_through() or not (call.writes or call.given or call.our_commands):
            return Verdict("allow")
        from ..policy.changes import why_consent_is_needed

        why = why_consent_is_needed(call, session.index, self._scopes(), session.mount)
        if why is None:
            return Verdict("allow")
        from ..toolcalls.mentions import ALLOW_CHANGES

        remedy = f'They can do it themselves, or start their next message with "{ALLOW_CHANGES}".'
        return Verdict("ask", f"This call {why}. That needs the user's consent.", remedy)

    def _lets_changes_through(self) -> bool:
        return self._consent.allows_changes or not self._session.settings.edit_guard

    def _scopes(self) -> list[str]:
        return list(self._consent.scopes | dict.fromkeys(self._session.scopes()))
