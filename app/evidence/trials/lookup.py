"""Finding the trials that a skill is in."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import and_, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.evidence.trials.policy import WITHHOLD_UNPROVEN, WITHHOLD_WATCHING
from app.infra.db.tables import NO_SKILL, Namespace, Skill, Standing, Trial, Version
from app.skills.trial_candidates import IDLE_AFTER, has_recent_draws

MAKES_DRAWS = Namespace.trials | (Namespace.holdout > 0)
OF_VERSION = and_(
    Trial.namespace_id == Version.namespace_id,
    Trial.skill_id == Version.skill_id,
    Trial.number == Version.number,
)


def pairs_on_trial(skill: Skill) -> list[tuple[int, int]]:
    """Each version that new draws try, with its baseline. The served version comes first."""
    if skill.served_version is None:
        return []
    served = [(skill.served_version, NO_SKILL)]
    if skill.candidate_version is None:
        return served
    return [*served, (skill.candidate_version, skill.served_version)]


def can_draw(namespace: Namespace, skill: Skill, trial: Trial) -> bool:
    return namespace.trials and (trial.number, trial.baseline) in pairs_on_trial(skill)


def time_run(trial: Trial) -> timedelta:
    """How long the trial has run, not counting its pauses."""
    if trial.paused_after is not None:
        return trial.paused_after
    return datetime.now(UTC) - trial.started_at - trial.paused_for


def is_starved(session: Session, skill: Skill, trial: Trial) -> bool:
    """Whether a candidate has waited `IDLE_AFTER`, with no draw for the skill in that time."""
    has_waited = trial.baseline != NO_SKILL and time_run(trial) >= IDLE_AFTER
    return has_waited and not has_recent_draws(session, skill)


def latest_round(session: Session, skill: Skill, number: int, baseline: int) -> Trial | None:
    rounds = select(Trial).filter_by(
        namespace_id=skill.namespace_id, skill_id=skill.id, number=number, baseline=baseline
    )
    return session.scalar(rounds.order_by(Trial.round.desc()).limit(1))


def ensure_trial(session: Session, skill: Skill, number: int, baseline: int) -> Trial:
    return latest_round(session, skill, number, baseline) or start_trial(
        session, skill, number, baseline
    )


def start_trial(session: Session, skill: Skill, number: int, baseline: int) -> Trial:
    """Starts the first round against this baseline, or returns it if another request just did."""
    version = {"namespace_id": skill.namespace_id, "skill_id": skill.id, "number": number}
    # A version that beat a helpful version is known to help too, so it is withheld less often.
    standing = session.scalar(select(Standing.verdict).filter_by(**version))
    proven = baseline == NO_SKILL and standing == "helps"
    withhold = WITHHOLD_WATCHING if proven else WITHHOLD_UNPROVEN
    first = version | {"baseline": baseline, "round": 1}
    session.execute(insert(Trial).on_conflict_do_nothing(), first | {"withhold": withhold})
    return session.scalars(select(Trial).filter_by(**first)).one()


def start_next_round(session: Session, trial: Trial) -> Trial:
    """Ends the trial, and starts a new round of the same comparison. The skill must be locked."""
    trial.ended_at, trial.withhold = trial.ended_at or datetime.now(UTC), 0
    successor = Trial(
        namespace_id=trial.namespace_id,
        skill_id=trial.skill_id,
        number=trial.number,
        baseline=trial.baseline,
        round=trial.round + 1,
        withhold=WITHHOLD_UNPROVEN,
    )
    session.add(successor)
    session.flush()
    return successor
