"""Finding a skill or a version on behalf of a caller, who sees only some of them."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, and_, exists, func, or_, select, true
from sqlalchemy.orm import Session, aliased

from app.access import Caller, find_namespace
from app.errors import Gone, NotFound
from app.infra.db.tables import Role, Skill, SkillName, Version
from app.text import clean_text

OF_SKILL = and_(Version.namespace_id == Skill.namespace_id, Version.skill_id == Skill.id)
IS_SERVED = and_(OF_SKILL, Version.number == Skill.served_version)
_Named = aliased(Skill)


@dataclass(frozen=True)
class SkillPath:
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


def visible_to(caller: Caller) -> ColumnElement[bool]:
    """The versions that the caller may know of, in a namespace that they may read."""
    if caller.has_role("reviewer"):
        return true()
    return or_(
        Version.status.in_(["approved", "yanked", "purged"]),
        and_(Version.status.in_(["pending", "rejected"]), Version.author_id == caller.principal_id),
    )


def is_named(namespace_id: int, name: str) -> ColumnElement[bool]:
    """The skill that has this name, or had it, or will have it once a rename is approved."""
    now = select(_Named.id).filter_by(namespace_id=namespace_id, name=name)
    otherwise = select(SkillName.skill_id).filter_by(namespace_id=namespace_id, name=name)
    return Skill.id == func.coalesce(now.scalar_subquery(), otherwise.scalar_subquery())


def find_ids(session: Session, namespace_id: int, names: Collection[str]) -> dict[str, int]:
    """Like `is_named`, for many names. Unknown ones are left out."""
    now = select(Skill.name, Skill.id).where(
        Skill.namespace_id == namespace_id, Skill.name.in_(names)
    )
    otherwise = select(SkillName.name, SkillName.skill_id).where(
        SkillName.namespace_id == namespace_id, SkillName.name.in_(names)
    )
    return {row.name: row.id for row in session.execute(now.union_all(otherwise))}


def find_skill(
    session: Session, caller: Caller, path: SkillPath, role: Role = "reader", *, lock: bool = False
) -> Skill:
    """A skill of which the caller sees at least one version. `lock` before changing it."""
    namespace = find_namespace(session, caller, path.namespace, role)
    query = select(Skill).where(
        Skill.namespace_id == namespace.id,
        is_named(namespace.id, clean_text(path.name)),
        exists().where(OF_SKILL, visible_to(caller)),
    )
    skill = session.scalar(query.with_for_update(key_share=True) if lock else query)
    if skill is None:
        raise skill_not_found(path)
    return skill


def lock_skills(session: Session, namespace_id: int, ids: list[int]) -> dict[int, Skill]:
    """Locks are taken in the order of the ids, so that two callers cannot deadlock."""
    locked = session.scalars(
        select(Skill)
        .where(Skill.namespace_id == namespace_id, Skill.id.in_(ids))
        .order_by(Skill.id)
        .with_for_update(key_share=True)
        .execution_options(populate_existing=True)
    )
    return {skill.id: skill for skill in locked}


def follow_merge(session: Session, skill: Skill, number: int | None = None) -> Skill:
    """A merged skill's name leads to the skill that stayed, unless a version number is given."""
    if skill.merged_into_id is None or number is not None:
        return skill
    return session.get_one(Skill, (skill.namespace_id, skill.merged_into_id))


def find_version(session: Session, caller: Caller, skill: Skill, number: int | None) -> Version:
    """The version with this number, or the served one. It may have been purged."""
    number = skill.served_version if number is None else number
    if number is None:
        cause = "the pinned one was withdrawn" if skill.pinned_version else "none is approved"
        cause = "it is retired" if skill.retired_at else cause
        raise NotFound(
            "not_served",
            f"No version of {skill.name} is served: {cause}. "
            "Its /versions route lists those that you can fetch by number.",
        )
    version = session.scalar(
        select(Version).where(versions_of(skill), Version.number == number, visible_to(caller))
    )
    if version is None:
        raise version_not_found(skill.name, number)
    return version


def find_content(session: Session, caller: Caller, skill: Skill, number: int | None) -> Version:
    """Like `find_version`, but a purged version is an error."""
    version = find_version(session, caller, skill, number)
    if version.status == "purged":
        raise version_purged(skill, version)
    return version


def versions_of(skill: Skill) -> ColumnElement[bool]:
    return and_(Version.namespace_id == skill.namespace_id, Version.skill_id == skill.id)


def skill_not_found(path: SkillPath) -> NotFound:
    return NotFound(
        "skill_not_found",
        f"There is no skill {path} that you can read. Check the name, or search for it.",
    )


def version_not_found(name: str, number: int) -> NotFound:
    return NotFound(
        "version_not_found",
        f"{name} has no version {number} that you can read. Its /versions route lists them.",
    )


def version_purged(skill: Skill, version: Version) -> Gone:
    return Gone(
        "version_purged",
        f"An admin purged the content of {skill.name} version {version.number}. "
        "Use another version.",
        digest=version.digest,
    )
