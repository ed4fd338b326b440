"""Starting a new round of a version's trial, at a reviewer's request."""

from datetime import UTC, datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access import Caller, audit, write
from app.errors import Conflict
from app.evidence.trials.lookup import latest_round, pairs_on_trial, start_next_round, start_trial
from app.evidence.trials.ranking_boost import update_standing
from app.infra.db.tables import Namespace, Trial
from app.skills.lookup import SkillPath, find_skill, find_version
from app.skills.serving import refresh_served
from app.skills.views import VersionState, state_of


@write
def restart_trial(session: Session, caller: Caller, path: SkillPath, number: int) -> VersionState:
    """Earlier rounds stay on record, but no longer warn of the version or keep it from anyone."""
    skill = find_skill(session, caller, path, "reviewer", lock=True)
    version = find_version(session, caller, skill, number)
    if not session.get_one(Namespace, skill.namespace_id).trials:
        raise Conflict("trials_off", f"Trials are off in {path.namespace}. Turn them on first.")
    if version.status == "approved" and version.rollout == "set_aside":
        version.rollout = "candidate"
        refresh_served(session, [skill])
    baseline = dict(pairs_on_trial(skill)).get(number)
    if baseline is None:
        raise Conflict(
            "invalid_transition",
            f"Cannot try {skill.name} version {number} again: only the served version can be "
            "tried, or the newest one that may replace it. Restore, pin or unpin first.",
            current_status=version.status,
        )

    for earlier in session.scalars(select(Trial).filter_by(**version.key._asdict())).all():
        earlier.harmed_ids, earlier.dismissed_at = [], datetime.now(UTC)
    if trial := latest_round(session, skill, number, baseline):
        start_next_round(session, trial)
    else:
        start_trial(session, skill, number, baseline)
    audit.record(
        session,
        caller.principal_id,
        "trial.restart",
        namespace_id=skill.namespace_id,
        skill=skill.name,
        version=number,
    )
    update_standing(session, version.key)
    return state_of(path.namespace, skill, version)
