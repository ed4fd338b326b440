"""Grouping the notes that say the same thing into lessons, and keeping the lessons' counts."""

from collections import defaultdict
from typing import Any

from sqlalchemy import ColumnElement, and_, any_, delete, func, or_, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.evidence.experience.disputes import compare_lessons
from app.evidence.experience.lookup import with_merged
from app.evidence.experience.weights import PROMINENCE, voice_weight
from app.evidence.experience.wording import Meaning, lesson_text, note_hash
from app.infra.db.tables import Experience, Lesson, LessonVoice, Skill

MAX_ACTIVE = 200
_COUNTS = ("reports", "successes", "failures")


def lock_lessons(session: Session, skill_id: int) -> None:
    session.execute(select(func.pg_advisory_xact_lock(func.hashtext(f"lessons {skill_id}"))))


def active_lessons(namespace_id: int, skill_id: int) -> ColumnElement[bool]:
    return and_(Lesson.namespace_id == namespace_id, Lesson.skill_id == skill_id, Lesson.active)


def repeats_hidden_note(session: Session, skill: Skill, note: str) -> bool:
    """Whether the note says the same as one that a reviewer hid, and no live lesson says it."""
    key, family = note_hash(note), with_merged(skill.namespace_id, skill.id)
    hidden = select(Experience.note).filter_by(namespace_id=skill.namespace_id, status="hidden")
    notes = session.scalars(hidden.where(Experience.skill_id == family).distinct())
    if key not in (note_hash(each) for each in notes if each):
        return False
    kept = select(Lesson.id).filter_by(namespace_id=skill.namespace_id, text_hash=key)
    return session.scalar(kept.where(Lesson.skill_id == family).limit(1)) is None


def learn(session: Session, entry: Experience, meaning: Meaning | None) -> None:
    """Count the entry's note towards the lesson that says the same, or begin a new one."""
    lock_lessons(session, entry.skill_id)
    of_skill = {"namespace_id": entry.namespace_id, "skill_id": entry.skill_id}
    same = select(Lesson).filter_by(**of_skill, text_hash=note_hash(entry.note or ""))
    lesson = session.scalar(same.limit(1))
    takes_a_place = lesson is None or not lesson.active
    if lesson is None:
        lesson = Lesson(**of_skill, active=True, reviewed=False)
        _take_words(lesson, entry, meaning)
        session.add(lesson)
        session.flush()
    lesson.active = True
    lesson.reviewed |= entry.status == "approved"
    entry.lesson_id = lesson.id
    _add_voice(session, entry)
    _add_up(session, entry.namespace_id, Lesson.id == lesson.id)
    if takes_a_place:
        # A new lesson has the least weight. It stays active anyway, so that repeats can add to it.
        others = active_lessons(entry.namespace_id, entry.skill_id) & (Lesson.id != lesson.id)
        _keep_active(session, entry.namespace_id, others, MAX_ACTIVE - 1)
        compare_lessons(session, entry.namespace_id, entry.skill_id, lesson.id)


def unlearn(session: Session, namespace_id: int, lesson_id: int) -> None:
    """Recount a lesson from the log, after entries left it. Needs `lock_lessons`."""
    lesson = session.get_one(Lesson, (namespace_id, lesson_id))
    members = select(Experience).filter_by(namespace_id=namespace_id, lesson_id=lesson_id)
    first = session.scalar(members.order_by(Experience.id).limit(1))
    if first is None:
        session.delete(lesson)
        return
    _take_words(lesson, first, None)
    lesson.reviewed = bool(session.scalar(select(members.filter_by(status="approved").exists())))
    _recount(session, namespace_id, Lesson.id == lesson_id)


def rebuild_lessons(session: Session, namespace_id: int, skill_id: int) -> None:
    """Make a skill's lessons agree with its log, after notes were changed, erased or deleted.

    Reviewers' decisions are the entries' statuses, so they hold. No model is called: a lesson with
    new words has no vector until `embed_lessons` runs. Call `lock_lessons` before changing entries.
    """
    lock_lessons(session, skill_id)
    of_skill = {"namespace_id": namespace_id, "skill_id": skill_id}
    noted = or_(Experience.note.is_not(None), Experience.lesson_id.is_not(None))
    log = select(Experience).filter_by(**of_skill).where(noted).order_by(Experience.id)
    groups: dict[bytes, list[Experience]] = defaultdict(list)
    for entry in session.scalars(log).all():
        if entry.note and entry.status in ("unreviewed", "approved"):
            groups[note_hash(entry.note)].append(entry)
        else:
            entry.lesson_id = None

    stored = session.scalars(select(Lesson).filter_by(**of_skill)).all()
    # An earlier release may have hashed differently, so a lesson is also found by its first note.
    key_of_first = {entries[0].id: key for key, entries in groups.items()}
    by_key = {key_of_first.get(lesson.source_id, lesson.text_hash): lesson for lesson in stored}
    lessons = {key: lesson for key, lesson in by_key.items() if key in groups}
    for lesson in set(stored) - set(lessons.values()):
        session.delete(lesson)
    for key, entries in groups.items():
        lesson = lessons[key] = lessons.get(key) or Lesson(**of_skill)
        _take_words(lesson, entries[0], None)
        lesson.active = True
        lesson.reviewed = any(entry.status == "approved" for entry in entries)
        session.add(lesson)
    session.flush()
    for key, entries in groups.items():
        for entry in entries:
            entry.lesson_id = lessons[key].id
    _recount(session, namespace_id, Lesson.skill_id == skill_id)
    _keep_active(session, namespace_id, active_lessons(namespace_id, skill_id), MAX_ACTIVE)
    compare_lessons(session, namespace_id, skill_id)


def _take_words(lesson: Lesson, entry: Experience, meaning: Meaning | None) -> None:
    text = lesson_text(entry.note or "")
    if meaning is not None:
        lesson.model_id, lesson.embedding = meaning.model_id, meaning.vector
    elif text != lesson.text:
        lesson.model_id, lesson.embedding = 0, None
    lesson.text, lesson.text_hash = text, note_hash(entry.note or "")
    lesson.source_id, lesson.author_id = entry.id, entry.principal_id


def _add_voice(session: Session, entry: Experience) -> None:
    voice = insert(LessonVoice).values(
        namespace_id=entry.namespace_id,
        lesson_id=entry.lesson_id,
        principal_id=entry.principal_id,
        reports=1,
        successes=int(entry.outcome == "success"),
        failures=int(entry.outcome == "failure"),
        newest_version=entry.number,
        last_reported_at=entry.created_at,
    )
    old, new = LessonVoice.__table__.columns, voice.excluded
    merged: dict[str, Any] = {name: old[name] + new[name] for name in _COUNTS}
    for name in ("newest_version", "last_reported_at"):
        merged[name] = func.greatest(old[name], new[name])
    key = ["namespace_id", "lesson_id", "principal_id"]
    session.execute(voice.on_conflict_do_update(index_elements=key, set_=merged))


def _recount(session: Session, namespace_id: int, which: ColumnElement[bool]) -> None:
    ids = select(Lesson.id).where(Lesson.namespace_id == namespace_id, which)
    voices = (
        select(
            Experience.namespace_id,
            Experience.lesson_id,
            Experience.principal_id,
            func.count(),
            func.count().filter(Experience.outcome == "success"),
            func.count().filter(Experience.outcome == "failure"),
            func.max(Experience.number),
            func.max(Experience.created_at),
        )
        .where(Experience.namespace_id == namespace_id, Experience.lesson_id.in_(ids))
        .group_by(Experience.namespace_id, Experience.lesson_id, Experience.principal_id)
    )
    session.flush()
    session.execute(
        delete(LessonVoice)
        .filter_by(namespace_id=namespace_id)
        .where(LessonVoice.lesson_id.in_(ids))
    )
    session.execute(insert(LessonVoice).from_select(list(LessonVoice.__table__.columns), voices))
    _add_up(session, namespace_id, which)


def _add_up(session: Session, namespace_id: int, which: ColumnElement[bool]) -> None:
    ids = select(Lesson.id).where(Lesson.namespace_id == namespace_id, which)
    latest = func.max(LessonVoice.last_reported_at).over(partition_by=LessonVoice.lesson_id)
    voices = (
        select(LessonVoice, voice_weight(latest).label("weight"))
        .where(LessonVoice.namespace_id == namespace_id, LessonVoice.lesson_id.in_(ids))
        .subquery()
    )
    totals = {
        **{name: func.sum(voices.c[name]) for name in (*_COUNTS, "weight")},
        **{name: func.max(voices.c[name]) for name in ("newest_version", "last_reported_at")},
        "reporters": func.count(),
    }
    added = (
        select(voices.c.lesson_id, *(total.label(name) for name, total in totals.items()))
        .group_by(voices.c.lesson_id)
        .subquery()
    )
    session.execute(
        update(Lesson)
        .where(Lesson.namespace_id == namespace_id, Lesson.id == added.c.lesson_id)
        .values({name: added.c[name] for name in totals})
    )


def _keep_active(
    session: Session, namespace_id: int, among: ColumnElement[bool], places: int
) -> None:
    # Shared lessons rank first, so that notes which wait for review never displace them.
    ranked = select(Lesson.id).where(among).order_by(Lesson.shared.desc(), PROMINENCE.desc())
    surplus = ranked.offset(places)
    session.execute(
        update(Lesson)
        .where(Lesson.namespace_id == namespace_id)
        .where(Lesson.id == any_(func.array(surplus.correlate(None).scalar_subquery())))
        .values(active=False)
    )
