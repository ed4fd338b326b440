"""Doing the work that `app.learning.curation.manage` queued, and the daily round."""

import logging
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import select

from app.access import Caller
from app.access.operator import act_as
from app.errors import Conflict, SkillyardError
from app.infra.db.database import OUTAGE_ERRORS
from app.infra.db.tables import CurationRound, Namespace, Principal, RunState, Skill
from app.infra.registry import Registry
from app.learning.curation.manage import queue_curation
from app.learning.curation.merging.find import suggest_merges
from app.learning.curation.merging.revise import propose_additions
from app.learning.curation.outdated import withdraw_outdated
from app.learning.curation.pruning import suggest_retirements
from app.learning.curation.refinement.briefs import needing_attention
from app.learning.curation.refinement.methods import refine
from app.learning.curation.suggestions import store_suggestions
from app.skills.lookup import SkillPath

CURATOR = "skillyard-curator"

log = logging.getLogger(__name__)


def curate_daily(registry: Registry) -> None:
    curator = act_as(registry, CURATOR)
    with registry.db.transaction() as session:
        for namespace_id in session.scalars(select(Namespace.id).where(Namespace.curation)).all():
            queue_curation(session, curator, namespace_id, "curate")


def propose_retirements(registry: Registry, *, namespace_id: int) -> None:
    """Queued by an induction, so that outgrown skills need not wait for a curation round."""
    with registry.db.transaction() as session:
        retirements = suggest_retirements(session, session.get_one(Namespace, namespace_id))
        store_suggestions(session, namespace_id, "retire", retirements)


def run_curation(registry: Registry, *, namespace_id: int, run_id: int) -> None:
    with registry.db.read() as session:
        run = session.get_one(CurationRound, (namespace_id, run_id))
        namespace = session.get_one(Namespace, namespace_id)
        name = session.get_one(Principal, run.principal_id).name
    if run.state != "queued":
        return
    caller = Caller(run.principal_id, name, run.role, (namespace_id,))
    state: RunState = "done"
    try:
        if run.method == "curate":
            result = _curate(registry, namespace)
        else:
            result = _revise(registry, caller, namespace, run)
    except SkillyardError as error:
        state, result = "failed", {"detail": error.detail}
    except OUTAGE_ERRORS:
        raise  # The job is retried.
    except Exception:
        # A retry would fail in the same way, so the failure is recorded and the job ends.
        log.exception("A curation run failed.")
        state, result = "failed", {"detail": "The server failed. Its log has the cause."}
    with registry.db.transaction() as session:
        run = session.get_one(CurationRound, (namespace_id, run_id))
        run.state, run.result, run.finished_at = state, result, datetime.now(UTC)


def _curate(registry: Registry, namespace: Namespace) -> dict[str, Any]:
    curator = act_as(registry, CURATOR)
    withdraw_outdated(registry, curator, namespace.id)
    merges = suggest_merges(registry, namespace.id)
    with registry.db.transaction() as session:
        retirements = suggest_retirements(session, namespace)
        proposals = store_suggestions(session, namespace.id, "merge", merges)
        proposals += store_suggestions(session, namespace.id, "retire", retirements)
        troubled = session.scalars(
            select(Skill.name).where(Skill.namespace_id == namespace.id, needing_attention())
        ).all()

    revisions = 0
    for name in troubled:
        # One skill that cannot be revised just now must not stop the round.
        with suppress(SkillyardError):
            path = SkillPath(namespace.name, name)
            revisions += bool(
                refine(registry, curator, path, "description", automatic=True)
                or refine(registry, curator, path, "fold", automatic=True)
            )
    return {"proposals": proposals, "revisions": revisions}


def _revise(
    registry: Registry, caller: Caller, namespace: Namespace, run: CurationRound
) -> dict[str, Any]:
    with registry.db.read() as session:
        source = session.get(Skill, (namespace.id, run.source_id)) if run.source_id else None
        # The skill that stays may itself have been merged since this was queued.
        skill_id = (source and source.merged_into_id) or run.skill_id
        skill = session.get_one(Skill, (namespace.id, skill_id))
    path = SkillPath(namespace.name, skill.name)
    if run.method in ("fold", "model", "description"):
        published = refine(registry, caller, path, run.method)
    elif source is not None:
        published = propose_additions(registry, caller, path, source)
    else:
        raise Conflict("unknown_method", f"This server cannot do a {run.method} run.")
    if not published:
        return {"name": skill.name, "detail": "There was nothing to change."}
    return {"name": skill.name, "version": published.version, "revisions": 1}
