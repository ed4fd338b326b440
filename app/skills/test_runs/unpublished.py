"""Testing a skill that is not published, just as it would be tested if it were."""

from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta
from threading import Event
from uuid import UUID, uuid4

from pydantic import Field
from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from app.access import Caller, find_namespace, within_reach, write
from app.errors import NotFound, SkillyardError, TooManyRequests
from app.infra import jobs
from app.infra.db.tables import Principal, UnpublishedTestRun
from app.infra.job_types import RunUnpublishedTests
from app.infra.registry import Registry
from app.skill_format import Limits, Package, build_archive, from_archive
from app.skill_format.evals import read_suite
from app.skills.draft import check
from app.skills.test_runs.abandoned import ABANDONED, abandoned_jobs
from app.skills.test_runs.results import TestsReport
from app.skills.test_runs.running import TestRun, run_tests
from app.skills.views import FindingView

LIFETIME = timedelta(hours=1)
MAX_WAITING = 5


class UnpublishedRun(TestsReport):
    id: UUID


class StartedRun(UnpublishedRun):
    findings: list[FindingView] = Field(default=[], description="What a publish would find.")
    eval_cases: int = Field(0, description="How many cases its evals have. They are not run here.")


def start_run(
    registry: Registry, caller: Caller, namespace_name: str | None, package: Package
) -> StartedRun:
    with registry.db.read() as session:
        namespace = find_namespace(session, caller, namespace_name, "agent")
    findings = [FindingView.model_validate(finding) for finding in check(package)]
    archive = build_archive(package.files) if package.has_tests else None
    started = _store(registry, caller, namespace.id, archive)
    # Findings quote the content, so they stay out of the reply that `_store` keeps for retries.
    started.findings = findings
    started.eval_cases = len(read_suite(package.files, package.name).cases)
    return started


@write
def _store(
    session: Session, caller: Caller, namespace_id: int, archive: bytes | None
) -> StartedRun:
    run = UnpublishedTestRun(
        namespace_id=namespace_id,
        id=uuid4(),
        principal_id=caller.principal_id,
        archive=archive,
        state="queued" if archive else "none",
        log="",
        failures=[],
    )
    if archive:
        _refuse_too_many(session, caller)
        jobs.enqueue(session, RunUnpublishedTests(namespace_id=namespace_id, id=str(run.id)))
    session.add(run)
    return StartedRun(id=run.id, state=run.state)


def read_run(registry: Registry, caller: Caller, id: str) -> UnpublishedRun:
    with registry.db.read() as session, suppress(ValueError):
        run = session.scalar(
            select(UnpublishedTestRun)
            .filter_by(id=UUID(id), principal_id=caller.principal_id)
            .where(within_reach(session, caller, UnpublishedTestRun.namespace_id, None))
        )
        if run:
            return UnpublishedRun.model_validate(run)
    raise NotFound(
        "test_run_not_found",
        "You have no test run with this id. A run is kept for an hour: start another.",
    )


def run_unpublished_tests(registry: Registry, stop: Event, *, namespace_id: int, id: str) -> None:
    key = {"namespace_id": namespace_id, "id": UUID(id)}
    with registry.db.read() as session:
        archive = session.scalar(select(UnpublishedTestRun.archive).filter_by(**key))
    if archive is None:
        return
    try:
        files = from_archive(archive, Limits.from_settings(registry.settings)).files
    except SkillyardError as error:  # This worker's limits may be lower than the server's.
        run = TestRun("not_run", "", error.detail, [])
    else:
        run = run_tests(registry, files, stop)
    with registry.db.transaction() as session:
        _finish(session, run, namespace_id=namespace_id, id=id)


def forget_old_test_runs(registry: Registry) -> None:
    with registry.db.transaction() as session:
        session.execute(
            delete(UnpublishedTestRun).where(UnpublishedTestRun.created_at < func.now() - LIFETIME)
        )


def end_abandoned_runs(registry: Registry) -> None:
    with registry.db.transaction() as session:
        for arguments in abandoned_jobs(session, "test_unpublished"):
            _finish(session, ABANDONED, **arguments)


def _finish(session: Session, run: TestRun, *, namespace_id: int, id: str) -> None:
    session.execute(
        update(UnpublishedTestRun)
        .filter_by(namespace_id=namespace_id, id=UUID(id), state="queued")
        .values(**asdict(run), archive=None, finished_at=func.now())
    )


def _refuse_too_many(session: Session, caller: Caller) -> None:
    # The lock keeps simultaneous requests from all counting the same runs.
    session.get(Principal, caller.principal_id, with_for_update={"key_share": True})
    waiting = session.execute(
        select(func.count()).where(
            UnpublishedTestRun.principal_id == caller.principal_id,
            UnpublishedTestRun.state == "queued",
        )
    ).scalar_one()
    if waiting >= MAX_WAITING:
        raise TooManyRequests(
            "too_many_test_runs",
            f"You have {MAX_WAITING} test runs waiting, which is the limit. Let one finish first.",
        )
