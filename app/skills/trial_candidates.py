"""With trials on, a newly approved version is a candidate until it is let in or set aside."""

from datetime import timedelta
from typing import Any

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from app.access import Caller, write
from app.errors import Conflict
from app.infra.db.tables import OF_TRIAL, Draw, Namespace, Skill, Standing, Trial, Version
from app.skills.decision_records import record_decision
from app.skills.lookup import SkillPath, find_skill, find_version
from app.skills.serving import refresh_served
from app.skills.views import VersionState, state_of

# A skill without a draw for this long has no traffic that could try a candidate.
IDLE_AFTER = timedelta(days=7)


def is_worth_trying(session: Session, skill: Skill) -> bool:
    """Whether a newly approved version should wait for a trial against the served one."""
    if not session.get_one(Namespace, skill.namespace_id).trials:
        return False
    # A served version that seems to hurt is not a useful baseline, so its successor needs no trial.
    served = session.get(Standing, (skill.namespace_id, skill.id, skill.served_version))
    return not (served and served.verdict == "hurts") and has_recent_draws(session, skill)


def has_recent_draws(session: Session, skill: Skill) -> bool:
    recent = exists().where(OF_TRIAL, Draw.drawn_at > func.now() - IDLE_AFTER)
    trials = select(Trial.id).filter_by(namespace_id=skill.namespace_id, skill_id=skill.id)
    return session.scalar(trials.where(recent).limit(1)) is not None


def settle_candidate(
    session: Session,
    skill: Skill,
    version: Version,
    *,
    takes_over: bool,
    reviewer_id: int | None = None,
    comment: str | None = None,
    **detail: Any,
) -> None:
    """The skill must be locked."""
    version.rollout = None if takes_over else "set_aside"
    decision = "promote" if takes_over else "set_aside"
    record_decision(session, skill, version, decision, reviewer_id, comment, **detail)
    refresh_served(session, [skill])


@write
def promote(session: Session, caller: Caller, path: SkillPath, number: int) -> VersionState:
    """A reviewer lets a version in without waiting for its trial, or in spite of it."""
    skill = find_skill(session, caller, path, "reviewer", lock=True)
    version = find_version(session, caller, skill, number)
    if version.status != "approved" or version.rollout is None:
        raise Conflict(
            "invalid_transition",
            f"Cannot promote {skill.name} version {number}: it is neither a candidate nor set "
            "aside by a trial. To serve an older version, pin it.",
            current_status=version.status,
        )
    settle_candidate(session, skill, version, takes_over=True, reviewer_id=caller.principal_id)
    return state_of(path.namespace, skill, version)
