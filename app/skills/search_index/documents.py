"""Keeping each version's features, whether or not it is served."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import delete
from sqlalchemy.orm import Session

from app.infra import jobs
from app.infra.db.tables import SearchDocument, SearchVector, VersionKey
from app.infra.job_types import EmbedMissing
from app.skills.search_index.features import Features
from app.skills.search_index.packing import binary_cursor, pack_ids, pack_terms, pack_vector
from app.skills.search_index.queries import WRITE_ACTIVE_VECTOR, WRITE_DOCUMENT


def store(session: Session, versions: Mapping[VersionKey, Features]) -> None:
    """A version that has no vector yet is found by keywords until a job embeds it."""
    session.flush()
    cursor = binary_cursor(session)
    cursor.executemany(WRITE_DOCUMENT, [_document(*version) for version in versions.items()])
    vectors = [
        [*key, pack_vector(features.vector), features.model.id]
        for key, features in versions.items()
        if features.model and features.vector is not None
    ]
    cursor.executemany(WRITE_ACTIVE_VECTOR, vectors)
    if cursor.rowcount < len(versions):
        embed_later(session)


def write_document(session: Session, key: VersionKey, features: Features) -> None:
    binary_cursor(session).execute(WRITE_DOCUMENT, _document(key, features))


def _document(key: VersionKey, features: Features) -> dict[str, Any]:
    return key._asdict() | {
        "terms": pack_terms(features.terms, features.weights),
        "name_terms": pack_ids(features.name_terms),
        "description_terms": pack_ids(features.description_terms),
        "phrases": pack_ids(features.phrases),
        "passage": features.passage,
        "exclusion": features.exclusion,
    }


def embed_later(session: Session, delay: int = 2) -> None:
    jobs.enqueue(session, EmbedMissing(), delay=delay)


def forget(session: Session, key: VersionKey) -> None:
    """Remove every trace of a version's text. It must not be served."""
    for table in (SearchDocument, SearchVector):
        session.execute(delete(table).filter_by(**key._asdict()))
