"""From the notes that a model wrote to drafts: each is merged into the skill that it resembles.

A note is stored with the model's reply only until it is published. Later notes merge into the
published skill.
"""

from dataclasses import dataclass, field
from itertools import filterfalse

from sqlalchemy import ColumnElement, and_, select, update
from sqlalchemy.orm import Session

from app.infra.db.tables import ModelReading, Skill, Version
from app.infra.registry import Registry
from app.learning.induction.batch import Batch
from app.learning.induction.drafts import SkillDraft, Source, fingerprint
from app.learning.induction.sources import sources_of
from app.learning.induction.with_model.merging import find_groups
from app.learning.induction.with_model.notes import CODE_FILE, Note, body_of, merged, read_note
from app.learning.induction.with_model.project_skills import is_project_skill
from app.skill_format import SKILL_MD, read_body
from app.skill_format.names import slug_of_sentence
from app.skills.lookup import OF_SKILL
from app.skills.storage import load_files


@dataclass
class _Topic:
    key: str
    note: Note
    # Newest first.
    sources: list[Source] = field(default_factory=list)


def draft_notes(registry: Registry, batch: Batch) -> list[SkillDraft]:
    with registry.db.read() as session:
        waiting = [
            (reading.episode_id, Note.model_validate(note))
            for reading in session.scalars(
                select(ModelReading).where(_unpublished(batch)).order_by(ModelReading.created_at)
            )
            for note in reading.notes
        ]
        if not waiting:
            return []
        earlier = _earlier_topics(session, batch)

    descriptions = [topic.note.description for topic in earlier]
    groups = find_groups(registry, descriptions + [n.description for _, n in waiting], len(earlier))
    touched: dict[int, _Topic] = {}
    for (episode_id, note), group in zip(waiting, groups[len(earlier) :], strict=True):
        if group not in touched:
            is_new = group >= len(earlier)
            touched[group] = (
                _Topic(fingerprint(note.description), note) if is_new else earlier[group]
            )
        topic = touched[group]
        topic.note = merged(topic.note, note)
        topic.sources.insert(0, Source(episode_id, note.first_step, note.last_step))
    tasks = {episode.id: episode.task for episode in batch.episodes}
    return [_draft(topic, batch, tasks) for topic in touched.values()]


def forget_notes(registry: Registry, batch: Batch) -> None:
    """Call once the notes are published, so that purging a skill leaves no copy of its text."""
    with registry.db.transaction() as session:
        session.execute(update(ModelReading).where(_unpublished(batch)).values(notes=[]))


def _unpublished(batch: Batch) -> ColumnElement[bool]:
    return and_(
        ModelReading.namespace_id == batch.namespace_id,
        ModelReading.method == batch.options.method,
        ModelReading.notes != [],
    )


def _earlier_topics(session: Session, batch: Batch) -> list[_Topic]:
    """Refused skills are included, so that a similar note is skipped and not published anew."""
    topics = []
    for skill in filterfalse(is_project_skill, batch.earlier_skills):
        version = session.scalar(
            select(Version)
            .join(Skill, OF_SKILL)
            .where(Skill.namespace_id == batch.namespace_id, Skill.name == skill.name)
            .where(Version.number == (skill.number or skill.newest_version))
        )
        if version is None or not (files := load_files(session, version.key, only=SKILL_MD)):
            continue
        note = read_note(skill.name, version.description, read_body(files[0].content))
        for file in load_files(session, version.key, only=CODE_FILE):
            note.code = file.content.decode(errors="replace")
        topics.append(_Topic(skill.key, note, sources_of(session, version.key)))
    return topics


def _draft(topic: _Topic, batch: Batch, tasks: dict[int, str]) -> SkillDraft:
    note, method = topic.note, batch.options.method
    return SkillDraft(
        key=topic.key,
        names=[slug_of_sentence(note.name)],
        description=note.description,
        body=body_of(note),
        kind="code" if method == "code" else "text",
        granularity="task" if method == "task_notes" else "subtask",
        files=[{"path": CODE_FILE, "content": note.code}] if note.code else [],
        author_model=note.model,
        sources=topic.sources,
        support=len({tasks.get(source.episode_id) for source in topic.sources}),
    )
