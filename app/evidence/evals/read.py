"""Reading a version's evals, and one run with its outputs."""

from collections import defaultdict

from sqlalchemy import ColumnElement, exists, select, true
from sqlalchemy.orm import Session

from app.access import Caller, within_reach
from app.errors import NotFound
from app.evidence.evals.cases import CaseKey, cases_of
from app.evidence.evals.routing import routing_of
from app.evidence.evals.views import (
    AttemptView,
    CaseView,
    EvalRunDetail,
    EvalRunView,
    Summary,
    VersionEvals,
)
from app.evidence.evals.wording import conclusion
from app.infra.db.tables import EvalAttempt, EvalRun, Namespace, Version
from app.infra.registry import Registry
from app.skills.lookup import SkillPath, find_content, find_skill
from app.wire import parse_id

MAX_RUNS = 50


def get_evals(registry: Registry, caller: Caller, path: SkillPath, number: int) -> VersionEvals:
    with registry.db.read() as session:
        skill = find_skill(session, caller, path)
        version = find_content(session, caller, skill, number)
        runs = session.scalars(
            select(EvalRun)
            .filter_by(namespace_id=skill.namespace_id, digest=version.digest)
            .order_by(EvalRun.created_at.desc())
            .limit(MAX_RUNS)
        ).all()
        return VersionEvals(
            routing=routing_of(session, caller, version.key),
            runs=[view_of(session, run) for run in runs],
        )


def get_run(registry: Registry, caller: Caller, id: str) -> EvalRunDetail:
    """Outputs may be private, so only the runner, the version's author and reviewers get them."""
    with registry.db.read() as session:
        run = find_run(session, caller, id)
        of_run = select(EvalAttempt).filter_by(namespace_id=run.namespace_id, run_id=run.id)
        attempts = defaultdict(list)
        for attempt in session.scalars(of_run.order_by(EvalAttempt.position)):
            attempts[CaseKey(attempt.case_id, attempt.added_id)].append(attempt)
        cases = [
            CaseView(
                id=key.case_id,
                prompt=planned.case.prompt,
                expected=planned.case.expected,
                left_out=planned.left_out,
                attempts=list(map(AttemptView.model_validate, attempts[key])),
            )
            for key, planned in cases_of(session, run).items()
            if key.added_id is None or (key in attempts and caller.has_role("reviewer"))
        ]
        return EvalRunDetail(**dict(view_of(session, run)), cases=cases)


def find_run(session: Session, caller: Caller, id: str, *, own: bool = False) -> EvalRun:
    is_own = EvalRun.principal_id == caller.principal_id
    run = session.scalar(
        select(EvalRun)
        .where(
            EvalRun.id == parse_id(id), within_reach(session, caller, EvalRun.namespace_id, None)
        )
        .where(is_own if own else true(), _may_read(caller, is_own))
    )
    if run is None:
        raise NotFound("eval_not_found", "There is no eval run with this id that you can read.")
    return run


def view_of(session: Session, run: EvalRun) -> EvalRunView:
    summary = Summary.model_validate(run.summary)
    derived = dict(summary) | {
        "namespace": session.get_one(Namespace, run.namespace_id).name,
        "ran_by": run.principal.name,
        "conclusion": conclusion(run, summary),
    }
    stored = {name: getattr(run, name) for name in EvalRunView.model_fields.keys() - derived.keys()}
    return EvalRunView.model_validate(stored | derived)


def _may_read(caller: Caller, is_own: ColumnElement[bool]) -> ColumnElement[bool]:
    if caller.has_role("reviewer"):
        return true()
    version = exists().where(
        Version.namespace_id == EvalRun.namespace_id, Version.digest == EvalRun.digest
    )
    is_author = version.where(Version.author_id == caller.principal_id)
    # A quarantine keeps a version's text from all but reviewers, and outputs can quote it.
    is_hidden = version.where(Version.status == "quarantined")
    return (is_own | is_author) & ~is_hidden
