"""A task's text outside its episode: in the corpus, and in the reports that repeat it."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, exists, or_, select
from sqlalchemy.orm import Session

from app.episodes.redaction import is_redaction_of
from app.infra.db.tables import Episode, Experience, Skill, Task
from app.tasks.corpus import forget_task
from app.tasks.links.votes import unlink_reports


def release_task(session: Session, namespace_id: int, task_key: bytes | None) -> None:
    """Remove a task from the corpus, unless an episode or a report still refers to it."""
    if task_key is None:
        return
    # Without this lock, two concurrent releases would each see the other's reference and keep the
    # task.
    task = select(Task.id).filter_by(namespace_id=namespace_id, key=task_key)
    session.execute(task.with_for_update(key_share=True))
    holders = (
        exists().where(table.namespace_id == namespace_id, table.task_key == task_key)
        for table in (Episode, Experience)
    )
    if not session.scalar(select(or_(*holders))):
        forget_task(session, namespace_id, task_key)


def release_tasks(session: Session, namespace_id: int, keys: Sequence[bytes | None]) -> None:
    # Everything that locks several tasks does so in order of key, which prevents deadlocks.
    for key in sorted({key for key in keys if key}):
        release_task(session, namespace_id, key)


def lock_reported_tasks(
    session: Session, namespace_id: int, which: ColumnElement[bool], limit: int | None = None
) -> Sequence[Experience]:
    """Lock and load the reports that match `which` and still have a task."""
    reports = select(Experience).filter_by(namespace_id=namespace_id)
    reports = reports.where(which, Experience.task.is_not(None)).limit(limit)
    return session.scalars(reports.with_for_update(of=Experience, key_share=True)).all()


def clear_tasks(reports: Sequence[Experience]) -> list[bytes | None]:
    """Remove the reports' tasks, and return those tasks' keys for `release_tasks`."""
    keys = [report.task_key for report in reports]
    for report in reports:
        report.task = report.task_key = None
        # A finding can quote the text in which it was found.
        report.findings = [finding for finding in report.findings if finding["file"] != "task"]
    return keys


def forget_reported_tasks(
    session: Session, namespace_id: int, reports: Sequence[Experience]
) -> None:
    """Remove the tasks of reports that name no episode.

    Their votes then have no task, and go too.
    """
    keys = clear_tasks(reports)
    for skill_id in sorted({report.skill_id for report in reports}):
        ids = [report.id for report in reports if report.skill_id == skill_id]
        unlink_reports(session, session.get_one(Skill, (namespace_id, skill_id)), ids)
    release_tasks(session, namespace_id, keys)


def task_as_in_episode(task: str | None, same_id: Sequence[Episode]) -> str | None:
    """The episode's own copy of a report's task, if that copy differs only by redaction.

    An episode stored by release 0.1.0 has no fingerprints of the secrets that its steps revealed.
    Its redacted task is then the only record of what must leave the report.
    """
    known = (part.task for part in same_id if part.task)
    return task and next((stored for stored in known if is_redaction_of(stored, task)), task)
