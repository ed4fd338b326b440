"""How much care a pending version needs, as SQL, so that the queue can be sorted by it."""

from typing import Literal

from sqlalchemy import ColumnElement, Integer, case, func, literal

from app.db.tables import Version

Risk = Literal["high", "medium", "low"]

_HIGH, _MEDIUM = 32, 1
HIGH_RISK_HOLDS = {"blocking_finding": 2 * _HIGH, "widens_permissions": _HIGH}


def _held_for(code: str) -> ColumnElement[bool]:
    return Version.holds.contains([{"code": code}])


# Each sign outweighs all of those below it together.
_SIGNS = (
    *((weight, _held_for(code)) for code, weight in HIGH_RISK_HOLDS.items()),
    (16, _held_for("follows_refusal")),
    (8, Version.tests_state.in_(["failed", "not_run"])),
    (4, _held_for("not_maintainer") & ~_held_for("proposed_change")),
    (2, _held_for("callee_not_approved")),
    (_MEDIUM, func.jsonb_array_length(Version.findings) > 0),
)

RISK_SCORE: ColumnElement[int] = sum(
    (case((sign, weight), else_=0) for weight, sign in _SIGNS), literal(0, Integer)
)


def risk_of(score: int) -> Risk:
    return "high" if score >= _HIGH else "medium" if score >= _MEDIUM else "low"
