"""Starting a run, or taking up an unfinished one."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from uuid import uuid4

from sqlalchemy import case, select, update
from sqlalchemy.orm import Session

from app.access import Caller, find_namespace
from app.errors import Conflict
from app.evidence.evals.cases import CaseKey, PlannedCase, added_cases, keyed, plan_case
from app.evidence.evals.read import view_of
from app.evidence.evals.steps import continue_later
from app.evidence.evals.summary import lock_skill, settle
from app.evidence.evals.views import RunOptions, StartedEval
from app.infra.db.tables import Arm, EvalAttempt, EvalMode, EvalRun, Skill, Version
from app.infra.providers.chat import Chat
from app.infra.registry import Registry
from app.prompts import MAX_CHARACTERS_PER_TOKEN
from app.skill_format import SKILL_MD, File, Package, build_archive
from app.skill_format.evals import Suite, read_suite
from app.skill_format.evals.purposes import UseOfSkill
from app.skills.downloads import load_whole
from app.skills.lookup import SkillPath, find_content, find_skill
from app.wire import Message

# Of one principal's unfinished runs of folders, only this many keep their copy of the folder.
MAX_KEPT_ARCHIVES = 32


@dataclass(frozen=True)
class Subject:
    """What is evaluated: a version, or a folder that has not been published."""

    namespace_id: int
    name: str
    digest: str
    files: Sequence[File]
    number: int | None = None


def start_for_version(
    registry: Registry, caller: Caller, path: SkillPath, number: int, options: RunOptions
) -> StartedEval:
    with registry.db.read() as session:
        skill = find_skill(session, caller, path, "agent")
        version = find_content(session, caller, skill, number)
        files = load_whole(session, skill, version)
    subject = Subject(skill.namespace_id, version.name or skill.name, version.digest, files, number)
    return _start(registry, caller, subject, options)


def start_for_package(
    registry: Registry, caller: Caller, namespace: str | None, package: Package, options: RunOptions
) -> StartedEval:
    with registry.db.read() as session:
        namespace_id = find_namespace(session, caller, namespace, "agent").id
    subject = Subject(namespace_id, package.name, package.digest, package.files)
    return _start(registry, caller, subject, options)


def new_run(
    chat: Chat | None, caller: Caller, subject: Subject, served: Version | None, options: RunOptions
) -> EvalRun:
    on_registry = options.mode == "registry"
    own_model = chat.model if chat else None
    registry_judges = own_model is not None and (on_registry or not options.judge)
    mode: EvalMode = "chat" if options.mode == "registry" else options.mode
    run = EvalRun(
        namespace_id=subject.namespace_id,
        id=uuid4(),
        name=subject.name,
        digest=subject.digest,
        served_version=served and served.number,
        served_digest=served and served.digest,
        principal_id=caller.principal_id,
        by_reviewer=caller.has_role("reviewer"),
        source="registry" if on_registry else "author",
        tool="skillyard",
        mode=mode,
        agent=None if on_registry else options.agent or None,
        model=own_model if on_registry else options.model or None,
        judge=own_model if registry_judges else options.judge or None,
        registry_judges=registry_judges,
        repeats=options.repeats,
        state="running",
    )
    asked = (run.served_digest, run.by_reviewer, run.source, mode, run.agent, run.model, run.judge)
    run.request_hash = hashlib.sha256(ascii((*asked, run.repeats)).encode()).hexdigest()
    return run


def plan(
    session: Session, run: EvalRun, subject: Subject, suite: Suite
) -> dict[CaseKey, PlannedCase]:
    """The run's cases. The runner sees each prompt, so only reviewers get cases from episodes."""
    use, has_judge = UseOfSkill(subject.name, [f.path for f in subject.files]), bool(run.judge)
    cases = keyed([plan_case(each, use, run.mode, has_judge) for each in suite.cases])
    if run.by_reviewer:
        cases |= added_cases(session, run.namespace_id, run.name, run.mode, has_judge)
    # A trigger file's prompts have nothing to check, and are only for routing.
    return {key: each for key, each in cases.items() if each.case.checks or each.left_out}


def store_run(
    session: Session, run: EvalRun, cases: Mapping[CaseKey, PlannedCase], arms: Sequence[Arm]
) -> None:
    """Stores the run and its attempts.

    The arms of a case run back to back, in rotating order, so that an outage or an early stop
    favours no arm.
    """
    if not any(check.kind == "prose" for each in cases.values() for check in each.case.checks):
        run.judge = None
    store_cases(session, run, cases)
    keys = [key for key, planned in cases.items() if planned.case.checks]
    turns = enumerate(product(range(run.repeats), keys))
    order = (
        (key, arms[(turn + at) % len(arms)]) for turn, (_, key) in turns for at in range(len(arms))
    )
    owner = {"namespace_id": run.namespace_id, "run_id": run.id}
    session.add_all(
        EvalAttempt(**owner, **key._asdict(), position=at, arm=arm, state="waiting", grades=[])
        for at, (key, arm) in enumerate(order)
    )


def store_cases(session: Session, run: EvalRun, cases: Mapping[CaseKey, PlannedCase]) -> None:
    run.cases = [each.model_dump(mode="json") for key, each in cases.items() if not key.added_id]
    left_out = Counter(check.because for each in cases.values() for check in each.left_out)
    run.summary = {"left_out": dict(left_out)}
    session.add(run)
    session.flush()


def served_of(session: Session, skill: Skill | None) -> Version | None:
    if skill is None or skill.served_version is None:
        return None
    return session.get_one(Version, (skill.namespace_id, skill.id, skill.served_version))


def _start(
    registry: Registry, caller: Caller, subject: Subject, options: RunOptions
) -> StartedEval:
    """A retry finds the unfinished run and resumes it, so this needs no idempotency key."""
    if options.mode == "registry":
        _require_own_model(registry, caller)
    suite = read_suite(subject.files, subject.name)
    archive = None if subject.number else build_archive(subject.files)
    with registry.db.transaction() as session:
        skill = lock_skill(session, subject.namespace_id, subject.name)
        run = new_run(registry.chat, caller, subject, served_of(session, skill), options)
        cases = plan(session, run, subject, suite)
        _require_checks(subject, suite, cases)
        if earlier := None if options.fresh else _unfinished(session, run):
            _reopen(session, run := earlier)
        else:
            arms: list[Arm] = ["with", "without"]
            if run.served_digest not in (None, run.digest):
                arms.append("served")
            store_run(session, run, cases, arms)
        run.number, run.archive = subject.number, archive
        run.max_tokens = options.max_tokens and options.max_tokens + run.summary.get(
            "spent_tokens", 0
        )
        settle(session, skill, run)
        continue_later(session, run)
        _drop_old_archives(session, run)
        view = view_of(session, run)
    return StartedEval(
        **dict(view),
        resumed=earlier is not None,
        warnings=list(map(Message.model_validate, suite.warnings)),
        expected_tokens=(view.attempts - view.graded) * _tokens_an_attempt(subject, cases),
    )


def _require_own_model(registry: Registry, caller: Caller) -> None:
    caller.require("reviewer")
    if registry.chat is None:
        raise Conflict(
            "no_chat_model",
            "The registry has no language model. Its operator can set SKILLYARD_CHAT_URL, or you "
            "can run the eval yourself: `skillyard eval` with --agent or --endpoint.",
        )


def _require_checks(subject: Subject, suite: Suite, cases: Mapping[CaseKey, PlannedCase]) -> None:
    if any(planned.case.checks for planned in cases.values()):
        return
    causes = {check.because for planned in cases.values() for check in planned.left_out}
    remedy = "Put cases, each with a `prompt` and `assertions`, in evals/evals.json."
    if "needs_judge" in causes:
        remedy = "Its checks are prose, which needs a judge: give --judge or --endpoint."
    elif "needs_tools" in causes:
        remedy = "Its checks need tools: give --agent claude-code or --agent codex."
    elif causes:
        remedy = "Its checks only say that the skill was used. Add some on the answer."
    faults = [warning.message for warning in suite.warnings[:3]]
    raise Conflict("no_evals", " ".join([f"{subject.name} has no case to run.", *faults, remedy]))


def _unfinished(session: Session, like: EvalRun) -> EvalRun | None:
    latest = session.scalar(
        select(EvalRun)
        .filter_by(namespace_id=like.namespace_id, digest=like.digest)
        .filter_by(principal_id=like.principal_id, request_hash=like.request_hash)
        .order_by(EvalRun.created_at.desc())
        .limit(1)
        .with_for_update(of=EvalRun)
    )
    return latest if latest and not latest.summary["is_complete"] else None


def _reopen(session: Session, run: EvalRun) -> None:
    """Errors are tried again. Where only the judge failed, the answer is kept."""
    run.state, run.stop_reason, run.finished_at = "running", None, None
    session.execute(
        update(EvalAttempt)
        .filter_by(namespace_id=run.namespace_id, run_id=run.id, state="error")
        .values(state=case((EvalAttempt.record.is_(None), "waiting"), else_="answered"), error=None)
    )


def _drop_old_archives(session: Session, run: EvalRun) -> None:
    """Stop this principal's older unfinished runs, past the limit, and drop their uploaded folders.

    Nothing is lost, since the client sends the folder again when it resumes a run.
    """
    old = (
        select(EvalRun.id)
        .filter_by(namespace_id=run.namespace_id, principal_id=run.principal_id)
        .where(EvalRun.archive.is_not(None), EvalRun.id != run.id)
        .order_by(EvalRun.created_at.desc())
        .offset(MAX_KEPT_ARCHIVES - 1)
        .with_for_update(skip_locked=True)
    )
    session.execute(
        update(EvalRun)
        .where(EvalRun.namespace_id == run.namespace_id, EvalRun.id.in_(old))
        .values(archive=None, state="stopped", stop_reason="Too many newer runs are unfinished.")
    )


def _tokens_an_attempt(subject: Subject, cases: Mapping[CaseKey, PlannedCase]) -> int:
    prompts = [len(planned.case.prompt) for planned in cases.values() if planned.case.checks]
    skill = next(len(file.content) for file in subject.files if file.path == SKILL_MD)
    return (sum(prompts) // len(prompts) + skill // 2) // MAX_CHARACTERS_PER_TOKEN
