"""The cases of a run: which checks count, and which cases are left with any."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.evidence.evals.views import LeftOut, LeftOutBecause
from app.infra.db.tables import AddedCase, Episode, EvalMode, EvalRun, Skill
from app.skill_format.evals import Case, Check
from app.skill_format.evals.purposes import UseOfSkill, needs_tools
from app.skills.lookup import is_named

AGREES = "It agrees in substance with the expected answer."


class CaseKey(NamedTuple):
    case_id: str
    added_id: int | None = None


class PlannedCase(BaseModel):
    # It has only the checks that count.
    case: Case
    left_out: list[LeftOut]


def plan_case(case: Case, use: UseOfSkill, mode: EvalMode, has_judge: bool) -> PlannedCase:
    def objection(check: Check) -> LeftOutBecause | None:
        if use.is_all_of(check):
            return "uses_skill"
        reads_calls = check.tools or check.target == "actions"
        if (mode == "chat" and needs_tools(check)) or (mode == "command" and reads_calls):
            return "needs_tools"
        return "needs_judge" if check.kind == "prose" and not has_judge else None

    objections = {check: objection(check) for check in case.checks if check.weight}
    if case.expected and all(objections.values()):
        objections[Check(AGREES)] = objection(Check(case.expected))
    return PlannedCase(
        case=replace(case, checks=tuple(check for check, why in objections.items() if not why)),
        left_out=[
            LeftOut(text=check.text, because=why) for check, why in objections.items() if why
        ],
    )


def added_cases(
    session: Session, namespace_id: int, name: str, mode: EvalMode, has_judge: bool
) -> dict[CaseKey, PlannedCase]:
    """The cases that reviewers made from episodes.

    They must go when their episode is deleted, so a run keeps no copy and reads them each time.
    """
    rows = session.execute(
        select(AddedCase.id, func.coalesce(AddedCase.prompt, Episode.task, ""), AddedCase.checks)
        .join_from(AddedCase, Episode)
        .join_from(AddedCase, Skill)
        .where(AddedCase.namespace_id == namespace_id, is_named(namespace_id, name))
        .order_by(AddedCase.id)
    )
    use, planned = UseOfSkill(name, []), {}
    for id, prompt, checks in rows:
        case = Case(f"added-{id}", prompt, checks=tuple(map(Check, checks)))
        planned[CaseKey(case.id, id)] = plan_case(case, use, mode, has_judge)
    return planned


def cases_of(session: Session, run: EvalRun) -> dict[CaseKey, PlannedCase]:
    own = keyed([PlannedCase.model_validate(stored) for stored in run.cases])
    return own | added_cases(session, run.namespace_id, run.name, run.mode, run.judge is not None)


def keyed(cases: Sequence[PlannedCase]) -> dict[CaseKey, PlannedCase]:
    return {CaseKey(planned.case.id): planned for planned in cases}
