"""Looking up mirrored skills' sources, and recording reviewers' decisions about those skills."""

from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.infra.db.tables import Skill, SkillSource

# The cause of a proposal to retire a skill that its source no longer has.
DELETED = "deleted"


def source_of(session: Session, skill: Skill) -> SkillSource | None:
    return session.get(SkillSource, (skill.namespace_id, skill.id))


def sources_of(session: Session, namespace_id: int, ids: Collection[int]) -> dict[int, SkillSource]:
    rows = select(SkillSource).filter_by(namespace_id=namespace_id)
    return {row.skill_id: row for row in session.scalars(rows.where(SkillSource.skill_id.in_(ids)))}


def following_ids(session: Session, namespace_id: int) -> set[int]:
    present = select(SkillSource.skill_id).filter_by(namespace_id=namespace_id, state="present")
    return set(session.scalars(present))


def is_retired_by_source(session: Session, skill: Skill) -> bool:
    source = source_of(session, skill)
    return source is not None and source.state == "retired"


def note_decision(session: Session, skill: Skill) -> None:
    """Records that a reviewer kept or retired a deleted skill, so its source cannot undo that."""
    if (source := source_of(session, skill)) and source.state != "present":
        source.state = "decided"
