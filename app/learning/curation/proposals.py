"""Listing proposals, and a reviewer's decision on one."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import Field
from sqlalchemy import Select, and_, select
from sqlalchemy.orm import Session, aliased

from app.access import Caller, audit, within_reach, write
from app.errors import Conflict, NotFound
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import Namespace, Proposal, ProposalKind, ProposalStatus, Skill
from app.infra.registry import Registry
from app.learning.curation.merging.accept import merge_skills
from app.learning.curation.pruning import called_skills, is_proven
from app.learning.curation.suggestions import lock_proposals
from app.skill_format import redact_text
from app.skills.lookup import lock_skills
from app.skills.mirroring.lookup import DELETED, source_of
from app.skills.retirement import retire_skill
from app.skills.wording import served_by
from app.text import CleanText
from app.wire import Reference, Reply, RequestBody, example


class ProposalsQuery(PageRequest):
    namespace: Reference | None = None
    kind: ProposalKind | None = None
    status: ProposalStatus = "open"


class ProposalView(Reply):
    id: int
    kind: ProposalKind
    namespace: str
    name: str = Field(description="The skill that would leave service.")
    into: str | None = Field(description="In a merge, the skill that stays.")
    cause: str = Field(
        description="`overlap`, `failing`, `costly`, `outgrown`, `unused`, `off_topic` or "
        "`deleted`."
    )
    reason: str
    evidence: dict[str, Any]
    status: ProposalStatus
    created_at: datetime
    decided_at: datetime | None
    notice: str = Field("", description="In the reply to a decision: what is served now, in words.")


class ProposalVerdict(RequestBody):
    model_config = example(decision="dismiss", comment="They are for different products.")

    decision: Literal["accept", "dismiss"]
    comment: Annotated[CleanText, Field(max_length=2000)] | None = None


def list_proposals(registry: Registry, caller: Caller, query: ProposalsQuery) -> Page[ProposalView]:
    with registry.db.read() as session:
        proposals = _views().where(
            within_reach(session, caller, Proposal.namespace_id, query.namespace),
            Proposal.status == query.status,
        )
        caller.require("reviewer")
        if query.kind:
            proposals = proposals.where(Proposal.kind == query.kind)
        return paginate(
            session, proposals, query, by=[Proposal.id], render=ProposalView.model_validate
        )


@write
def decide_proposal(
    session: Session, caller: Caller, proposal_id: int, verdict: ProposalVerdict
) -> ProposalView:
    reachable = within_reach(session, caller, Proposal.namespace_id, None)
    proposal = session.scalar(select(Proposal).where(Proposal.id == proposal_id, reachable))
    if proposal is None:
        raise NotFound("proposal_not_found", "No proposal that you can read has this id.")
    caller.require("reviewer")
    lock_proposals(session, proposal.namespace_id)
    session.refresh(proposal)
    involved = [id_ for id_ in (proposal.skill_id, proposal.into_id) if id_ is not None]
    skills = lock_skills(session, proposal.namespace_id, involved)
    session.refresh(proposal, with_for_update=True)
    if proposal.status != "open":
        raise Conflict(
            "invalid_transition",
            f"This proposal is {proposal.status}. Someone else may have decided first.",
            current_status=proposal.status,
        )

    if verdict.decision == "accept" and proposal.cause != DELETED:
        _refuse_outdated(session, proposal, skills.values())

    skill = skills[proposal.skill_id]
    proposal.status = "accepted" if verdict.decision == "accept" else "dismissed"
    proposal.decided_at = datetime.now(UTC)
    audit.record(
        session,
        caller.principal_id,
        f"proposal.{verdict.decision}",
        namespace_id=skill.namespace_id,
        skill=skill.name,
        proposal=proposal.id,
        reason=proposal.reason,
        comment=verdict.comment and redact_text(verdict.comment),
    )
    if verdict.decision == "accept":
        if proposal.into_id is None:
            retire_skill(session, caller, skill)
        else:
            merge_skills(session, caller, skill, skills[proposal.into_id])
    if proposal.cause == DELETED and (source := source_of(session, skill)):
        source.state = "retired" if verdict.decision == "accept" else "decided"
    this = and_(Proposal.namespace_id == proposal.namespace_id, Proposal.id == proposal.id)
    view = ProposalView.model_validate(session.execute(_views().where(this)).one())
    view.notice = " ".join(served_by(skills[id_]) for id_ in involved)
    return view


def _refuse_outdated(session: Session, proposal: Proposal, skills: Iterable[Skill]) -> None:
    """A proposal can be a day old, so its skill may have been repaired or put to use since."""
    for skill in skills:
        if f"{skill.id}@{skill.served_version}" not in proposal.basis.split():
            change = f"the served version of {skill.name} has changed"
        elif proposal.kind == "retire" and skill.id in called_skills(session, skill.namespace_id):
            change = f"a workflow has come to call {skill.name}"
        elif proposal.kind == "retire" and is_proven(session, skill):
            change = f"a trial has shown that {skill.name} helps"
        else:
            continue
        raise Conflict(
            "outdated_proposal",
            f"Since this was proposed, {change}. Run a curation to look again, or "
            f"{proposal.kind} it yourself.",
        )


def _views() -> Select[*tuple[Any, ...]]:
    survivor = aliased(Skill)
    return (
        select(
            *Proposal.__table__.columns,
            Namespace.name.label("namespace"),
            Skill.name,
            survivor.name.label("into"),
        )
        .join_from(Proposal, Skill)
        .join(Namespace, Namespace.id == Proposal.namespace_id)
        .outerjoin(
            survivor,
            and_(survivor.namespace_id == Proposal.namespace_id, survivor.id == Proposal.into_id),
        )
    )
