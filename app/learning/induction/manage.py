"""Asking for an induction, and seeing what came of it. `jobs.py` does the work."""

from datetime import datetime

from pydantic import Field
from sqlalchemy import ColumnElement, Select, and_, exists, select, true
from sqlalchemy.orm import Session

from app.access import Caller, audit, find_namespace, within_reach, write
from app.errors import NotFound
from app.infra import jobs
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import (
    Episode,
    InducedVersion,
    Induction,
    InductionState,
    Namespace,
    Skill,
    Status,
    Version,
)
from app.infra.job_types import RunInduction
from app.infra.registry import Registry
from app.learning.induction.jobs import load_batch
from app.learning.induction.options import InductionOptions, Method
from app.learning.induction.with_model import (
    IS_CODING_SESSION,
    Estimate,
    estimate_reading,
    require_chat,
)
from app.skill_format import Kind
from app.skills.lookup import OF_SKILL
from app.skills.views import VersionRef
from app.wire import Reference, Reply, example


class NewInduction(InductionOptions):
    model_config = example(namespace="default", max_workflows=200)

    namespace: Reference | None = None


class InductionsQuery(PageRequest):
    namespace: Reference | None = None


class MadeVersion(VersionRef):
    kind: Kind
    status: Status


class InductionSummary(Reply):
    id: int
    namespace: str
    method: Method
    online: bool = Field(description="Arriving episodes set it off, and nobody asked for it.")
    state: InductionState
    detail: str | None = Field(
        None, description="Why it failed, found nothing or left work undone."
    )
    episodes: int = Field(0, description="How many it read.")
    unchanged: int = Field(0, description="Skills that it found again, with no cause to revise.")
    skipped: int = Field(
        0, description="Skills that people have edited or refused, or that are over a limit."
    )
    requests: int = Field(0, description="How many the model has answered so far.")
    tokens: int = Field(0, description="Of those requests and their replies.")
    created_at: datetime
    finished_at: datetime | None


class InductionView(InductionSummary):
    versions: list[MadeVersion] = Field(description="Those that it made, callees first.")


def start_induction(registry: Registry, caller: Caller, request: NewInduction) -> InductionView:
    if request.method != "mining":
        require_chat(registry)
    return _start(registry, caller, request)


def estimate_induction(registry: Registry, caller: Caller, request: NewInduction) -> Estimate:
    with registry.db.read() as session:
        namespace = find_namespace(session, caller, request.namespace, "agent")
    if request.method == "mining":
        return Estimate()
    chat = require_chat(registry)
    return estimate_reading(registry, chat, load_batch(registry, namespace.id, request, 0))


@write
def _start(session: Session, caller: Caller, request: NewInduction) -> InductionView:
    namespace = find_namespace(session, caller, request.namespace, "agent")
    options = InductionOptions.model_validate(request.model_dump(exclude={"namespace"}))
    has_sessions = exists().where(Episode.namespace_id == namespace.id, IS_CODING_SESSION)
    if options.method == "notes" and session.scalar(select(has_sessions)):
        # The model adds to the routines that are mined from coding sessions, so those come first.
        mining = options.model_copy(update={"method": "mining"})
        queue_induction(session, namespace.id, mining, caller.principal_id)
    induction = queue_induction(session, namespace.id, options, caller.principal_id)
    audit.record(
        session,
        caller.principal_id,
        "induction.start",
        namespace_id=namespace.id,
        induction=induction.id,
    )
    return InductionView(**dict(_summary(namespace.name, induction)), versions=[])


def queue_induction(
    session: Session, namespace_id: int, options: InductionOptions, principal_id: int | None
) -> Induction:
    induction = Induction(
        namespace_id=namespace_id,
        principal_id=principal_id,
        options=options.model_dump(mode="json"),
    )
    session.add(induction)
    session.flush()
    # Jobs with equal arguments never run at once, so a namespace runs one induction at a time.
    jobs.enqueue(session, RunInduction(namespace_id=namespace_id))
    return induction


def get_induction(registry: Registry, caller: Caller, induction_id: int) -> InductionView:
    with registry.db.read() as session:
        row = session.execute(
            _readable(session, caller).where(Induction.id == induction_id)
        ).first()
        if row is None:
            raise NotFound("induction_not_found", "No induction that you can read has this id.")
        namespace, induction = row
        made = session.execute(
            select(Skill.name, Version.number.label("version"), Version.kind, Version.status)
            .select_from(InducedVersion)
            .join(Version)
            .join(Skill, OF_SKILL)
            .where(_made_by(induction))
            .order_by(Version.created_at)
        )
        return InductionView(
            **dict(_summary(namespace, induction)),
            versions=[MadeVersion(namespace=namespace, **row._asdict()) for row in made],
        )


def list_inductions(
    registry: Registry, caller: Caller, query: InductionsQuery
) -> Page[InductionSummary]:
    with registry.db.read() as session:
        return paginate(
            session,
            _readable(session, caller, query.namespace),
            query,
            by=[Induction.id],
            render=lambda row: _summary(row[0], row[1]),
            descending=True,
        )


def _readable(
    session: Session, caller: Caller, namespace: str | None = None
) -> Select[str, Induction]:
    return (
        select(Namespace.name, Induction)
        .join(Induction)
        .where(
            within_reach(session, caller, Namespace.id, namespace),
            true()
            if caller.has_role("reviewer")
            else Induction.principal_id == caller.principal_id,
        )
    )


def _made_by(induction: Induction) -> ColumnElement[bool]:
    return and_(
        InducedVersion.namespace_id == induction.namespace_id,
        InducedVersion.induction_id == induction.id,
    )


def _summary(namespace: str, induction: Induction) -> InductionSummary:
    return InductionSummary(
        id=induction.id,
        namespace=namespace,
        method=induction.options["method"],
        online=induction.principal_id is None,
        state=induction.state,
        created_at=induction.created_at,
        finished_at=induction.finished_at,
        **induction.result,
    )
