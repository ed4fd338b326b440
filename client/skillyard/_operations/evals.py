import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict, Unpack
from uuid import UUID

from skillyard._calls import (
    Call,
    Flow,
    PageFlow,
    get,
    listing,
    on_disk,
    operation,
    pages,
    parse,
    segment,
    send,
    skill_path,
    version_path,
)
from skillyard._local.eval_results import read_result_files
from skillyard._local.uploads import read_upload
from skillyard._refs import SkillLike
from skillyard.models import (
    AddedCase,
    CaseAdded,
    EvalRun,
    EvalRunDetail,
    EvalStep,
    EvalSteps,
    StartedEval,
    VersionEvals,
)


class EvalOptions(TypedDict, total=False):
    mode: str
    """`registry`, which is the default, or who takes the steps: `chat`, `command` or `agent`."""
    agent: str | None
    model: str | None
    judge: str | None
    repeats: int
    max_tokens: int | None
    fresh: bool


class Evaluating:
    @operation
    def get_evals(self, version: SkillLike) -> Flow[VersionEvals]:
        """How search would route prompts to a version, and the runs of its evals."""
        return get(VersionEvals, f"{version_path(version)}/evals")

    @operation
    def start_eval(self, version: SkillLike, **options: Unpack[EvalOptions]) -> Flow[StartedEval]:
        """Start a run, or resume yours. Unless the registry runs it, you then take its steps."""
        return send(StartedEval, "POST", f"{version_path(version)}/evals", **options)

    @operation
    def start_eval_of_path(
        self,
        path: str | os.PathLike[str],
        *,
        namespace: str | None = None,
        **options: Unpack[EvalOptions],
    ) -> Flow[StartedEval]:
        """Like `start_eval`, for a skill's folder or archive, which is not published."""
        upload = yield from on_disk(lambda: read_upload(Path(path).expanduser()))
        params = {"namespace": namespace, "folder": upload.folder, **options}
        reply = yield Call("POST", "/v1/eval-runs", params, upload.content, upload.media_type)
        return parse(StartedEval, reply)

    @operation
    def get_eval_steps(self, id: UUID | str, *, limit: int = 1) -> Flow[EvalSteps]:
        return get(EvalSteps, f"{_run_path(id)}/steps", limit=limit)

    @operation
    def finish_eval_step(self, /, id: UUID | str, step: EvalStep, **result: Any) -> Flow[EvalRun]:
        """Give its `output` or an `error`, and any of `calls`, `files`, `model`, `tokens`,
        `seconds` and `cost_usd`."""
        path = f"{_run_path(id)}/steps/{step.position:d}"
        return send(EvalRun, "PUT", path, kind=step.kind, **result)

    @operation
    def get_eval_run(self, id: UUID | str) -> Flow[EvalRunDetail]:
        """With each case's outputs and grades."""
        return get(EvalRunDetail, _run_path(id))

    @operation
    def upload_eval_results(
        self,
        version: SkillLike,
        path: str | os.PathLike[str],
        *,
        agent: str | None = None,
        model: str | None = None,
    ) -> Flow[EvalRun]:
        """Store a file or a folder of results from skill-creator or `claude plugin eval`."""
        files = yield from on_disk(lambda: read_result_files(Path(path).expanduser()))
        url = f"{version_path(version)}/evals/results"
        return (yield from send(EvalRun, "POST", url, files=files, agent=agent, model=model))

    @operation
    def add_case(
        self, skill: SkillLike, episode: str, checks: Sequence[str], *, prompt: str | None = None
    ) -> Flow[CaseAdded]:
        """Make a case from a failed episode. Only reviewers see it and run it."""
        path = f"{skill_path(skill)}/cases"
        return send(CaseAdded, "POST", path, episode=episode, checks=checks, prompt=prompt)

    @listing
    def list_added_cases(self, skill: SkillLike) -> PageFlow[AddedCase]:
        return pages(AddedCase, f"{skill_path(skill)}/cases")

    @operation
    def remove_case(self, skill: SkillLike, id: int) -> Flow[None]:
        yield Call("DELETE", f"{skill_path(skill)}/cases/{id:d}")


def _run_path(id: UUID | str) -> str:
    return f"/v1/eval-runs/{segment(str(id))}"
