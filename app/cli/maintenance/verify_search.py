"""Whether every served version has a vector, and whether the vector index finds them."""

from app.cli.maintenance import catalog_queries, verify_queries
from app.cli.maintenance.snapshot import snapshot
from app.infra.db.database import Database, DriverConnection, driver_connection
from app.skills.search_index.models import Model
from app.skills.search_index.queries import ACTIVE_MODEL, index_name

_SAMPLE = 200
# The index is approximate, and identical vectors crowd each other out, so a few may be missed.
_MIN_FOUND = 0.95


def vectors(db: Database) -> list[str]:
    with snapshot(db) as session:
        connection = driver_connection(session)
        row = connection.execute(ACTIVE_MODEL).fetchone()
        if row is None or (model := Model.from_row(*row)).calibration is None:
            return []
        faults = []
        if missing := _one(connection, verify_queries.COUNT_UNEMBEDDED, [model.id]):
            faults.append(f"{missing:,.0f} served versions have no vector")
        if index_name(model.id) not in catalog_queries.vector_indexes(connection):
            return [*faults, f"{index_name(model.id)} is missing"]
        connection.execute(verify_queries.USE_VECTOR_INDEX)
        size = model.calibration.dimensions
        query = verify_queries.SHARE_OF_VECTORS_FOUND.format(
            size=size, model=model.id, sample=_SAMPLE
        )
        if (share := _one(connection, query)) is not None and share < _MIN_FOUND:
            faults.append(f"{index_name(model.id)} finds only {share:.0%} of a sample")
    return faults


def _one(connection: DriverConnection, query: str, values: list[int] | None = None) -> float | None:
    ((value,),) = connection.execute(query, values).fetchall()
    return None if value is None else float(value)
