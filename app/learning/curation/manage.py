"""Asking for curation work, and seeing what came of it. `jobs.py` does the work."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access import Caller, find_namespace, within_reach, write
from app.errors import NotFound
from app.infra import jobs
from app.infra.db.tables import CurationRound, Namespace, RunMethod, RunState
from app.infra.job_types import RunCuration
from app.infra.registry import Registry
from app.skills.lookup import SkillPath, find_skill
from app.skills.maintainers import require_maintainer
from app.wire import Reference, Reply, RequestBody, example


class NewCuration(RequestBody):
    model_config = example(namespace="default")

    namespace: Reference | None = None


class NewRefinement(RequestBody):
    model_config = example(method="fold")

    method: Literal["fold", "model", "description"] = "fold"


class RunView(Reply):
    id: int
    namespace: str
    method: RunMethod
    state: RunState
    detail: str | None = Field(None, description="Why it failed, or changed nothing.")
    name: str | None = Field(None, description="The skill that a refinement revised.")
    version: int | None = Field(None, description="The pending version that it made.")
    proposals: int = Field(0, description="New proposals to merge or retire.")
    revisions: int = Field(0, description="New pending versions.")
    created_at: datetime
    finished_at: datetime | None


@write
def start_curation(session: Session, caller: Caller, request: NewCuration) -> RunView:
    namespace = find_namespace(session, caller, request.namespace, "reviewer")
    return _view(namespace.name, queue_curation(session, caller, namespace.id, "curate"))


@write
def start_refinement(
    session: Session, caller: Caller, path: SkillPath, request: NewRefinement
) -> RunView:
    """A refinement can take minutes, so a repeated request returns the round already queued."""
    skill = find_skill(session, caller, path, "agent", lock=True)
    require_maintainer(session, caller, skill)
    waiting = select(CurationRound).filter_by(
        namespace_id=skill.namespace_id,
        skill_id=skill.id,
        principal_id=caller.principal_id,
        method=request.method,
        state="queued",
    )
    run = session.scalar(waiting) or queue_curation(
        session, caller, skill.namespace_id, request.method, skill.id
    )
    return _view(path.namespace, run)


def get_round(registry: Registry, caller: Caller, run_id: int) -> RunView:
    with registry.db.read() as session:
        row = session.execute(
            select(Namespace.name, CurationRound)
            .join(CurationRound)
            .where(CurationRound.id == run_id, within_reach(session, caller, Namespace.id, None))
        ).first()
    if row is None or not (
        caller.has_role("reviewer") or row.CurationRound.principal_id == caller.principal_id
    ):
        raise NotFound("curation_not_found", "No curation that you can read has this id.")
    return _view(*row)


def queue_curation(
    session: Session,
    caller: Caller,
    namespace_id: int,
    method: RunMethod,
    skill_id: int | None = None,
    source_id: int | None = None,
) -> CurationRound:
    run = CurationRound(
        namespace_id=namespace_id,
        method=method,
        skill_id=skill_id,
        source_id=source_id,
        principal_id=caller.principal_id,
        role=caller.role,
    )
    session.add(run)
    session.flush()
    jobs.enqueue(session, RunCuration(namespace_id=namespace_id, run_id=run.id))
    return run


def _view(namespace: str, run: CurationRound) -> RunView:
    fields: dict[str, Any] = {
        name: getattr(run, name) for name in ("id", "method", "state", "created_at", "finished_at")
    }
    return RunView(namespace=namespace, **fields, **run.result)
