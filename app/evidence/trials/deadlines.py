"""What happens to trials with the passing of time, when no report prompts it."""

from sqlalchemy import Interval, and_, func, or_, select, tuple_, type_coerce, update
from sqlalchemy.orm import Session

from app.evidence.trials.lookup import ensure_trial, is_starved, pairs_on_trial
from app.infra import jobs
from app.infra.db.tables import HOLDOUT, IS_OPEN, NO_SKILL, Draw, Namespace, Skill, Trial, Version
from app.infra.job_types import JudgeTrial
from app.infra.registry import Registry
from app.skills.trial_candidates import settle_candidate

_TIME_RUN = type_coerce(func.now() - Trial.started_at - Trial.paused_for, Interval)
_CAN_DRAW = and_(
    Namespace.trials,
    or_(
        (Trial.number == Skill.served_version) & (Trial.baseline == NO_SKILL),
        (Trial.number == Skill.candidate_version) & (Trial.baseline == Skill.served_version),
    ).is_(True),
)


def sweep_trials(registry: Registry) -> None:
    advance_candidates(registry)
    with registry.db.transaction() as session:
        for namespace_id, trial_id in _close_silent_draws(session) | _trials_out_of_budget(session):
            jobs.enqueue(session, JudgeTrial(namespace_id=namespace_id, trial_id=trial_id), delay=1)


def advance_candidates(registry: Registry) -> None:
    """Starts a trial for each waiting candidate, or settles the candidate if no trial can run."""
    with registry.db.transaction() as session:
        _pause_and_resume(session)
        waiting = session.execute(
            select(Skill.namespace_id, Skill.id).where(Skill.candidate_version.is_not(None))
        ).all()
    for key in waiting:
        with registry.db.transaction() as session:
            _advance_candidate(
                session, session.get_one(Skill, key, with_for_update={"key_share": True})
            )


def _pause_and_resume(session: Session) -> None:
    """Pauses the trials that cannot draw, so that their time budget stops, and resumes others."""
    changed = session.execute(
        select(Trial, _TIME_RUN)
        .join(Skill, and_(Skill.namespace_id == Trial.namespace_id, Skill.id == Trial.skill_id))
        .join(Namespace, Namespace.id == Trial.namespace_id)
        .where(Trial.ended_at.is_(None), Trial.paused_after.is_(None) != _CAN_DRAW)
        .with_for_update(of=Trial, key_share=True, skip_locked=True)
    )
    for trial, since_start in changed.all():
        if trial.paused_after is None:
            trial.paused_after = since_start
        else:
            trial.paused_for += since_start - trial.paused_after
            trial.paused_after = None


def _advance_candidate(session: Session, skill: Skill) -> None:
    if skill.candidate_version is None:
        return
    takes_over, comment = True, "Trials were turned off."
    if session.get_one(Namespace, skill.namespace_id).trials:
        # The trial's time budget must run out even if no agent ever draws, so it starts here.
        trial = ensure_trial(session, skill, *pairs_on_trial(skill)[-1])
        if trial.ended_at is None:
            if is_starved(session, skill, trial):
                jobs.enqueue(
                    session, JudgeTrial(namespace_id=skill.namespace_id, trial_id=trial.id), delay=1
                )
            return
        takes_over = trial.verdict != "hurts" and trial.alerted_at is None
        comment = "Its trial had already ended."
    version = session.get_one(Version, (skill.namespace_id, skill.id, skill.candidate_version))
    settle_candidate(session, skill, version, takes_over=takes_over, comment=comment)


def _close_silent_draws(session: Session) -> set[tuple[int, int]]:
    # A very bad skill can crash the agent, which then reports nothing. So a draw with no outcome by
    # its deadline counts as a failure.
    key = (Draw.namespace_id, Draw.episode_id, Draw.skill_id, Draw.trial_id)
    overdue = select(*key).where(IS_OPEN, Draw.deadline <= func.now())
    closed = session.execute(
        update(Draw)
        # A late report may hold locks on these rows, and waiting for them could deadlock. They are
        # skipped, and the next sweep sees them again.
        .where(tuple_(*key).in_(overdue.with_for_update(skip_locked=True)))
        .values(success=False)
        .returning(Draw.namespace_id, Draw.trial_id)
        .execution_options(synchronize_session=False)
    )
    return {(row.namespace_id, row.trial_id) for row in closed if row.trial_id != HOLDOUT}


def _trials_out_of_budget(session: Session) -> set[tuple[int, int]]:
    """Open trials that are out of time or no longer draw. No report may ever come to end them."""
    budget = func.make_interval(0, 0, 0, Namespace.trial_max_days)
    awaits_others = (Trial.verdict == "hurts") & (Trial.baseline == NO_SKILL)
    overdue = session.execute(
        select(Trial.namespace_id, Trial.id)
        .join(Namespace, Namespace.id == Trial.namespace_id)
        .where(Namespace.trials, Trial.ended_at.is_(None), Trial.paused_after.is_(None))
        .where(or_((budget <= _TIME_RUN) & ~awaits_others, Trial.withhold == 0))
    )
    return {(row.namespace_id, row.id) for row in overdue}
