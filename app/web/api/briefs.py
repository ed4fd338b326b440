from typing import Annotated

from fastapi import Query, Response

from app.infra.db.paging import Page
from app.learning.curation import manage
from app.learning.curation.manage import NewRefinement, RunView
from app.learning.curation.refinement import briefs, claims
from app.learning.curation.refinement.briefs import Brief, BriefsQuery, BriefSummary
from app.learning.curation.refinement.claims import Claim
from app.learning.curation.refinement.methods import Revision, submit_revision
from app.skills.publish import Published
from app.web.api.paths import SKILL, SkillInPath
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router

router = authenticated_router("refinement")


@router.get("/briefs")
def list_briefs(
    registry: CurrentRegistry, caller: CurrentCaller, query: Annotated[BriefsQuery, Query()]
) -> Page[BriefSummary]:
    """Skills that need a revision, and have none under way."""
    return briefs.list_briefs(registry, caller, query)


@router.get(SKILL + "/brief", responses={410: {}})
def get_brief(registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath) -> Brief:
    """What goes wrong with the version served last, how often, for whom, with examples.

    For a mined skill that nobody has written up, it holds the draft and its evidence.
    """
    return briefs.get_brief(registry, caller, skill, with_draft=True)


@router.put(SKILL + "/brief/claim", responses={409: {}})
def claim_brief(registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath) -> Claim:
    """For an hour, no other agent can submit a revision. Claiming again renews it."""
    return claims.claim_brief(registry, caller, skill)


@router.delete(SKILL + "/brief/claim", status_code=204, responses={409: {}})
def release_brief(registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath) -> None:
    """For the claim's holder and reviewers."""
    claims.release_brief(registry, caller, skill)


@router.post(
    SKILL + "/revisions", status_code=201, responses={200: {"model": Published}, 409: {}, 410: {}}
)
def revise_skill(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    response: Response,
    skill: SkillInPath,
    body: Revision,
) -> Published:
    """Answer a brief with your own change. It becomes a pending version."""
    published = submit_revision(registry, caller, skill, body)
    response.status_code = 201 if published.created else 200
    return published


@router.post(SKILL + "/refinements", status_code=202)
def refine_skill(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, body: NewRefinement
) -> RunView:
    """Have the registry answer the brief. For maintainers; follow it at /v1/curations/{id}."""
    return manage.start_refinement(registry, caller, skill, body)
