"""Doing the work that `app.learning.induction.manage` queued."""

import logging
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from sqlalchemy import select

from app.access import Caller
from app.access.operator import act_as
from app.errors import SkillyardError
from app.infra import jobs
from app.infra.db.database import OUTAGE_ERRORS
from app.infra.db.tables import Induction, InductionState, Namespace
from app.infra.job_types import RunInduction
from app.infra.registry import Registry
from app.learning.induction.batch import Batch, list_episodes
from app.learning.induction.earlier_skills import load_earlier_skills
from app.learning.induction.miner import mine
from app.learning.induction.options import InductionOptions
from app.learning.induction.publishing import Publisher
from app.learning.induction.with_model import TimeSliceOver, induce_with_model

# This principal is the author of every induced version, whoever asked for the induction.
INDUCER = "skillyard-inducer"

_NO_EPISODES = "The namespace has no episode with steps. PUT some to /v1/episodes first."
_NOTHING_FOUND = "Nothing in these episodes recurs in several different tasks."
_NOTHING_NOTED = "The model found nothing worth noting in the episodes that were new to it."

log = logging.getLogger(__name__)


def run_induction(registry: Registry, *, namespace_id: int) -> None:
    """Runs the namespace's oldest unfinished induction. One job is queued for each induction."""
    unfinished = (
        select(Induction)
        .filter_by(namespace_id=namespace_id, finished_at=None)
        .order_by(Induction.id)
        .limit(1)
    )
    with registry.db.transaction() as session:
        induction = session.scalar(unfinished)
        if induction is None:
            return
        induction.state, induction.started_at = "running", datetime.now(UTC)
    state: InductionState = "failed"
    try:
        state, result = "done", _induce(registry, induction)
    except TimeSliceOver:
        with registry.db.transaction() as session:
            jobs.enqueue(session, RunInduction(namespace_id=namespace_id))
        return
    except SkillyardError as error:
        result = {"detail": error.detail}
    except OUTAGE_ERRORS:
        # The database is away or busy. The job is retried, and carries on where it was.
        raise
    except Exception:
        log.exception("Induction %d failed.", induction.id)
        result = {"detail": "An internal error stopped it. The server's log has the cause."}
    with registry.db.transaction() as session:
        induction = session.get_one(Induction, (namespace_id, induction.id))
        induction.state, induction.finished_at = state, datetime.now(UTC)
        induction.result = induction.result | result
        # An earlier job may have run out of retries, which would leave one induction without a job.
        if session.scalar(unfinished):
            jobs.enqueue(session, RunInduction(namespace_id=namespace_id))


def load_batch(
    registry: Registry, namespace_id: int, options: InductionOptions, induction_id: int
) -> Batch:
    inducer_id = _inducer(registry, namespace_id).principal_id
    with registry.db.read() as session:
        earlier = partial(load_earlier_skills, session, namespace_id, inducer_id=inducer_id)
        return Batch(
            namespace_id,
            options,
            list_episodes(session, namespace_id),
            earlier(options.method),
            induction_id,
            mined_skills=earlier("mining") if options.method == "notes" else (),
        )


def _inducer(registry: Registry, namespace_id: int) -> Caller:
    return replace(act_as(registry, INDUCER), role="agent", namespace_ids=(namespace_id,))


def _induce(registry: Registry, induction: Induction) -> dict[str, Any]:
    namespace_id = induction.namespace_id
    options = InductionOptions.model_validate(induction.options)
    batch = load_batch(registry, namespace_id, options, induction.id)
    if not batch.episodes:
        return {"detail": _NO_EPISODES}
    with registry.db.read() as session:
        namespace = session.get_one(Namespace, namespace_id).name
    publisher = Publisher(registry, _inducer(registry, namespace_id), namespace, induction, batch)
    if options.method == "mining":
        publisher.publish_drafts(mine(registry, batch))
        undone, nothing = None, _NOTHING_FOUND
    else:
        undone, nothing = induce_with_model(publisher), _NOTHING_NOTED
    return {
        "detail": undone or (None if publisher.tally or batch.earlier_skills else nothing),
        "episodes": len(batch.episodes),
        "unchanged": publisher.tally["unchanged"],
        "skipped": publisher.tally["skipped"],
    }
