"""Testing a published version: the job, and asking for it again."""

from dataclasses import asdict
from datetime import UTC, datetime
from threading import Event

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access import Caller, audit, write
from app.errors import Conflict
from app.infra.db.tables import Skill, SkillTestResult, Version, VersionKey
from app.infra.job_types import DEDICATED_TESTS_QUEUE
from app.infra.registry import Registry
from app.skills.key_list import KEY
from app.skills.lookup import SkillPath, find_content, find_skill
from app.skills.storage import load_files
from app.skills.test_runs.abandoned import ABANDONED, abandoned_jobs
from app.skills.test_runs.results import TestsReport
from app.skills.test_runs.running import TestRun, run_tests
from app.skills.tests_state import run_tests_later, set_tests_state


def run_version_tests(
    registry: Registry, stop: Event, *, namespace_id: int, skill_id: int, number: int
) -> None:
    key = VersionKey(namespace_id, skill_id, number)
    with registry.db.read() as session:
        if not _is_wanted(session, session.get_one(Version, key)):
            return
        files = load_files(session, key)
    run = run_tests(registry, files, stop)
    with registry.db.transaction() as session:
        skill, version = _locked(session, key)
        if _is_wanted(session, version):  # It may have been purged meanwhile.
            _finish(session, skill, version, run)


def end_abandoned_tests(registry: Registry) -> None:
    with registry.db.read() as session:
        abandoned = abandoned_jobs(session, "test_version")
    for arguments in abandoned:
        with registry.db.transaction() as session:
            skill, version = _locked(session, VersionKey(**arguments))
            # A reviewer may have queued another job meanwhile, so this is checked under the lock.
            is_queued = version.tests_state == "queued"
            if is_queued and arguments in abandoned_jobs(session, "test_version"):
                _finish(session, skill, version, ABANDONED)


@write
def rerun_tests(session: Session, caller: Caller, path: SkillPath, number: int) -> TestsReport:
    skill = find_skill(session, caller, path, "reviewer", lock=True)
    version = find_content(session, caller, skill, number)
    if version.tests_state == "none":
        raise Conflict(
            "no_tests",
            f"{skill.name} version {number} has no tests. Publish one with tests/test_*.py.",
        )
    _mark_queued(session, caller.principal_id, skill, version)
    run_tests_later(session, version.key)
    return TestsReport(state="queued")


def rerun_not_run(registry: Registry) -> None:
    """Queues the unrun tests of pending versions for the worker that has a sandbox."""
    waiting = select(*KEY).where(Version.status == "pending", Version.tests_state == "not_run")
    with registry.db.read() as session:
        keys = [VersionKey(*row) for row in session.execute(waiting.order_by(Version.created_at))]
    for key in keys:
        with registry.db.transaction() as session:
            skill, version = _locked(session, key)
            if (version.status, version.tests_state) == ("pending", "not_run"):
                _mark_queued(session, None, skill, version)
                run_tests_later(session, key, DEDICATED_TESTS_QUEUE)


def _is_wanted(session: Session, version: Version) -> bool:
    """Whether to run the tests. An admin can retry an abandoned job, so that one counts too."""
    result = session.get(SkillTestResult, version.key)
    was_abandoned = result is not None and result.reason == ABANDONED.reason
    return version.tests_state == "queued" or was_abandoned


def _finish(session: Session, skill: Skill, version: Version, run: TestRun) -> None:
    session.merge(
        SkillTestResult(**version.key._asdict(), **asdict(run), finished_at=datetime.now(UTC))
    )
    _record(session, None, "version.test", skill, version, state=run.state)
    set_tests_state(session, skill, version, run.state)


def _mark_queued(session: Session, actor_id: int | None, skill: Skill, version: Version) -> None:
    _record(session, actor_id, "version.retest", skill, version, state=version.tests_state)
    set_tests_state(session, skill, version, "queued")


def _locked(session: Session, key: VersionKey) -> tuple[Skill, Version]:
    skill = session.get_one(Skill, key[:2], with_for_update={"key_share": True})
    return skill, session.get_one(Version, key)


def _record(
    session: Session, actor_id: int | None, action: str, skill: Skill, version: Version, state: str
) -> None:
    audit.record(
        session,
        actor_id,
        action,
        namespace_id=skill.namespace_id,
        skill=skill.name,
        version=version.number,
        tests=state,
    )
