"""How much care a pending version needs, as SQL, so that the queue can be sorted by it."""

from typing import Literal

from sqlalchemy import ColumnElement, Integer, case, func, literal

from app.infra.db.tables import Version
from app.skills.calls import CALLS_UNAVAILABLE
from app.skills.holds import REFUSAL, WIDENS

Risk = Literal["high", "medium", "low"]

_HIGH, _MEDIUM = 32, 1
# A reviewer can approve a version despite one of these holds only after being shown that hold.
RISKY_HOLDS = frozenset(
    {
        "blocking_finding",
        "widens_permissions",
        "follows_refusal",
        "tests_not_passed",
        "base_quarantined",
        "buries_revision",
        "eval_required",
    }
)


def _held_for(code: str) -> ColumnElement[bool]:
    return Version.holds.contains([{"code": code}])


# The weights are powers of two, so each sign outweighs all of those below it together.
_SIGNS = (
    (2 * _HIGH, Version.findings.contains([{"blocking": True}])),
    (_HIGH, WIDENS | (Version.unreviewed & _held_for("base_quarantined"))),
    (16, REFUSAL.is_not(None) | _held_for("buries_revision")),
    (8, Version.tests_state.in_(["failed", "not_run"])),
    (4, _held_for("not_maintainer") & ~_held_for("proposed_change")),
    (2, (Version.kind == "workflow") & CALLS_UNAVAILABLE),
    (_MEDIUM, (func.jsonb_array_length(Version.findings) > 0) | _held_for("takes_prompts")),
)

RISK_SCORE: ColumnElement[int] = sum(
    (case((sign, weight), else_=0) for weight, sign in _SIGNS), literal(0, Integer)
)


def risk_of(score: int) -> Risk:
    return "high" if score >= _HIGH else "medium" if score >= _MEDIUM else "low"
