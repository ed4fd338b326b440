"""Claiming a skill's name, so that two different names never silently become one skill."""

import hashlib

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.access import Caller
from app.errors import Conflict
from app.infra.db.tables import Maintainer, Skill, Version
from app.skill_format import Package
from app.wire import Message


class SlugTaken(Conflict):
    """The package's name is a slug that was first made from another name."""


def claim_skill(session: Session, caller: Caller, namespace_id: int, package: Package) -> Skill:
    """The package's skill, locked. A new one is created, with the caller as its maintainer."""
    identity = {"namespace_id": namespace_id, "name": package.name}
    source_hash = _hash(package.source_name)
    skill: Skill | None = session.scalar(
        insert(Skill).on_conflict_do_nothing().returning(Skill),
        identity | {"source_name_hash": source_hash},
    )
    if skill is not None:
        session.add(
            Maintainer(
                namespace_id=namespace_id, skill_id=skill.id, principal_id=caller.principal_id
            )
        )
        return skill
    locked = select(Skill).filter_by(**identity).with_for_update(key_share=True)
    skill = session.scalars(locked).one()
    if package.source_name != package.name and not _was_named(session, skill, package.source_name):
        raise SlugTaken(
            "name_taken", f"{package.name} belongs to a different skill. Give this one a `name`."
        )
    return skill


def name_warnings(skill: Skill, package: Package) -> list[Message]:
    """Warns if the package's name equals a slug that was first made from a different name."""
    ways_to_name_it = (package.source_name, package.title or "", package.full_description)
    is_exact_slug = package.source_name == package.name
    if not is_exact_slug or skill.source_name_hash in map(_hash, ways_to_name_it):
        return []
    return [
        Message(
            code="name_shared",
            message=f"The name {skill.name} was first made from a different one, and this is now a "
            "version of that skill. If it is another skill, publish it under another name.",
        )
    ]


def _was_named(session: Session, skill: Skill, source_name: str) -> bool:
    if skill.source_name_hash == _hash(source_name):
        return True
    # An exported skill is imported under its slug, so only its title or description still has the
    # name that the slug was made from.
    first = session.get(Version, (skill.namespace_id, skill.id, 1))
    return first is not None and source_name in (first.title, first.description)


def _hash(name: str) -> bytes:
    return hashlib.sha256(name.encode(errors="replace")).digest()
