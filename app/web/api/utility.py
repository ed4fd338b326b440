from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request

from app.evidence.utility import preview, read, version_scores
from app.evidence.utility.preview import Preview, PreviewRequest
from app.evidence.utility.read import ReportQuery
from app.evidence.utility.report import Report
from app.evidence.utility.version_scores import UtilityQuery, UtilityView
from app.retrieval.search.unanswered import unanswered_by_namespace, unanswered_by_skills
from app.settings import Settings
from app.web.api.paths import SKILL, SkillInPath
from app.web.http.authenticated_route import (
    AuthenticatedRoute,
    CurrentCaller,
    CurrentRegistry,
    authenticated_router,
)
from app.web.http.bodies import BodyLimit


class PreviewRoute(AuthenticatedRoute):
    def body_limit(self, request: Request, settings: Settings) -> BodyLimit:
        return BodyLimit(settings.max_skill_bytes, "SKILLYARD_MAX_SKILL_BYTES")


router = authenticated_router("utility")
preview_router = APIRouter(prefix="/v1", tags=["utility"], route_class=PreviewRoute)


@router.get(SKILL + "/utility", responses={410: {}})
def get_utility(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    skill: SkillInPath,
    query: Annotated[UtilityQuery, Query()],
) -> UtilityView:
    """How well the description fits the namespace's tasks. Null while those are too few."""
    return version_scores.get_utility(registry, caller, skill, query.version)


@router.get("/utility")
def get_utility_report(
    registry: CurrentRegistry, caller: CurrentCaller, query: Annotated[ReportQuery, Query()]
) -> Report:
    """How a namespace's served skills fit its tasks, and which tasks they leave uncovered."""
    return read.report_on_namespace(registry, caller, query, unanswered_by_namespace)


async def _count_skills(registry: CurrentRegistry, request: Request) -> None:
    """Refuses too many skills before validation, which takes a second for 100,000 of them."""
    sent = getattr(request.state, "json", None)
    if isinstance(sent, dict):
        lists = (sent.get("skills"), sent.get("files"))
        preview.check_size(registry, sum(len(each) for each in lists if isinstance(each, list)))


@preview_router.post("/utility/preview", dependencies=[Depends(_count_skills)])
def preview_utility(
    registry: CurrentRegistry, caller: CurrentCaller, body: PreviewRequest
) -> Preview:
    """The same report on skills and tasks that you send. Nothing is published or stored."""
    return preview.preview(registry, caller, body, unanswered_by_skills)
