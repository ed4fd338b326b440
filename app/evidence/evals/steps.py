"""Handing out a run's next steps, and taking in what came of them."""

import base64
from collections.abc import Sequence
from functools import cache

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from app.access import Caller
from app.errors import NotFound
from app.evidence.evals.cases import CaseKey, cases_of
from app.evidence.evals.grading import NotGradable, grade_by_code, refuse_leak, score_of
from app.evidence.evals.judging import Judgement, blinded_record, judge_messages, read_judgement
from app.evidence.evals.read import find_run, view_of
from app.evidence.evals.summary import OPEN, lock_skill, settle
from app.evidence.evals.tasks import USUAL_ROOM, agent_prompt, chat_messages
from app.evidence.evals.views import (
    EncodedFile,
    EvalRunView,
    EvalStep,
    EvalSteps,
    Grade,
    StepResult,
)
from app.infra import jobs
from app.infra.db.tables import Arm, EvalAttempt, EvalRun, Skill
from app.infra.job_types import AdvanceEval
from app.infra.providers.chat import response_format
from app.infra.registry import Registry
from app.settings import KIB
from app.skill_format import File, Limits, Redactor, redact_text
from app.skill_format.archives import read_archive
from app.skill_format.evals import Case
from app.skill_format.evals.places import inputs_of, without_evals
from app.skills.downloads import load_whole
from app.skills.lookup import find_content, is_named
from app.text import cut_middle

MAX_OUTPUT_BYTES = 16 * KIB
_MAX_ERROR_BYTES = 1000


def next_steps(registry: Registry, caller: Caller, id: str, limit: int) -> EvalSteps:
    """The same steps are given until their results come, so a client that dies loses nothing."""
    caller.require("agent")
    with registry.db.read() as session:
        run = find_run(session, caller, id, own=True)
        attempts = session.scalars(open_attempts(run, for_registry=False).limit(limit)).all()
        if any(attempt.added_id for attempt in attempts):
            caller.require("reviewer")  # The principal may have tokens of several roles.
        return EvalSteps(
            run=view_of(session, run),
            steps=steps_for(registry, session, caller, run, attempts, USUAL_ROOM),
            registry_is_busy=session.scalar(open_attempts(run, for_registry=True).limit(1))
            is not None,
        )


def submit_result(
    registry: Registry, caller: Caller, id: str, position: int, result: StepResult
) -> EvalRunView:
    caller.require("agent")
    with registry.db.read() as session:
        run = find_run(session, caller, id, own=True)
    return record_result(registry, run, position, result, by_registry=False)


def open_attempts(run: EvalRun, *, for_registry: bool) -> Select[EvalAttempt]:
    return (
        select(EvalAttempt)
        .filter_by(namespace_id=run.namespace_id, run_id=run.id)
        .where(EvalAttempt.state.in_(_states(run, for_registry)))
        .order_by(EvalAttempt.position)
    )


def continue_later(session: Session, run: EvalRun) -> None:
    if session.scalar(open_attempts(run, for_registry=True).limit(1)):
        jobs.enqueue(session, AdvanceEval(namespace_id=run.namespace_id, id=str(run.id)))


def steps_for(
    registry: Registry,
    session: Session,
    caller: Caller,
    run: EvalRun,
    attempts: Sequence[EvalAttempt],
    room: int,
) -> list[EvalStep]:
    @cache
    def files_of(arm: Arm) -> list[File]:
        number = run.served_version if arm == "served" else run.number
        if arm == "without":
            return []
        if number is None:
            return read_archive(run.archive or b"", Limits.from_settings(registry.settings))[0]
        named = Skill.namespace_id == run.namespace_id, is_named(run.namespace_id, run.name)
        skill = session.scalars(select(Skill).where(*named)).one()
        return load_whole(session, skill, find_content(session, caller, skill, number))

    def step(attempt: EvalAttempt, case: Case) -> EvalStep:
        if attempt.state == "answered":
            return _judging(attempt, case, room)
        inputs = inputs_of(case, files_of("with")) if case.files else []
        return _task(run, attempt, case.prompt, inputs, without_evals(files_of(attempt.arm)), room)

    cases = cases_of(session, run) if attempts else {}
    return [step(each, cases[CaseKey(each.case_id, each.added_id)].case) for each in attempts]


def record_result(
    registry: Registry, run: EvalRun, position: int, result: StepResult, *, by_registry: bool
) -> EvalRunView:
    """A result for a step that is no longer open changes nothing, so a retry is safe."""
    key = (run.namespace_id, run.id, position)
    state = "waiting" if result.kind == "task" else "answered"
    with registry.db.read() as session:
        run, attempt = session.get(EvalRun, key[:2]) or run, session.get(EvalAttempt, key)
        if attempt is None:
            raise NotFound("step_not_found", f"The run has no step {position}. Ask for its steps.")
        if attempt.state != state or state not in _states(run, by_registry):
            return view_of(session, run)
        case = cases_of(session, run)[CaseKey(attempt.case_id, attempt.added_id)].case
    changes = _changes(run.name, attempt, case, result)
    with registry.db.transaction() as session:
        skill = lock_skill(session, run.namespace_id, run.name)
        locked = session.get(EvalRun, key[:2], with_for_update={"of": EvalRun})
        if locked is None:
            raise NotFound("eval_not_found", "The run was deleted meanwhile.")
        if (attempt := session.get(EvalAttempt, key)) and attempt.state == state:
            _apply(attempt, changes, result)
            if result.kind == "task":
                locked.model = locked.model or result.model or None
            settle(session, skill, locked)
            if attempt.state == "answered" and not by_registry:
                continue_later(session, locked)
        return view_of(session, locked)


def _states(run: EvalRun, for_registry: bool) -> list[str]:
    """The states in which an attempt awaits the registry, or else the client."""
    is_registrys = {"waiting": run.source == "registry", "answered": run.registry_judges}
    return [s for s in OPEN if is_registrys[s] == for_registry and run.state == "running"]


def _task(
    run: EvalRun,
    attempt: EvalAttempt,
    prompt: str,
    inputs: list[File],
    skill: list[File],
    room: int,
) -> EvalStep:
    messages = [{"role": "user", "content": agent_prompt(prompt, inputs)}]
    if run.mode == "chat":
        messages, inputs, skill = chat_messages(prompt, inputs, skill, room), [], []
    return EvalStep(
        position=attempt.position,
        kind="task",
        case=attempt.case_id,
        arm=attempt.arm,
        messages=messages,
        skill=list(map(_encoded, skill)),
        inputs=list(map(_encoded, inputs)),
    )


def _judging(attempt: EvalAttempt, case: Case, room: int) -> EvalStep:
    return EvalStep(
        position=attempt.position,
        kind="judging",
        case=attempt.case_id,
        arm=None,
        messages=judge_messages(case, attempt.record or "", attempt.error, room),
        response_format=response_format(Judgement),
    )


def _encoded(file: File) -> EncodedFile:
    content = base64.b64encode(file.content).decode()
    return EncodedFile(path=file.path, content=content, executable=file.executable)


def _changes(name: str, attempt: EvalAttempt, case: Case, result: StepResult) -> dict[str, object]:
    if result.error is not None:
        who = "The judge failed: " if result.kind == "judging" else ""
        cause = cut_middle(redact_text(who + result.error), _MAX_ERROR_BYTES)
        return {"state": "error", "error": cause}
    try:
        if result.kind == "task":
            return _answered(name, attempt.arm, case, result)
        judged = read_judgement(case, attempt.record or "", result.output)
        return _graded([*map(Grade.model_validate, attempt.grades), *judged])
    except NotGradable as fault:
        # A judge is told what was wrong, and asked once more.
        may_retry = result.kind == "judging" and attempt.error is None
        return {"state": "answered" if may_retry else "error", "error": str(fault)}


def _answered(name: str, arm: Arm, case: Case, result: StepResult) -> dict[str, object]:
    """Patterns see the answer as it came. What is stored, or judged, has its secrets redacted."""
    refuse_leak(name, arm, result)
    grades, record = grade_by_code(case.checks, result), blinded_record(name, result)
    output, redactor = cut_middle(result.output, MAX_OUTPUT_BYTES), Redactor()
    redactor.read([record, output])
    for grade in grades:
        grade.evidence = redactor.text(grade.evidence)
    changes = {"output": redactor.text(output), "tokens": result.tokens, "seconds": result.seconds}
    if len(grades) == len(case.checks):
        return changes | _graded(grades)
    so_far = [grade.model_dump() for grade in grades]
    return changes | {"state": "answered", "grades": so_far, "record": redactor.text(record)}


def _graded(grades: list[Grade]) -> dict[str, object]:
    return {
        "state": "graded",
        "grades": [grade.model_dump() for grade in grades],
        "score": score_of(grades),
        "record": None,
        "error": None,
    }


def _apply(attempt: EvalAttempt, changes: dict[str, object], result: StepResult) -> None:
    for field, value in changes.items():
        setattr(attempt, field, value)
    attempt.spent_tokens += result.tokens or 0
    if result.cost_usd is not None:
        attempt.spent_usd = (attempt.spent_usd or 0) + result.cost_usd
