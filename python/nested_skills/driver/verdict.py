"""The driver's answer before a tool runs."""

from __future__ import annotations

from collections.abc import Iterable

from ..settings import hints


class Verdict:
    """Whether a call may run: `action` is `"allow"`, `"ask"` (the user must agree first) or `"deny"`.

    `reason` says why, for the user and the model alike. `remedy` says what the user can write in a message to allow
    the call, for a host that cannot ask them.
    """

    __slots__ = ("action", "reason", "remedy")

    def __init__(self, action: hints.Action, reason: str = "", remedy: str = "") -> None:
        self.action = action
        self.reason = reason
        self.remedy = remedy

    def __repr__(self) -> str:
        return f"<Verdict {self.action}: {self.reason}>" if self.reason else f"<Verdict {self.action}>"


def strictest(verdicts: Iterable[Verdict]) -> Verdict:
    """One verdict out of several: any denial, or else one question that names all that a yes would allow."""
    questions = []
    for verdict in verdicts:
        if verdict.action == "deny":
            return verdict
        if verdict.action == "ask":
            questions.append(verdict)
    if not questions:
        return Verdict("allow")
    reasons = dict.fromkeys(question.reason for question in questions)
    remedies = dict.fromkeys(question.remedy for question in questions)
    return Verdict("ask", " ".join(reasons), " ".join(remedies))


def undecided(call: object, why: str) -> Verdict:
    """The verdict on a call that could not be checked. `call` is its tool and arguments, or the text that held them."""
    import json

    from ..base.printable import one_line
    from ..policy.undecided import REFUSAL, mentions_protected_place

    if not mentions_protected_place(call if isinstance(call, str) else json.dumps(call, default=str, skipkeys=True)):
        return Verdict("allow")
    return Verdict("deny", REFUSAL.format(why=one_line(why[:500])), "Tell the user, who can do it themselves.")
