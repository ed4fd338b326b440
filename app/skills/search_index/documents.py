"""Keeping each version's features, whether or not it is served."""

from typing import Any

from sqlalchemy import delete
from sqlalchemy.orm import Session

from app.infra import jobs
from app.infra.db.tables import SearchDocument, SearchVector, VersionKey
from app.infra.job_types import EmbedMissing
from app.skills.search_index.features import Features
from app.skills.search_index.packing import binary_cursor, pack_ids, pack_terms, pack_vector
from app.skills.search_index.queries import WRITE_ACTIVE_VECTOR, WRITE_DOCUMENT


def store(session: Session, key: VersionKey, features: Features) -> None:
    """A version that has no vector yet is found by keywords until a job embeds it."""
    session.flush()
    cursor = binary_cursor(session)
    write_document(session, key, features)
    if features.model and features.vector is not None:
        cursor.execute(WRITE_ACTIVE_VECTOR, [*key, pack_vector(features.vector), features.model.id])
        if cursor.rowcount:
            return
    embed_later(session)


def write_document(session: Session, key: VersionKey, features: Features) -> None:
    values: dict[str, Any] = {
        "terms": pack_terms(features.terms, features.weights),
        "name_terms": pack_ids(features.name_terms),
        "description_terms": pack_ids(features.description_terms),
        "phrases": pack_ids(features.phrases),
        "passage": features.passage,
        "exclusion": features.exclusion,
    }
    binary_cursor(session).execute(WRITE_DOCUMENT, key._asdict() | values)


def embed_later(session: Session, delay: int = 2) -> None:
    jobs.enqueue(session, EmbedMissing(), delay=delay)


def forget(session: Session, key: VersionKey) -> None:
    """Remove every trace of a version's text. It must not be served."""
    for table in (SearchDocument, SearchVector):
        session.execute(delete(table).filter_by(**key._asdict()))
