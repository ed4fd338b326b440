"""Renaming skills. A skill has its served version's name, and its other names resolve to it.

The name is part of a version's SKILL.md. So a rename is reviewed like any other change, and is
undone by rolling back.
"""

import hashlib

from sqlalchemy import any_, delete, func, literal, select, update
from sqlalchemy.dialects.postgresql import JSONB, array, insert
from sqlalchemy.orm import Session

from app.access import audit
from app.infra.db.tables import Feed, Namespace, Skill, SkillName, Version
from app.skills.lookup import versions_of
from app.wire import Message

_NAMES_LOCK = func.hashtext("skillyard.names")


def lock_names(session: Session, namespace_id: int, *, exclusive: bool = False) -> None:
    """Locks the namespace's names. Take this lock before any skill's lock.

    Names are stored in both `skills` and `skill_names`, so no index can keep them unique.
    """
    lock = func.pg_advisory_xact_lock if exclusive else func.pg_advisory_xact_lock_shared
    session.execute(select(lock(_NAMES_LOCK, namespace_id)))


def hash_of_name(name: str) -> bytes:
    return hashlib.sha256(name.encode(errors="replace")).digest()


def add_name(session: Session, skill: Skill, name: str) -> None:
    """The skill and the names must be locked, and the name free."""
    owner = {"namespace_id": skill.namespace_id, "skill_id": skill.id}
    names = [owner | {"name": each} for each in (skill.name, name)]
    session.execute(insert(SkillName).on_conflict_do_nothing(), names)
    unnamed = update(Version).where(versions_of(skill), Version.name.is_(None))
    session.execute(unnamed.values(name=skill.name))


def release_name(session: Session, skill: Skill, name: str) -> None:
    """Frees a former name for another skill. Versions with that name take the current name."""
    session.execute(delete(SkillName).filter_by(namespace_id=skill.namespace_id, name=name))
    named = update(Version).where(versions_of(skill), Version.name == name)
    session.execute(named.values(name=None))


def rename_warnings(skill: Skill, name: str | None) -> list[Message]:
    """Warns that serving a version called `name` will rename the skill, if it will."""
    if name in (None, skill.name):
        return []
    message = f"It is a version of {skill.name}. Once it is served, that skill is called {name}."
    return [Message(code="renames_skill", message=message)]


def rename(session: Session, skill: Skill, name: str) -> None:
    """Switches the skill to another of its names, also in the feeds and origins that name it."""
    session.execute(
        update(Feed)
        .where(Feed.namespace_id == skill.namespace_id, any_(Feed.skills) == skill.name)
        .values(skills=func.array_replace(Feed.skills, skill.name, name))
    )
    lineage = {"namespace": session.get_one(Namespace, skill.namespace_id).name, "name": skill.name}
    renamed = func.jsonb_set(Version.origin, array(["source", "name"]), literal(name, JSONB))
    session.execute(
        update(Version).where(Version.origin.contains({"source": lineage})).values(origin=renamed)
    )
    audit.record(
        session, None, "skill.rename", namespace_id=skill.namespace_id, skill=name, was=skill.name
    )
    skill.name, skill.source_name_hash = name, hash_of_name(name)
