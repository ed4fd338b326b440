from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request

from app.evidence.evals import added_cases, read, runs, steps, uploads
from app.evidence.evals.added_cases import AddedCaseView, CaseAdded, NewCase
from app.evidence.evals.uploads import UploadedResults
from app.evidence.evals.views import (
    EvalRunDetail,
    EvalRunView,
    EvalSteps,
    RunOptions,
    StartedEval,
    StepResult,
    VersionEvals,
)
from app.infra.db.paging import Page
from app.web.api.paths import SKILL, VERSION, IdInPath, NumberInPath, Paging, SkillInPath
from app.web.api.publish import SKILL_BODY, PublishRoute, SkillQuery, raw_body, read_package
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router
from app.wire import MAX_INT32

router = authenticated_router("evals")
upload_router = APIRouter(prefix="/v1", tags=["evals"], route_class=PublishRoute)

RunInPath = Annotated[str, Path(examples=["3f2b8c1e-6a0d-4c57-9b1e-0d8f4a7c2e95"])]


class EvalQuery(SkillQuery, RunOptions):
    pass


@router.get(VERSION + "/evals", responses={410: {}})
def get_evals(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, number: NumberInPath
) -> VersionEvals:
    """How search would route prompts to the version, and the runs of its evals."""
    return read.get_evals(registry, caller, skill, number)


@router.post(VERSION + "/evals", status_code=202, responses={409: {}, 410: {}})
def start_version_eval(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    skill: SkillInPath,
    number: NumberInPath,
    options: RunOptions,
) -> StartedEval:
    """Start or resume a run. Unless the registry runs it, you then take its `steps`."""
    return runs.start_for_version(registry, caller, skill, number, options)


@router.post(VERSION + "/evals/results", status_code=201, responses={410: {}})
def upload_eval_results(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    skill: SkillInPath,
    number: NumberInPath,
    request: UploadedResults,
) -> EvalRunView:
    """Store the results of skill-creator or `claude plugin eval`."""
    return uploads.upload_results(registry, caller, skill, number, request)


@upload_router.post(
    "/eval-runs", status_code=202, responses={409: {}}, openapi_extra={"requestBody": SKILL_BODY}
)
def start_eval(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    request: Request,
    body: Annotated[bytes, Depends(raw_body)],
    query: Annotated[EvalQuery, Query()],
) -> StartedEval:
    """Start or resume a run of a skill without publishing it. It takes a publish's bodies."""
    naming = SkillQuery(namespace=query.namespace, name=query.name, folder=query.folder)
    package, options = read_package(registry, caller, request, body, naming)
    return runs.start_for_package(registry, caller, options.namespace, package, query)


@router.get("/eval-runs/{id}")
def get_eval_run(registry: CurrentRegistry, caller: CurrentCaller, id: RunInPath) -> EvalRunDetail:
    """With each case's outputs and grades. For whoever ran it, the author and reviewers."""
    return read.get_run(registry, caller, id)


@router.get("/eval-runs/{id}/steps", responses={410: {}})
def get_eval_steps(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    id: RunInPath,
    limit: Annotated[int, Query(ge=0, le=8)] = 1,
) -> EvalSteps:
    """What to ask your agent or your judge next. For whoever started the run."""
    return steps.next_steps(registry, caller, id, limit)


@router.put("/eval-runs/{id}/steps/{position}")
def put_eval_step(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    id: RunInPath,
    position: Annotated[int, Path(ge=0, le=MAX_INT32, examples=[0])],
    result: StepResult,
) -> EvalRunView:
    """Say what came of a step. The registry grades it."""
    return steps.submit_result(registry, caller, id, position, result)


@router.get(SKILL + "/cases")
def list_added_cases(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, page: Paging
) -> Page[AddedCaseView]:
    """The cases that were made from episodes. For reviewers."""
    return added_cases.list_cases(registry, caller, skill, page)


@router.post(SKILL + "/cases", status_code=201, responses={409: {}})
def add_case(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, request: NewCase
) -> CaseAdded:
    """Make a case from a failed episode. Only reviewers see and run it, and it goes with that."""
    return added_cases.add_case(registry, caller, skill, request)


@router.delete(SKILL + "/cases/{id}", status_code=204)
def remove_case(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, id: IdInPath
) -> None:
    """Remove a case that was made from an episode, with its outputs. For reviewers."""
    added_cases.remove_case(registry, caller, skill, id)
