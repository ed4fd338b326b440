"""Redacting stored reports again, with their lessons and their votes."""

from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.episodes.secrets import redactor_of
from app.episodes.tasks import release_tasks, task_as_in_episode
from app.evidence.experience.lessons import lock_lessons, rebuild_lessons
from app.evidence.experience.tallies import count_report
from app.infra.db.tables import Episode, Experience, ReportTally
from app.tasks.corpus import remember_task
from app.tasks.links.votes import link_report


def redact_reports(session: Session, namespace_id: int, skill_id: int, ids: Sequence[int]) -> None:
    lock_lessons(session, skill_id)
    reports = select(Experience).filter_by(namespace_id=namespace_id, skill_id=skill_id)
    reports = reports.where(Experience.id.in_(ids)).with_for_update(of=Experience, key_share=True)
    released: list[bytes | None] = []
    has_new_notes = False
    for report in session.scalars(reports).all():
        same_id = _episodes_of(session, report)
        redactor = redactor_of(report.episode or "", same_id)
        redactor.read([report.task, report.note])
        task, note, model = redactor.json([report.task, report.note, report.model])
        task = task_as_in_episode(task, same_id)
        has_new_notes |= note != report.note
        if (task, note) != (report.task, report.note):
            # A finding's excerpt may hold part of a secret, which no rule would recognise.
            report.findings = [finding | {"excerpt": ""} for finding in report.findings]
        if task and task != report.task and report.task_key:
            released.append(report.task_key)
            report.task_key = remember_task(session, namespace_id, task)
            link_report(session, report)
        report.task, report.note = task, note
        if model != report.model:
            _replace_model(session, report, model)
    release_tasks(session, namespace_id, released)
    if has_new_notes:
        rebuild_lessons(session, namespace_id, skill_id)


def _episodes_of(session: Session, report: Experience) -> Sequence[Episode]:
    """The episode that the report names, in each namespace where its owner has used that id."""
    if report.episode is None:
        return []
    owner = select(Episode.owner_id).filter_by(namespace_id=report.namespace_id, key=report.episode)
    owner_id = session.scalar(owner) or report.principal_id
    return session.scalars(select(Episode).filter_by(owner_id=owner_id, key=report.episode)).all()


def _replace_model(session: Session, report: Experience, model: str) -> None:
    """Tallies are kept per model name, so the report's counts move to the new name."""
    of_skill = {"namespace_id": report.namespace_id, "skill_id": report.skill_id}
    emptied = delete(ReportTally).filter_by(**of_skill, model=report.model, reports=0)
    is_counted = report.status != "hidden"
    if is_counted:
        count_report(session, report, -1)
    report.model = model
    if is_counted:
        count_report(session, report)
    session.execute(emptied)
