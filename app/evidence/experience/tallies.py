"""Keeping the running totals in step with the log."""

from typing import Any

from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.infra import jobs
from app.infra.db.tables import Experience, ReportTally
from app.infra.job_types import RefreshStanding

COUNTS = ("reports", "successes", "failures", "helped", "hurt", "unused")

_INSERT = insert(ReportTally)
_ADD = _INSERT.on_conflict_do_update(
    constraint=ReportTally.__table__.primary_key,  # type: ignore[arg-type]
    set_={name: getattr(ReportTally, name) + _INSERT.excluded[name] for name in COUNTS},
)


def count_report(session: Session, entry: Experience, sign: int = 1) -> None:
    """Add an entry to the totals, or with a `sign` of -1 take it out."""
    version: dict[str, Any] = {
        "namespace_id": entry.namespace_id,
        "skill_id": entry.skill_id,
        "number": entry.number,
    }
    applies = (
        True,
        entry.outcome == "success",
        entry.outcome == "failure",
        entry.effect == "helped",
        entry.effect == "hurt",
        entry.effect == "unused",
    )
    counts = {name: sign * counted for name, counted in zip(COUNTS, applies, strict=True)}
    reporter = {"principal_id": entry.principal_id, "model": entry.model or ""}
    session.execute(_ADD, version | reporter | counts)
    if entry.effect in ("helped", "hurt"):
        jobs.enqueue(session, RefreshStanding(**version), delay=1)
