"""Claiming a skill's name, so that two different names never silently become one skill."""

from collections.abc import Collection, Sequence

from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.access import Caller
from app.errors import Conflict
from app.infra.db.tables import Maintainer, Skill, Version
from app.skill_format import Package
from app.skills.lookup import find_ids, lock_skills
from app.skills.renames import hash_of_name, lock_names
from app.wire import Message


class SlugTaken(Conflict):
    """The package's name is a slug that was first made from another name."""


def claim_skills(
    session: Session,
    caller: Caller,
    namespace_id: int,
    packages: Sequence[Package],
    continued: Collection[str] = (),
) -> list[Skill]:
    """Each package's skill, locked. A new one is created, with the caller as its maintainer.

    The packages named in `continued` are known to be versions of the skills that have their names.
    """
    lock_names(session, namespace_id)
    names = [package.name for package in packages]
    ids = find_ids(session, namespace_id, names)
    new = _create(session, caller, namespace_id, [p for p in packages if p.name not in ids])
    if len(ids) + len(new) < len(names):  # A concurrent publish created one of the skills.
        ids = find_ids(session, namespace_id, [name for name in names if name not in new])
    if len(set(ids.values())) < len(ids):
        raise Conflict("name_taken", "Two of these names lead to one skill. Send them one by one.")
    locked = lock_skills(session, namespace_id, list(ids.values())) if ids else {}
    for package in packages:
        if package.name in ids and package.name not in continued:
            _refuse_other_skill(session, locked[ids[package.name]], package)
    return [new.get(name) or locked[ids[name]] for name in names]


def _create(
    session: Session, caller: Caller, namespace_id: int, packages: Sequence[Package]
) -> dict[str, Skill]:
    if not packages:
        return {}
    # An insert waits for a concurrent insert of the same name. The rows are sorted, so that two
    # callers cannot deadlock.
    rows = [
        {
            "namespace_id": namespace_id,
            "name": p.name,
            "source_name_hash": hash_of_name(p.source_name),
        }
        for p in sorted(packages, key=lambda package: package.name)
    ]
    skills = session.scalars(insert(Skill).on_conflict_do_nothing().returning(Skill), rows).all()
    session.add_all(
        Maintainer(namespace_id=namespace_id, skill_id=skill.id, principal_id=caller.principal_id)
        for skill in skills
    )
    return {skill.name: skill for skill in skills}


def _refuse_other_skill(session: Session, skill: Skill, package: Package) -> None:
    if package.source_name != package.name and not _was_named(session, skill, package.source_name):
        raise SlugTaken(
            "name_taken", f"{package.name} belongs to a different skill. Give this one a `name`."
        )


def name_warnings(skill: Skill, package: Package) -> list[Message]:
    """Warns if the package's name equals a slug that was first made from a different name."""
    ways_to_name_it = (package.source_name, package.title or "", package.full_description)
    is_exact_slug = package.source_name == package.name
    if not is_exact_slug or package.name != skill.name:
        return []
    if skill.source_name_hash in map(hash_of_name, ways_to_name_it):
        return []
    return [
        Message(
            code="name_shared",
            message=f"The name {skill.name} was first made from a different one, and this is now a "
            "version of that skill. If it is another skill, publish it under another name.",
        )
    ]


def _was_named(session: Session, skill: Skill, source_name: str) -> bool:
    if skill.source_name_hash == hash_of_name(source_name):
        return True
    # An exported skill is imported under its slug, so only its title or description still has the
    # name that the slug was made from.
    first = session.get(Version, (skill.namespace_id, skill.id, 1))
    return first is not None and source_name in (first.title, first.description)
