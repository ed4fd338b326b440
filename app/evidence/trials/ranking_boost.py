"""Working out what trials and reports add to a version's search score."""

from collections.abc import Sequence
from itertools import groupby

from sqlalchemy import func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.evidence.trials.policy import report_boost, trial_boost
from app.infra.db.tables import (
    NO_SKILL,
    ReportTally,
    Skill,
    Standing,
    Trial,
    TrialVerdict,
    VersionKey,
)
from app.infra.registry import Registry


def refresh_standing(registry: Registry, *, namespace_id: int, skill_id: int, number: int) -> None:
    with registry.db.transaction() as session:
        session.get_one(Skill, (namespace_id, skill_id), with_for_update={"key_share": True})
        update_standing(session, VersionKey(namespace_id, skill_id, number))


def update_standing(session: Session, key: VersionKey) -> None:
    """Stores what trials and reports add to the version's score. The skill must be locked."""
    opinions = session.execute(
        select(func.sum(ReportTally.helped), func.sum(ReportTally.hurt))
        .filter_by(**key._asdict())
        .group_by(ReportTally.principal_id)
    )
    trials = session.scalars(
        select(Trial).filter_by(**key._asdict()).order_by(Trial.baseline, Trial.round.desc())
    ).all()
    verdict = _verdict_against_nothing(session, key, trials)
    values = {
        # Agents are told of harm at once, but only a corroborated verdict moves the rank.
        "verdict": "hurts" if any(map(_seems_to_hurt, trials)) else verdict,
        "from_trials": trial_boost(verdict),
        "from_reports": report_boost((helped, hurt) for helped, hurt in opinions),
    }
    session.execute(
        insert(Standing)
        .values(key._asdict() | values)
        .on_conflict_do_update(index_elements=key._fields, set_=values)
    )


def _seems_to_hurt(trial: Trial) -> bool:
    return trial.baseline == NO_SKILL and trial.verdict == "hurts" and trial.dismissed_at is None


def _verdict_against_nothing(
    session: Session, key: VersionKey, trials: Sequence[Trial]
) -> TrialVerdict:
    """The version's verdict against no skill. Beating a version that helps counts as helping.

    `trials` must be sorted by baseline, with the latest round first.
    """
    for _, (trial, *earlier) in groupby(trials, lambda trial: trial.baseline):
        if trial.baseline == NO_SKILL:
            if trial.corroborated or trial.verdict == "no_effect":
                return trial.verdict
            # A restart casts doubt on all earlier evidence, so the version no longer inherits
            # `helps` from a version that it beat.
            if earlier:
                break
        elif trial.verdict == "helps" and trial.corroborated:
            beaten = session.get(Standing, key._replace(number=trial.baseline))
            if beaten is not None and beaten.verdict == "helps":
                return "helps"
    return "unknown"
