"""Keeping each version's features, whether or not it is served."""

from typing import Any

from sqlalchemy import delete
from sqlalchemy.orm import Session

from app.infra import jobs
from app.infra.db.tables import SearchDocument, SearchVector, VersionKey
from app.infra.job_types import EmbedMissing
from app.skills.search_index.features import Features
from app.skills.search_index.models import MODEL_LOCK
from app.skills.search_index.packing import binary_cursor, pack_ids, pack_terms, pack_vector

# Takes the lock too, so that the next statement sees the model that will be active at commit.
_WRITE_DOCUMENT = f"""
    INSERT INTO search_documents
        (namespace_id, skill_id, number, terms, name_terms, description_terms, phrases, passage)
    VALUES (%(namespace_id)s, %(skill_id)s, %(number)s, %(terms)s::sparsevec, %(name_terms)s,
            %(description_terms)s, %(phrases)s, %(passage)s)
    RETURNING pg_advisory_xact_lock_shared({MODEL_LOCK})::text
"""
# Inserts nothing if the model was changed after the text was embedded.
_WRITE_VECTOR = """
    INSERT INTO search_vectors (namespace_id, skill_id, number, model_id, embedding)
    SELECT %s, %s, %s, id, %s::halfvec FROM embedding_models WHERE id = %s AND state = 'active'
"""


def store(session: Session, key: VersionKey, features: Features) -> None:
    """A version that has no vector yet is found by keywords until a job embeds it."""
    session.flush()
    cursor = binary_cursor(session)
    write_document(session, key, features)
    if features.model and features.vector is not None:
        cursor.execute(_WRITE_VECTOR, [*key, pack_vector(features.vector), features.model.id])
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
    }
    binary_cursor(session).execute(_WRITE_DOCUMENT, key._asdict() | values)


def embed_later(session: Session, delay: int = 2) -> None:
    jobs.enqueue(session, EmbedMissing(), delay=delay)


def forget(session: Session, key: VersionKey) -> None:
    """Remove every trace of a version's text. It must not be served."""
    for table in (SearchDocument, SearchVector):
        session.execute(delete(table).filter_by(**key._asdict()))
