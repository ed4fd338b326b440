"""Passing what an episode reports on to the trials that it took part in."""

from collections.abc import Sequence

from sqlalchemy import Update, func, tuple_, update
from sqlalchemy.orm import Session

from app.infra import jobs
from app.infra.db.tables import Draw, Episode
from app.infra.job_types import JudgeTrial


def update_draws(
    session: Session, episodes: Sequence[Episode], *, model: str | None, success: bool | None
) -> None:
    draws = _draws_of(episodes)
    if model is not None:
        session.execute(draws.where(Draw.model.is_(None)).values(model=model))
    if success is None:
        return
    # A draw whose deadline has passed already counts as unreported, so a late outcome is ignored.
    in_time = Draw.deadline.is_(None) | (Draw.deadline > func.now())
    closing = draws.where(Draw.success.is_(None), in_time)
    closed = session.execute(
        closing.values(success=success, reported=True).returning(Draw.namespace_id, Draw.trial_id)
    )
    for namespace_id, trial_id in closed.all():
        jobs.enqueue(session, JudgeTrial(namespace_id=namespace_id, trial_id=trial_id), delay=1)


def expect_no_outcome(session: Session, episodes: Sequence[Episode]) -> None:
    """Their open draws lose the deadline. A failure that is already counted is not taken back."""
    expecting = [episode for episode in episodes if episode.expects_outcome]
    for episode in expecting:
        episode.expects_outcome = False
    if expecting:
        session.execute(_draws_of(expecting).where(Draw.success.is_(None)).values(deadline=None))


def _draws_of(episodes: Sequence[Episode]) -> Update:
    keys = [(episode.namespace_id, episode.id) for episode in episodes]
    return (
        update(Draw)
        .where(tuple_(Draw.namespace_id, Draw.episode_id).in_(keys))
        .execution_options(synchronize_session=False)
    )
