"""The skill and version that a report, or a question about reports, concerns."""

from typing import Any

from sqlalchemy import BindParameter, ColumnElement, and_, any_, exists, func, or_, select
from sqlalchemy.orm import Session

from app.access import Caller, find_namespace
from app.infra.db.tables import Namespace, Role, Skill, Version
from app.skills.lookup import (
    OF_SKILL,
    SkillPath,
    is_named,
    skill_not_found,
    version_not_found,
    versions_of,
    visible_to,
)

# An id, or its placeholder in a statement that is built once and run many times.
Id = int | BindParameter[int]


def find_subject(
    session: Session, caller: Caller, path: SkillPath, role: Role = "reader"
) -> tuple[Namespace, Skill]:
    namespace = find_namespace(session, caller, path.namespace, role)
    skill = session.scalar(
        select(Skill).where(
            Skill.namespace_id == namespace.id,
            is_named(namespace.id, path.name),
            exists().where(OF_SKILL, known_to(caller)),
        )
    )
    if skill is None:
        raise skill_not_found(path)
    return namespace, skill


def subject_version(session: Session, caller: Caller, skill: Skill, number: int | None) -> int:
    """Check that the caller knows this version. The default is the last served, or the newest."""
    number = skill.last_served_version if number is None else number
    known = select(Version.number).where(versions_of(skill), known_to(caller))
    if number is not None:
        known = known.where(Version.number == number)
    found = session.scalar(known.order_by(Version.number.desc()).limit(1))
    if found is None:
        raise version_not_found(skill.name, number or 0)
    return found


def known_to(caller: Caller) -> ColumnElement[bool]:
    # Agents may have pulled a version before its quarantine, so they can still report on it.
    was_out = and_(
        Version.status == "quarantined",
        Version.status_before_quarantine.in_(["approved", "yanked"]),
    )
    return or_(visible_to(caller), was_out)


def with_merged(namespace_id: Id, skill_id: Id) -> ColumnElement[Any]:
    """SQL `ANY` of this skill's id and the ids of the skills that were merged into it."""
    merged = select(Skill.id).filter_by(namespace_id=namespace_id, merged_into_id=skill_id)
    return any_(func.array_append(func.array(merged.correlate(None).scalar_subquery()), skill_id))
