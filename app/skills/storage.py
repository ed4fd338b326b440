"""Storing and loading the files of a version."""

import hashlib
from collections.abc import Mapping

from sqlalchemy import ColumnElement, and_, delete, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.infra.db.tables import Blob, Version, VersionFile, VersionKey
from app.skill_format import File, Package

_HOLDS_FILE = and_(
    Blob.namespace_id == VersionFile.namespace_id,
    Blob.skill_id == VersionFile.skill_id,
    Blob.sha256 == VersionFile.sha256,
)


def original_sha256(package: Package) -> str | None:
    return None if package.original is None else hashlib.sha256(package.original).hexdigest()


def store_files(session: Session, packages: Mapping[VersionKey, Package]) -> None:
    blobs, files = [], []
    for key, package in packages.items():
        owner = {"namespace_id": key.namespace_id, "skill_id": key.skill_id}
        contents = {file.sha256: file.content for file in package.files}
        if package.original is not None:
            contents[hashlib.sha256(package.original).hexdigest()] = package.original
        blobs += [owner | {"sha256": sha256, "content": data} for sha256, data in contents.items()]
        files += [
            {
                **key._asdict(),
                "path": file.path,
                "sha256": file.sha256,
                "size": len(file.content),
                "executable": file.executable,
            }
            for file in package.files
        ]
    session.execute(insert(Blob).on_conflict_do_nothing(), blobs)
    session.execute(insert(VersionFile), files)


def list_files(session: Session, key: VersionKey) -> list[VersionFile]:
    query = select(VersionFile).where(_files_of(key)).order_by(VersionFile.path)
    return list(session.scalars(query))


def load_files(session: Session, key: VersionKey, *, only: str | None = None) -> list[File]:
    query = (
        select(VersionFile.path, Blob.content, VersionFile.executable)
        .join(Blob, _HOLDS_FILE)
        .where(_files_of(key))
        .order_by(VersionFile.path)
    )
    if only is not None:
        query = query.where(VersionFile.path == only)
    return [File(*row) for row in session.execute(query)]


def load_blob(session: Session, key: VersionKey, sha256: str) -> bytes | None:
    return session.scalar(
        select(Blob.content).filter_by(
            namespace_id=key.namespace_id, skill_id=key.skill_id, sha256=sha256
        )
    )


def delete_files(session: Session, key: VersionKey) -> None:
    """Remove a version's files, and every blob that no other version of the skill needs."""
    owner = {"namespace_id": key.namespace_id, "skill_id": key.skill_id}
    session.execute(delete(VersionFile).where(_files_of(key)))
    served = select(VersionFile.sha256).filter_by(**owner)
    originals = (
        select(Version.original_sha256)
        .filter_by(**owner)
        .where(Version.original_sha256.is_not(None), Version.number != key.number)
    )
    session.execute(
        delete(Blob)
        .filter_by(**owner)
        .where(Blob.sha256.not_in(served), Blob.sha256.not_in(originals))
    )


def _files_of(key: VersionKey) -> ColumnElement[bool]:
    return and_(
        VersionFile.namespace_id == key.namespace_id,
        VersionFile.skill_id == key.skill_id,
        VersionFile.number == key.number,
    )
