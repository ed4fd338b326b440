from typing import Annotated

from fastapi import Query

from app.infra.db.paging import Page
from app.learning.induction import manage, sources
from app.learning.induction.manage import (
    InductionsQuery,
    InductionSummary,
    InductionView,
    NewInduction,
)
from app.learning.induction.sources import SourceView
from app.learning.induction.with_model import Estimate
from app.web.api.paths import VERSION, IdInPath, NumberInPath, Paging, SkillInPath
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router

router = authenticated_router("inductions")


@router.post("/inductions", status_code=202)
def start_induction(
    registry: CurrentRegistry, caller: CurrentCaller, body: NewInduction | None = None
) -> InductionView:
    """Turn a namespace's episodes into skills, which then go through review. For agents."""
    return manage.start_induction(registry, caller, body or NewInduction())


@router.post("/inductions/estimates", responses={409: {}})
def estimate_induction(
    registry: CurrentRegistry, caller: CurrentCaller, body: NewInduction
) -> Estimate:
    """The requests and tokens that it would take. Nothing starts. For agents."""
    return manage.estimate_induction(registry, caller, body)


@router.get("/inductions")
def list_inductions(
    registry: CurrentRegistry, caller: CurrentCaller, query: Annotated[InductionsQuery, Query()]
) -> Page[InductionSummary]:
    """Newest first. Reviewers see them all, and others those that they started."""
    return manage.list_inductions(registry, caller, query)


@router.get("/inductions/{id}")
def get_induction(registry: CurrentRegistry, caller: CurrentCaller, id: IdInPath) -> InductionView:
    """Its state, and the versions that it made."""
    return manage.get_induction(registry, caller, id)


@router.get(VERSION + "/sources")
def list_sources(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    skill: SkillInPath,
    number: NumberInPath,
    page: Paging,
) -> Page[SourceView]:
    """The episodes that it was induced from. For reviewers."""
    return sources.list_sources(registry, caller, skill, number, page)
