"""Inducing as episodes arrive, in a namespace that has `induce_online`."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import and_, delete, exists, func, select
from sqlalchemy.orm import Session

from app.infra import jobs
from app.infra.db.tables import InducedVersion, Induction, Namespace
from app.infra.job_types import InduceOnline
from app.infra.registry import Registry
from app.learning.induction.manage import queue_induction
from app.learning.induction.options import InductionOptions
from app.learning.induction.with_model import online_tokens_left

# The next induction waits this many times as long as the last one took, to leave the server time.
REST_FACTOR = 4
MAX_REST_SECONDS = 600


def induce_online(registry: Registry, *, namespace_id: int) -> None:
    with registry.db.transaction() as session:
        if not session.get_one(Namespace, namespace_id).induce_online:
            return
        mined = (
            select(Induction)
            .where(Induction.namespace_id == namespace_id)
            .where(Induction.options["method"].astext == "mining")
        )
        last = session.scalar(mined.order_by(Induction.id.desc()).limit(1))
        if last and (wait := _seconds_to_wait(last)) > 0:
            jobs.enqueue(session, InduceOnline(namespace_id=namespace_id), delay=wait)
            return
        # The last induction's options are reused, so that a limit which someone set stays in force.
        options = InductionOptions.model_validate(last.options if last else {})
        _forget_idle_inductions(session, namespace_id)
        queue_induction(session, namespace_id, options, principal_id=None)
        if registry.chat and online_tokens_left(session, registry.settings) > 0:
            queue_induction(session, namespace_id, InductionOptions(method="notes"), None)


def _seconds_to_wait(last: Induction) -> int:
    if last.started_at is None or last.finished_at is None:
        return 2
    rest = min(REST_FACTOR * (last.finished_at - last.started_at).total_seconds(), MAX_REST_SECONDS)
    return int(rest - (datetime.now(UTC) - last.finished_at).total_seconds())


def _forget_idle_inductions(session: Session, namespace_id: int) -> None:
    made_something = exists().where(
        InducedVersion.namespace_id == namespace_id, InducedVersion.induction_id == Induction.id
    )
    # The daily token budget is summed from the last day's inductions, so those that used tokens
    # must be kept.
    is_counted = and_(
        Induction.result.has_key("tokens"), Induction.finished_at > func.now() - timedelta(days=1)
    )
    session.execute(
        delete(Induction)
        .filter_by(namespace_id=namespace_id, principal_id=None)
        .where(Induction.finished_at.is_not(None), ~made_something, ~is_counted)
    )
