"""An admin's two ways to remove text for good: purging a version, and erasing a report."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access import Caller, audit, write
from app.episodes.tasks import clear_tasks, release_tasks
from app.errors import NotFound
from app.evidence.experience.lessons import lock_lessons, rebuild_lessons
from app.evidence.experience.tallies import count_report
from app.evidence.experience.wording import one_line
from app.infra.db.tables import Experience, Skill, Version
from app.skill_format import redact_text
from app.skills.lookup import SkillPath, find_skill, find_version
from app.skills.purge import lock_with_revisions, purge_version, revisions_quoting
from app.skills.views import VersionState, state_of
from app.tasks.links.votes import unlink_reports
from app.text import CleanText
from app.wire import RequestBody, example


class Purge(RequestBody):
    model_config = example(reason="It held a deploy key, which has been rotated.")

    reason: Annotated[CleanText, Field(max_length=2000)] | None = None


@write
def purge(
    session: Session, caller: Caller, path: SkillPath, number: int, request: Purge
) -> VersionState:
    """Purge a version, its notes, and the unapproved revisions that were built from either."""
    skill = find_skill(session, caller, path, "admin")
    version = find_version(session, caller, skill, number)
    quoting = _revisions_with_notes(session, skill, _noted(session, version))
    reason = request.reason and redact_text(request.reason)
    _purge_with_revisions(session, caller, [version, *quoting], reason)
    return state_of(path.namespace, skill, version)


@write
def erase_experience(session: Session, caller: Caller, path: SkillPath, entry_id: int) -> None:
    """Remove a report from the log, the memory, the counts, the links and the corpus."""
    skill = find_skill(session, caller, path, "admin")
    quoting = _revisions_with_notes(session, skill, [_find_entry(session, skill, entry_id)])
    _purge_with_revisions(session, caller, quoting, f"It quoted report {entry_id}, now erased.")

    lock_lessons(session, skill.id)
    entry = _find_entry(session, skill, entry_id)
    if entry.status != "hidden":
        count_report(session, entry, -1)
    # Unlinking restores the votes of visible reports that have none, so this one is hidden first.
    entry.status, task_keys = "hidden", clear_tasks([entry])
    unlink_reports(session, skill, [entry.id])
    session.delete(entry)
    release_tasks(session, skill.namespace_id, task_keys)
    if entry.lesson_id is not None:
        rebuild_lessons(session, skill.namespace_id, skill.id)
    audit.record(
        session,
        caller.principal_id,
        "experience.erase",
        namespace_id=skill.namespace_id,
        skill=skill.name,
        version=entry.number,
        experience=entry.id,
        reporter=entry.principal.name,
    )


def _purge_with_revisions(
    session: Session, caller: Caller, versions: Sequence[Version], reason: str | None
) -> None:
    for skill, version in lock_with_revisions(session, versions):
        # The admin's reason is about the first version. The others get a standard one.
        why = reason if version is versions[0] else "It was built from text that has been purged."
        purge_version(session, caller, skill, version, why)
        lock_lessons(session, version.skill_id)
        if clear_notes(session, version):
            rebuild_lessons(session, version.namespace_id, version.skill_id)


def clear_notes(session: Session, version: Version) -> bool:
    """Returns whether the version had any notes. If so, follow with `rebuild_lessons`."""
    entries = _noted(session, version)
    for entry in entries:
        entry.note = None
        entry.findings = [finding for finding in entry.findings if finding["file"] != "note"]
    return bool(entries)


def _noted(session: Session, version: Version) -> Sequence[Experience]:
    entries = select(Experience).filter_by(**version.key._asdict())
    noted = entries.where(Experience.note.is_not(None))
    return session.scalars(noted.execution_options(populate_existing=True)).all()


def _revisions_with_notes(
    session: Session, skill: Skill, entries: Sequence[Experience]
) -> list[Version]:
    return revisions_quoting(session, skill, {one_line(e.note) for e in entries if e.note})


def _find_entry(session: Session, skill: Skill, entry_id: int) -> Experience:
    key = (skill.namespace_id, skill.id, entry_id)
    if (entry := session.get(Experience, key, populate_existing=True)) is None:
        raise NotFound("experience_not_found", f"The log of {skill.name} has no entry {entry_id}.")
    return entry
