"""Reading and writing description vectors and scores, a batch of versions at a time."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from app.evidence.utility.formula import Score
from app.evidence.utility.queries import (
    ADD_SCORES,
    DESCRIPTION_VECTORS,
    REPLACE_SCORES,
    STALE_SCORES,
    UNEMBEDDED_DESCRIPTIONS,
    WRITE_DESCRIPTION_VECTOR,
)
from app.evidence.utility.sample import Sample
from app.evidence.utility.vectors import pack, unpack
from app.infra.db.database import DriverConnection
from app.infra.providers.embedders import Vectors
from app.infra.registry import Registry

_VERSIONS_PER_BATCH = 1024


class Numbered(NamedTuple):
    skill_id: int
    number: int


def list_unembedded(
    registry: Registry, namespace_id: int, model_id: int, limit: int
) -> list[tuple[Numbered, str]]:
    values = {"namespace": namespace_id, "model": model_id, "limit": limit}
    with registry.db.driver() as connection:
        rows = connection.execute(UNEMBEDDED_DESCRIPTIONS, values, prepare=False)
        return [(Numbered(skill_id, number), text) for skill_id, number, text in rows]


def list_stale(registry: Registry, namespace_id: int, model_id: int, digest: str) -> list[Numbered]:
    """The embedded versions that have no score against the sample with this digest."""
    values = {"namespace": namespace_id, "model": model_id, "digest": digest}
    with registry.db.driver() as connection:
        return [Numbered(*row) for row in connection.execute(STALE_SCORES, values, prepare=False)]


def read_vectors(
    registry: Registry, namespace_id: int, model_id: int, versions: Sequence[Numbered]
) -> Iterator[tuple[list[Numbered], Vectors]]:
    """Yields the versions and their vectors in batches. Versions without a vector are skipped."""
    for start in range(0, len(versions), _VERSIONS_PER_BATCH):
        values = [*_columns(versions[start : start + _VERSIONS_PER_BATCH]), namespace_id, model_id]
        with registry.db.driver() as connection:
            rows = connection.execute(
                DESCRIPTION_VECTORS, values, binary=True, prepare=False
            ).fetchall()
        if rows:
            yield [Numbered(*row[:2]) for row in rows], unpack([row[2] for row in rows])


def write_vector(
    connection: DriverConnection, namespace_id: int, model_id: int, key: Numbered, vector: Vectors
) -> None:
    """Write one version per transaction, since several locks could deadlock with a bulk review."""
    connection.execute(WRITE_DESCRIPTION_VECTOR, [model_id, pack(vector), namespace_id, *key])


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
        ADD_SCORES + (REPLACE_SCORES if replace else "NOTHING"),
        [*values, *_columns(versions), *_columns(scores), namespace_id],
        prepare=False,
    )


def _columns(rows: Sequence[tuple[Any, ...]]) -> list[list[Any]]:
    return [list(column) for column in zip(*rows, strict=True)]
