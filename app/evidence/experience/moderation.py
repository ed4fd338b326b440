"""Reviewing reports: approving notes that wait, and hiding entries or whole lessons."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field
from sqlalchemy import and_, select, tuple_, union_all, update
from sqlalchemy.orm import Session

from app.access import Caller, audit, within_reach, write
from app.episodes.tasks import lock_reported_tasks, release_task
from app.errors import Conflict, NotFound
from app.evidence.experience.disputes import compare_lessons
from app.evidence.experience.lessons import learn, lock_lessons, unlearn
from app.evidence.experience.lookup import find_subject, with_merged
from app.evidence.experience.read import ExperienceView, textless_view, view_of, with_text
from app.evidence.experience.tallies import count_report
from app.evidence.experience.wording import Meaning, lesson_text, understand
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import Experience, Lesson, Namespace, Skill
from app.infra.registry import Registry
from app.skills.lookup import SkillPath, follow_merge
from app.tasks.corpus import remember_task
from app.tasks.links.votes import link_report, unlink_reports
from app.wire import Reference, RequestBody, example

_ENTRY_KEY = (Experience.namespace_id, Experience.skill_id, Experience.id)
_OF_LESSON = and_(Lesson.namespace_id == Experience.namespace_id, Lesson.id == Experience.lesson_id)
# The entries whose `review_status` is pending. Each half of the union can use an index, whereas a
# filter on that computed column would scan the whole log.
_WAITING = union_all(
    select(*_ENTRY_KEY).where(Experience.status == "pending").correlate(None),
    select(*_ENTRY_KEY).join(Lesson, _OF_LESSON).where(~Lesson.shared).correlate(None),
)


class NoteVerdict(RequestBody):
    model_config = example(decision="hide")

    decision: Literal["approve", "hide", "restore"] = Field(
        description="`restore` approves an entry that was hidden."
    )


class NotesQuery(PageRequest):
    namespace: Reference | None = None


def list_pending_notes(
    registry: Registry, caller: Caller, query: NotesQuery
) -> Page[ExperienceView]:
    of_skill = and_(Experience.namespace_id == Skill.namespace_id, Experience.skill_id == Skill.id)
    with registry.db.read() as session:
        pending = (
            select(Namespace.name, Skill.name, Experience)
            .join(Skill, Skill.namespace_id == Namespace.id)
            .join(Experience, of_skill)
            .where(tuple_(*_ENTRY_KEY).in_(_WAITING))
            .where(within_reach(session, caller, Experience.namespace_id, query.namespace))
        )
        caller.require("reviewer")
        return paginate(
            session,
            pending,
            query,
            by=[Experience.id],
            render=lambda row: view_of(caller, SkillPath(*row[:2]), row.Experience),
        )


def review_experience(
    registry: Registry, caller: Caller, path: SkillPath, entry_id: int, verdict: NoteVerdict
) -> ExperienceView:
    with registry.db.read() as session:
        _, skill = find_subject(session, caller, path, "reviewer")
        note = _find_entry(session, skill, entry_id).note
    wanted = note is not None and verdict.decision != "hide"
    meaning = understand(registry, lesson_text(note or "")) if wanted else None
    return with_text(registry, caller, _review(registry, caller, path, entry_id, verdict, meaning))


@write
def _review(
    session: Session,
    caller: Caller,
    path: SkillPath,
    entry_id: int,
    verdict: NoteVerdict,
    meaning: Meaning | None,
) -> ExperienceView:
    _, skill = find_subject(session, caller, path, "reviewer")
    lock_lessons(session, skill.id)
    # Approving adds the report's task to the corpus. The lock keeps that from undoing a concurrent
    # deletion of the task's episode.
    this_entry = and_(Experience.skill_id == skill.id, Experience.id == entry_id)
    lock_reported_tasks(session, skill.namespace_id, this_entry)
    entry = _find_entry(session, skill, entry_id)
    if verdict.decision == "approve" and entry.status == "hidden":
        _require_own_hide(caller, entry)
    if verdict.decision != "hide":
        _approve(session, entry, meaning)
    else:
        lesson_id = entry.lesson_id
        _hide(session, caller, skill, [entry])
        if lesson_id is not None:
            unlearn(session, skill.namespace_id, lesson_id)
    _record(session, caller, skill, f"experience.{verdict.decision}", experience=entry.id)
    return textless_view(path, entry)


@write
def hide_lesson(session: Session, caller: Caller, path: SkillPath, lesson_id: int) -> None:
    """Hide every report with this lesson's note, on this skill and on those merged with it."""
    kept = follow_merge(session, find_subject(session, caller, path, "reviewer")[1])
    family = Skill.id == with_merged(kept.namespace_id, kept.id)
    in_order = select(Skill).filter_by(namespace_id=kept.namespace_id).order_by(Skill.id)
    skills = {skill.id: skill for skill in session.scalars(in_order.where(family))}
    for skill_id in skills:
        lock_lessons(session, skill_id)
    named = session.get(Lesson, (kept.namespace_id, lesson_id))
    if named is None or named.skill_id not in skills:
        raise NotFound("lesson_not_found", f"The memory of {path} has no lesson {lesson_id}.")
    same = select(Lesson).filter_by(namespace_id=kept.namespace_id, text_hash=named.text_hash)
    for lesson in session.scalars(same.where(Lesson.skill_id.in_(skills))).all():
        members = select(Experience).filter_by(namespace_id=kept.namespace_id, lesson_id=lesson.id)
        skill, entries = skills[lesson.skill_id], session.scalars(members).all()
        _hide(session, caller, skill, entries)
        _record(session, caller, skill, "lesson.hide", lesson=lesson.id, entries=len(entries))
        session.delete(lesson)


def _require_own_hide(caller: Caller, entry: Experience) -> None:
    if entry.hidden_by_id != caller.principal_id:
        raise Conflict(
            "invalid_transition",
            f"Cannot approve entry {entry.id}: another reviewer has hidden it. "
            "To overrule that, restore it.",
            current_status=entry.status,
        )


def _approve(session: Session, entry: Experience, meaning: Meaning | None) -> None:
    was, entry.status, entry.hidden_by_id = entry.status, "approved", None
    if entry.task is not None and entry.task_key is None:
        entry.task_key = remember_task(session, entry.namespace_id, entry.task)
    if entry.note is not None and entry.lesson_id is None:
        learn(session, entry, meaning)
    session.execute(
        update(Lesson)
        .filter_by(namespace_id=entry.namespace_id, id=entry.lesson_id)
        .values(reviewed=True, active=True)
    )
    if entry.lesson_id is not None:
        compare_lessons(session, entry.namespace_id, entry.skill_id, entry.lesson_id)
    if was == "hidden":
        count_report(session, entry)
    link_report(session, entry)


def _hide(session: Session, caller: Caller, skill: Skill, entries: Sequence[Experience]) -> None:
    task_keys = {entry.task_key for entry in entries}
    for entry in entries:
        was, entry.status, entry.hidden_by_id = entry.status, "hidden", caller.principal_id
        entry.lesson_id, entry.task_key = None, None
        if was != "hidden":
            count_report(session, entry, -1)
    unlink_reports(session, skill, [entry.id for entry in entries])
    for task_key in sorted(key for key in task_keys if key):
        release_task(session, skill.namespace_id, task_key)


def _find_entry(session: Session, skill: Skill, entry_id: int) -> Experience:
    entry = session.get(Experience, (skill.namespace_id, skill.id, entry_id))
    if entry is None:
        raise NotFound("experience_not_found", f"The log of {skill.name} has no entry {entry_id}.")
    return entry


def _record(session: Session, caller: Caller, skill: Skill, action: str, **detail: int) -> None:
    audit.record(
        session,
        caller.principal_id,
        action,
        namespace_id=skill.namespace_id,
        skill=skill.name,
        version=None,
        **detail,
    )
