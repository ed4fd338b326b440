"""A brief says what goes wrong with a skill, how often and for whom, or holds its draft."""

from pydantic import Field
from sqlalchemy import ColumnElement, and_, exists, func, or_, select
from sqlalchemy.orm import Session

from app.access import Caller, within_reach
from app.evidence.experience.lookup import subject_version
from app.evidence.experience.memory import known_by
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import (
    BriefClaim,
    Lesson,
    Namespace,
    Principal,
    ReportTally,
    Skill,
    Version,
)
from app.infra.registry import Registry
from app.learning.curation.pruning import of_served_version
from app.learning.curation.refinement.claims import Claim, current_claim
from app.learning.curation.refinement.drafts import (
    Draft,
    find_briefed_skill,
    find_draft,
    is_draft,
    read_draft,
)
from app.learning.curation.refinement.maturity import has_matured
from app.learning.curation.refinement.problems import BriefProblem, find_problems
from app.skills.lookup import IS_SERVED, OF_SKILL, SkillPath, find_content, find_skill, versions_of
from app.skills.views import VersionRef
from app.wire import Reference

MIN_COMPLAINTS = 2

_COMPLAINTS = (
    select(
        func.coalesce(
            func.sum(func.greatest(ReportTally.failures, ReportTally.hurt, ReportTally.unused)), 0
        )
    )
    .where(of_served_version(ReportTally))
    .scalar_subquery()
)
_CLAIM_OF_SKILL = and_(
    BriefClaim.namespace_id == Skill.namespace_id,
    BriefClaim.skill_id == Skill.id,
    BriefClaim.expires_at > func.now(),
)


class BriefsQuery(PageRequest):
    namespace: Reference | None = None
    drafts: bool = Field(False, description="List mined skills to write up, and not repairs.")


class BriefSummary(Claim, VersionRef):
    complaints: int = Field(description="Reports of failure, harm or no use.")


class Brief(Claim, VersionRef):
    problems: list[BriefProblem]
    revision: int | None = Field(description="A revision that waits for review, or is on trial.")
    mature: bool = Field(description="The last refinement changed too little to go on.")
    draft: Draft | None = Field(None, description="Set if it is mined, and not written up yet.")


def needing_attention() -> ColumnElement[bool]:
    """A filter on skills: served, and with complaints, a recurring lesson or failing tests."""
    recurring = exists().where(
        Lesson.namespace_id == Skill.namespace_id,
        Lesson.skill_id == Skill.id,
        Lesson.active,
        Lesson.reporters > 1,
        Lesson.newest_version >= Skill.served_version,
        known_by(Skill.served_version),
    )
    failing = exists().where(of_served_version(Version), Version.tests_state == "failed")
    failing = failing.correlate(Skill)
    return and_(
        Skill.served_version.is_not(None), or_(_COMPLAINTS >= MIN_COMPLAINTS, recurring, failing)
    )


def list_briefs(registry: Registry, caller: Caller, query: BriefsQuery) -> Page[BriefSummary]:
    """Skills that need a revision, and have none under way."""
    revised = exists().where(OF_SKILL, Version.number > Skill.served_version, _under_way())
    to_repair = and_(IS_SERVED, needing_attention(), ~revised.correlate(Skill))
    with registry.db.read() as session:
        briefs = (
            select(
                Namespace.name.label("namespace"),
                Skill.name,
                Version.number.label("version"),
                _COMPLAINTS.label("complaints"),
                Principal.name.label("claimed_by"),
                BriefClaim.expires_at.label("claim_expires_at"),
            )
            .join_from(Namespace, Skill)
            .join(Version, OF_SKILL)
            .outerjoin(BriefClaim, _CLAIM_OF_SKILL)
            .outerjoin(Principal, Principal.id == BriefClaim.principal_id)
            .where(within_reach(session, caller, Skill.namespace_id, query.namespace))
            .where(is_draft() if query.drafts else to_repair)
        )
        caller.require("agent")
        return paginate(
            session,
            briefs,
            query,
            by=[Skill.namespace_id, Skill.name],
            render=BriefSummary.model_validate,
        )


def get_brief(
    registry: Registry, caller: Caller, path: SkillPath, *, with_draft: bool = False
) -> Brief:
    """If `with_draft` is set and the skill has a draft, even a pending one, briefs that draft."""
    with registry.db.read() as session:
        if with_draft:
            skill = find_briefed_skill(session, caller, path)
        else:
            skill = find_skill(session, caller, path, "agent")
        draft = find_draft(session, skill) if with_draft else None
        version = draft or find_content(
            session, caller, skill, subject_version(session, caller, skill, None)
        )
        claim = current_claim(session, skill)
        return Brief(
            namespace=path.namespace,
            name=skill.name,
            version=version.number,
            problems=find_problems(session, caller, version),
            revision=revision_under_way(session, skill, version),
            mature=has_matured(session, version),
            draft=draft and read_draft(registry, session, caller, draft),
            claimed_by=claim and claim.name,
            claim_expires_at=claim and claim.expires_at,
        )


def revision_under_way(session: Session, skill: Skill, base: Version) -> int | None:
    newer = select(func.max(Version.number)).where(versions_of(skill), _under_way())
    return session.scalar(newer.where(Version.number > base.number))


def _under_way() -> ColumnElement[bool]:
    # A revision whose tests failed is unlikely to be approved, so it does not block a new one.
    waits = and_(
        Version.status == "pending", Version.origin.is_not(None), Version.tests_state != "failed"
    )
    return or_(waits, and_(Version.status == "approved", Version.rollout == "candidate"))
