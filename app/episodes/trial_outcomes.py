"""Passing what an episode reports on to the trials that it took part in."""

from collections.abc import Sequence

from sqlalchemy import Update, exists, func, or_, select, tuple_, update
from sqlalchemy.orm import Session, aliased

from app.infra import jobs
from app.infra.db.tables import HOLDOUT, IS_OPEN, IS_SILENT, Draw, Episode
from app.infra.job_types import JudgeTrial

_part = aliased(Episode)
# Whether the episode, or a stub of it in another namespace, has a draw that counts as a failure
# because no outcome came by the deadline.
WENT_SILENT = exists().where(
    _part.owner_id == Episode.owner_id,
    _part.key == Episode.key,
    (_part.namespace_id == Episode.namespace_id) | (_part.task.is_(None) & _part.agent.is_(None)),
    Draw.namespace_id == _part.namespace_id,
    Draw.episode_id == _part.id,
    IS_SILENT,
)
# `WENT_SILENT` implies this. Postgres can start it from the few silent draws, and so need not test
# every episode.
MAY_BE_SILENT = tuple_(Episode.owner_id, Episode.key).in_(
    select(_part.owner_id, _part.key).where(
        Draw.namespace_id == _part.namespace_id, Draw.episode_id == _part.id, IS_SILENT
    )
)


def went_silent(session: Session, episode: Episode) -> bool:
    this = (Episode.namespace_id == episode.namespace_id) & (Episode.id == episode.id)
    return bool(session.scalar(select(WENT_SILENT).select_from(Episode).where(this)))


def update_draws(session: Session, episode: Episode, stubs: Sequence[Episode]) -> None:
    """Copies the episode's model, costs and outcome to its draws and to those of its stubs."""
    draws, changes = _draws_of([episode, *stubs]), []
    if episode.model is not None:
        session.execute(draws.where(Draw.model.is_(None)).values(model=episode.model))
    if costs := known_costs(episode):
        differs = or_(*(getattr(Draw, name).is_distinct_from(new) for name, new in costs.items()))
        changes.append(draws.where(differs).values(costs))
    given = {"success": episode.success, "score": episode.score}
    if outcome := {name: value for name, value in given.items() if value is not None}:
        # A draw whose deadline has passed counts as unreported, so a late outcome is ignored.
        in_time = Draw.deadline.is_(None) | (Draw.deadline > func.now())
        is_news = or_(*(getattr(Draw, name).is_(None) for name in outcome))
        closing = draws.where(in_time, is_news, IS_OPEN | Draw.reported)
        changes.append(closing.values(**outcome, reported=True, reported_at=func.now()))
    changed = {
        (row.namespace_id, row.trial_id)
        for change in changes
        for row in session.execute(change.returning(Draw.namespace_id, Draw.trial_id))
        if row.trial_id != HOLDOUT
    }
    for namespace_id, trial_id in sorted(changed):
        jobs.enqueue(session, JudgeTrial(namespace_id=namespace_id, trial_id=trial_id), delay=1)


def known_costs(episode: Episode) -> dict[str, float]:
    """The episode's known totals, keyed by the names of their columns in `Draw`."""
    # A skill's text adds input tokens. A total that counts only output would hide that cost, so it
    # is treated as unknown.
    tokens = None if episode.total_tokens == episode.output_tokens else episode.total_tokens
    costs = {"tokens": tokens, "seconds": episode.duration_seconds, "dollars": episode.cost_usd}
    return {name: total for name, total in costs.items() if total is not None}


def forget_fingerprints(session: Session, namespace_id: int, episode_ids: Sequence[int]) -> None:
    session.execute(
        update(Draw)
        .where(Draw.namespace_id == namespace_id, Draw.episode_id.in_(episode_ids))
        .values(task_fingerprint=None)
        .execution_options(synchronize_session=False)
    )


def expect_no_outcome(session: Session, episodes: Sequence[Episode]) -> None:
    """Removes the deadline of the episodes' open draws. Failures already counted stay."""
    expecting = [episode for episode in episodes if episode.expects_outcome]
    for episode in expecting:
        episode.expects_outcome = False
    if expecting:
        session.execute(_draws_of(expecting).where(IS_OPEN).values(deadline=None))


def _draws_of(episodes: Sequence[Episode]) -> Update:
    keys = [(episode.namespace_id, episode.id) for episode in episodes]
    return (
        update(Draw)
        .where(tuple_(Draw.namespace_id, Draw.episode_id).in_(keys))
        .execution_options(synchronize_session=False)
    )
