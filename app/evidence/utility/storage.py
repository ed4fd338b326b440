"""Reading and writing description vectors and scores, a batch of versions at a time."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from app.evidence.utility.formula import Score
from app.evidence.utility.sample import Sample
from app.evidence.utility.vectors import pack, unpack
from app.infra.db.database import DriverConnection
from app.infra.providers.embedders import Vectors
from app.infra.registry import Registry

_VERSIONS_PER_BATCH = 1024


class Numbered(NamedTuple):
    skill_id: int
    number: int


_UNEMBEDDED = """
    SELECT skill_id, number, coalesce(full_description, description) FROM versions v
    WHERE namespace_id = %(namespace)s AND status <> 'purged' AND NOT EXISTS (
        SELECT FROM description_vectors d
        WHERE (d.namespace_id, d.skill_id, d.number, d.model_id)
            = (%(namespace)s, v.skill_id, v.number, %(model)s))
    ORDER BY skill_id, number LIMIT %(limit)s
"""
# The lock orders this with a purge: either the purge finds the vector, or this finds it purged.
_WRITE_VECTOR = """
    INSERT INTO description_vectors AS d (namespace_id, skill_id, number, model_id, embedding)
    SELECT namespace_id, skill_id, number, %s, %s FROM versions
    WHERE (namespace_id, skill_id, number) = (%s, %s, %s) AND status <> 'purged' FOR SHARE
    ON CONFLICT (namespace_id, skill_id, number) DO UPDATE
    SET model_id = excluded.model_id, embedding = excluded.embedding
    WHERE d.model_id < excluded.model_id
"""
_STALE = """
    SELECT skill_id, number FROM description_vectors d
    WHERE namespace_id = %(namespace)s AND model_id = %(model)s AND NOT EXISTS (
        SELECT FROM utilities u
        WHERE (u.namespace_id, u.skill_id, u.number, u.corpus_digest)
            = (%(namespace)s, d.skill_id, d.number, %(digest)s))
    ORDER BY skill_id, number
"""
# Rows are looked up one by one, through subqueries that the planner cannot flatten: it knows
# nothing yet of a table that a first refresh has just filled.
_READ_VECTORS = """
    SELECT d.* FROM unnest(%b::int8[], %b::int4[]) wanted (id, number), LATERAL (
        SELECT skill_id, number, embedding FROM description_vectors
        WHERE (namespace_id, skill_id, number, model_id) = (%s, wanted.id, wanted.number, %s)
        OFFSET 0) d
"""
_ADD_SCORES = """
    INSERT INTO utilities (skill_id, number, specificity, abstractness, utility, reach, verdict,
                           namespace_id, task_count, model_id, corpus_digest)
    SELECT s.*, d.namespace_id, %s, %s, %s
    FROM unnest(%b::int8[], %b::int4[], %b::float8[], %b::float8[], %b::float8[], %b::float8[],
                %b::text[]) s (id, number), LATERAL (
        SELECT namespace_id FROM description_vectors
        WHERE (namespace_id, skill_id, number) = (%s, s.id, s.number) FOR KEY SHARE) d
    ON CONFLICT (namespace_id, skill_id, number) DO
"""
_REPLACE = """
    UPDATE SET (specificity, abstractness, utility, reach, verdict, task_count, model_id,
                corpus_digest, scored_at)
    = (excluded.specificity, excluded.abstractness, excluded.utility, excluded.reach,
       excluded.verdict, excluded.task_count, excluded.model_id, excluded.corpus_digest, now())
"""


def list_unembedded(
    registry: Registry, namespace_id: int, model_id: int, limit: int
) -> list[tuple[Numbered, str]]:
    values = {"namespace": namespace_id, "model": model_id, "limit": limit}
    with registry.db.driver() as connection:
        rows = connection.execute(_UNEMBEDDED, values, prepare=False)
        return [(Numbered(skill_id, number), text) for skill_id, number, text in rows]


def list_stale(registry: Registry, namespace_id: int, model_id: int, digest: str) -> list[Numbered]:
    """The embedded versions that have no score against the sample with this digest."""
    values = {"namespace": namespace_id, "model": model_id, "digest": digest}
    with registry.db.driver() as connection:
        return [Numbered(*row) for row in connection.execute(_STALE, values, prepare=False)]


def read_vectors(
    registry: Registry, namespace_id: int, model_id: int, versions: Sequence[Numbered]
) -> Iterator[tuple[list[Numbered], Vectors]]:
    """In batches, without the versions that have none."""
    for start in range(0, len(versions), _VERSIONS_PER_BATCH):
        values = [*_columns(versions[start : start + _VERSIONS_PER_BATCH]), namespace_id, model_id]
        with registry.db.driver() as connection:
            rows = connection.execute(_READ_VECTORS, values, binary=True, prepare=False).fetchall()
        if rows:
            yield [Numbered(*row[:2]) for row in rows], unpack([row[2] for row in rows])


def write_vector(
    connection: DriverConnection, namespace_id: int, model_id: int, key: Numbered, vector: Vectors
) -> None:
    """One version to a transaction: holding several locks could deadlock with a bulk review."""
    connection.execute(_WRITE_VECTOR, [model_id, pack(vector), namespace_id, *key])


def write_scores(
    connection: DriverConnection,
    namespace_id: int,
    sample: Sample,
    versions: Sequence[Numbered],
    scores: Sequence[Score],
    *,
    replace: bool,
) -> None:
    values = [len(sample.keys), sample.model_id, sample.digest]
    connection.execute(
        _ADD_SCORES + (_REPLACE if replace else "NOTHING"),
        [*values, *_columns(versions), *_columns(scores), namespace_id],
        prepare=False,
    )


def _columns(rows: Sequence[tuple[Any, ...]]) -> list[list[Any]]:
    return [list(column) for column in zip(*rows, strict=True)]
