"""The versions that were built from a version: its revisions, merges and promotions."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import and_, or_, select
from sqlalchemy.orm import Session

from app.infra.db.tables import Namespace, Skill, Version
from app.skill_format import SKILL_MD, File, read_body
from app.skills.lookup import versions_of
from app.skills.origins import origin_of
from app.skills.storage import load_files

_METHODS_THAT_KEEP_THE_BODY = ("fold", "description", "merge")


class Descendant(NamedTuple):
    version: Version
    # Whether the version still holds the ancestor's whole body and files. If it does not, it may be
    # the fix for the ancestor's fault.
    is_copy: bool


def built_from(session: Session, version: Version) -> Sequence[Version]:
    """The versions, in any namespace, whose base or source is this one."""
    skill = session.get_one(Skill, (version.namespace_id, version.skill_id))
    namespace = session.get_one(Namespace, version.namespace_id)
    source = {"namespace": namespace.name, "name": skill.name, "version": version.number}
    # Induction names the version before it as its base, but writes from episodes alone.
    revises = and_(
        versions_of(skill),
        Version.origin.contains({"base_version": version.number}),
        Version.origin["method"].as_string() != "induction",
    )
    built = or_(revises, Version.origin.contains({"source": source}))
    return session.scalars(select(Version).where(built)).all()


def descendants_of(session: Session, version: Version) -> list[Descendant]:
    is_copy = {version: True}
    unvisited = [version]
    while unvisited:
        parent = unvisited.pop()
        for child in built_from(session, parent):
            copies = is_copy[parent] and _copies(session, child, parent)
            # A merge has two parents, and counts as a copy if it is a copy through either of them.
            if child not in is_copy or (copies and not is_copy[child]):
                is_copy[child] = copies
                unvisited.append(child)
    return [Descendant(*each) for each in is_copy.items() if each[0] is not version]


def _copies(session: Session, child: Version, parent: Version) -> bool:
    origin = origin_of(child)
    if origin and origin.method in _METHODS_THAT_KEEP_THE_BODY:
        return True
    return _body_and_files(session, child) == _body_and_files(session, parent)


def _body_and_files(session: Session, version: Version) -> list[File | str]:
    files = load_files(session, version.key)
    return [read_body(file.content) if file.path == SKILL_MD else file for file in files]
