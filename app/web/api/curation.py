from typing import Annotated

from fastapi import Query, Response

from app.infra.db.paging import Page
from app.learning.curation import manage, proposals
from app.learning.curation.manage import NewCuration, RunView
from app.learning.curation.merging import withdraw
from app.learning.curation.merging.accept import Merge, merge
from app.learning.curation.promotion import Promotion, promote_to
from app.learning.curation.proposals import ProposalsQuery, ProposalVerdict, ProposalView
from app.skills import retirement
from app.skills.publish import Published
from app.skills.retirement import Retirement
from app.web.api.paths import SKILL, IdInPath, SkillInPath
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router

router = authenticated_router("curation")


@router.post("/curations", status_code=202)
def start_curation(registry: CurrentRegistry, caller: CurrentCaller, body: NewCuration) -> RunView:
    """Look now for skills to merge, retire or revise, as the daily round does. For reviewers."""
    return manage.start_curation(registry, caller, body)


@router.get("/curations/{id}")
def get_curation(registry: CurrentRegistry, caller: CurrentCaller, id: IdInPath) -> RunView:
    """The state of a curation or a refinement."""
    return manage.get_round(registry, caller, id)


@router.get("/proposals")
def list_proposals(
    registry: CurrentRegistry, caller: CurrentCaller, query: Annotated[ProposalsQuery, Query()]
) -> Page[ProposalView]:
    """Proposals to merge or retire skills, oldest first. For reviewers."""
    return proposals.list_proposals(registry, caller, query)


@router.post("/proposals/{id}/reviews", responses={409: {}})
def review_proposal(
    registry: CurrentRegistry, caller: CurrentCaller, id: IdInPath, body: ProposalVerdict
) -> ProposalView:
    """A dismissed proposal does not come back without new evidence."""
    return proposals.decide_proposal(registry, caller, id, body)


@router.post(SKILL + "/retire", responses={409: {}})
def retire_skill(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath
) -> Retirement:
    """Stop serving it. Its versions can still be fetched by number. For reviewers."""
    return retirement.retire(registry, caller, skill)


@router.post(SKILL + "/merge", responses={409: {}})
def merge_skill(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, body: Merge
) -> Retirement:
    """Retire it in favour of another skill, to which its name then resolves. For reviewers."""
    return merge(registry, caller, skill, body)


@router.post(SKILL + "/reinstate")
def reinstate_skill(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath
) -> Retirement:
    """Undo a retirement or a merge. For reviewers."""
    return withdraw.reinstate(registry, caller, skill)


@router.post(SKILL + "/promotions", status_code=201, responses={200: {"model": Published}, 409: {}})
def promote_skill(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    response: Response,
    skill: SkillInPath,
    body: Promotion,
) -> Published:
    """Propose a proven skill to another namespace, as a pending version there. For reviewers."""
    published = promote_to(registry, caller, skill, body)
    response.status_code = 201 if published.created else 200
    return published
