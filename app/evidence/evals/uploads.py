"""Storing what other tools measured. Their checks and figures get the same treatment as ours."""

from collections import Counter
from typing import Annotated

from pydantic import Field
from sqlalchemy.orm import Session

from app.access import Caller, write
from app.errors import Invalid
from app.evidence.evals.cases import CaseKey, PlannedCase
from app.evidence.evals.grading import score_of
from app.evidence.evals.read import view_of
from app.evidence.evals.runs import Subject, new_run, served_of, store_cases
from app.evidence.evals.summary import settle
from app.evidence.evals.views import EvalRunView, Grade, LeftOut, RunOptions
from app.infra.db.tables import EvalAttempt
from app.infra.registry import Registry
from app.skill_format import redact_text
from app.skill_format.evals import Case
from app.skill_format.evals.case_lists import MAX_CHECKS
from app.skill_format.evals.model import Unreadable
from app.skill_format.evals.purposes import UseOfSkill
from app.skill_format.evals.results import MAX_ATTEMPTS, Reported, Results, read_results
from app.skills.lookup import SkillPath, find_content, find_skill
from app.text import CleanText, quoted
from app.wire import ModelName, RequestBody, example

_MAX_TEXT = 2000
_SUMMARY = (
    '{"run_summary": {"with_skill": {"pass_rate": {"mean": 0.9}}, '
    '"without_skill": {"pass_rate": {"mean": 0.4}}}}'
)


class UploadedResults(RequestBody):
    model_config = example(files={"benchmark.json": _SUMMARY})

    files: Annotated[dict[CleanText, str], Field(max_length=5000)] = Field(
        description="By path, the text of `benchmark.json`, of `aggregate-result.json`, or of the "
        "JSON files of one iteration of a workspace."
    )
    agent: ModelName | None = None
    model: ModelName | None = None


def upload_results(
    registry: Registry, caller: Caller, path: SkillPath, number: int, request: UploadedResults
) -> EvalRunView:
    with registry.db.read() as session:
        skill = find_skill(session, caller, path, "agent")
        name = find_content(session, caller, skill, number).name or skill.name
    results = _read(request, name)
    cases, attempts = _convert(results, UseOfSkill(name, []))
    options = RunOptions(
        mode="agent",
        agent=request.agent or results.agent,
        model=request.model or " ".join(results.model[:200].split()),
    )
    return _store(registry, caller, path, number, results.tool, options, cases, attempts)


@write
def _store(
    session: Session,
    caller: Caller,
    path: SkillPath,
    number: int,
    tool: str,
    options: RunOptions,
    cases: dict[CaseKey, PlannedCase],
    attempts: list[EvalAttempt],
) -> EvalRunView:
    skill = find_skill(session, caller, path, "agent", lock=True)
    version = find_content(session, caller, skill, number)
    # Results may compare with an older version without naming it, so the served one is assumed.
    has_old = any(attempt.arm == "served" for attempt in attempts)
    served = served_of(session, skill) if has_old and skill.served_version != number else None
    subject = Subject(skill.namespace_id, version.name or skill.name, version.digest, [], number)
    run = new_run(None, caller, subject, served, options)
    run.tool, run.request_hash = tool, ""
    run.repeats = max(Counter((each.case_id, each.arm) for each in attempts).values())
    store_cases(session, run, cases)
    for position, attempt in enumerate(attempts):
        attempt.namespace_id, attempt.run_id, attempt.position = run.namespace_id, run.id, position
    session.add_all(attempts)
    settle(session, skill, run)
    return view_of(session, run)


def _read(request: UploadedResults, name: str) -> Results:
    try:
        results = read_results(request.files)
    except Unreadable as cause:
        raise _refusal(str(cause)) from None
    if len(results.attempts) > MAX_ATTEMPTS:
        raise _refusal(f"they have over {MAX_ATTEMPTS:,} runs")
    if results.skill not in ("", name, "<skill-name>"):
        raise _refusal(f"they are of {quoted(results.skill)}, not of {name}")
    return results


def _convert(
    results: Results, use: UseOfSkill
) -> tuple[dict[CaseKey, PlannedCase], list[EvalAttempt]]:
    cases: dict[CaseKey, PlannedCase] = {}
    attempts = []
    for reported in results.attempts:
        key = CaseKey(reported.case[:100])
        if key not in cases:
            case = Case(key.case_id, redact_text(reported.prompt[:_MAX_TEXT]))
            cases[key] = PlannedCase(case=case, left_out=[])
        grades, left_out = [], cases[key].left_out
        for graded in reported.grades:
            text = redact_text(graded.check.text[:_MAX_TEXT])
            if use.is_all_of(graded.check):
                unscored = LeftOut(text=text, because="uses_skill")
                if len(left_out) < MAX_CHECKS and unscored not in left_out:
                    left_out.append(unscored)
            elif weight := graded.check.weight:
                evidence = redact_text(graded.evidence[:_MAX_TEXT])
                grades.append(
                    Grade(text=text, passed=graded.passed, evidence=evidence, weight=weight)
                )
        if grades or reported.error or not reported.grades:
            attempts.append(_attempt(key, reported, grades))
    arms = {attempt.arm for attempt in attempts}
    if "with" not in arms or len(arms) < 2:
        raise _refusal("they hold no graded runs both with the skill and against a baseline")
    return cases, attempts


def _attempt(key: CaseKey, reported: Reported, grades: list[Grade]) -> EvalAttempt:
    score = score_of(grades) if grades else reported.score
    error = reported.error or ("" if score is not None and score <= 1 else "It has no score.")
    return EvalAttempt(
        case_id=key.case_id,
        arm=reported.arm,
        state="error" if error else "graded",
        error=redact_text(error[:_MAX_TEXT]) or None,
        grades=[grade.model_dump() for grade in grades],
        score=None if error else score,
        tokens=round(reported.tokens) if reported.tokens else None,
        seconds=reported.seconds,
        spent_tokens=round(reported.tokens or 0),
        spent_usd=reported.cost_usd,
    )


def _refusal(cause: str) -> Invalid:
    return Invalid(
        "invalid_results",
        f"The results were not read: {cause}. Send skill-creator's benchmark.json or the folder of "
        "one iteration, or the aggregate-result.json of `claude plugin eval`.",
    )
