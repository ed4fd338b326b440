from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request

from app.skills.test_runs import unpublished
from app.skills.test_runs.results import TestsReport, read_report
from app.skills.test_runs.unpublished import StartedRun, UnpublishedRun
from app.skills.test_runs.versions import rerun_tests
from app.web.api.paths import VERSION, NumberInPath, SkillInPath
from app.web.api.publish import SKILL_BODY, PublishRoute, SkillQuery, raw_body, read_package
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router

router = authenticated_router("tests")
upload_router = APIRouter(prefix="/v1", tags=["tests"], route_class=PublishRoute)


@router.get(VERSION + "/tests", responses={410: {}})
def get_tests(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, number: NumberInPath
) -> TestsReport:
    """The result and the log of the version's own tests."""
    return read_report(registry, caller, skill, number)


@router.post(VERSION + "/tests", status_code=202, responses={409: {}, 410: {}})
def rerun_version_tests(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, number: NumberInPath
) -> TestsReport:
    """Queue the version's tests again. For reviewers."""
    return rerun_tests(registry, caller, skill, number)


@upload_router.post(
    "/test-runs", status_code=202, responses={429: {}}, openapi_extra={"requestBody": SKILL_BODY}
)
def start_test_run(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    request: Request,
    body: Annotated[bytes, Depends(raw_body)],
    query: Annotated[SkillQuery, Query()],
) -> StartedRun:
    """Check and test a skill without publishing it. It takes the same bodies as a publish."""
    package, options = read_package(registry, caller, request, body, query)
    return unpublished.start_run(registry, caller, options.namespace, package)


@router.get("/test-runs/{id}")
def get_test_run(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    id: Annotated[str, Path(examples=["3f2b8c1e-6a0d-4c57-9b1e-0d8f4a7c2e95"])],
) -> UnpublishedRun:
    """For whoever started it, for an hour."""
    return unpublished.read_run(registry, caller, id)
