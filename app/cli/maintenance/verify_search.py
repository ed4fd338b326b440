"""Whether search's entries and vectors are what the served versions say they should be."""

from app.cli.maintenance import catalog
from app.cli.maintenance.snapshot import snapshot
from app.infra.db.database import Database, DriverConnection, driver_connection
from app.skills.search_index.models import Model
from app.skills.search_index.queries import ACTIVE_MODEL, index_name

_SAMPLE = 200
# The search is approximate, and identical vectors crowd each other out.
_MIN_FOUND = 0.95

_KEY = "namespace_id, skill_id, number"
_SERVED = f"""
    SELECT v.{_KEY}, name, title, description, kind, granularity
    FROM skills s JOIN versions v
        ON (v.namespace_id, skill_id, number) = (s.namespace_id, s.id, served_version)
"""
_LISTED = f"SELECT {_KEY}, name, title, description, kind, granularity FROM search_entries"
ENTRIES = f"""
    SELECT {_KEY} FROM (({_SERVED} EXCEPT {_LISTED}) UNION ({_LISTED} EXCEPT {_SERVED})) differing
    UNION (SELECT {_KEY} FROM versions WHERE status <> 'purged'
           EXCEPT SELECT {_KEY} FROM search_documents)
    UNION (SELECT {_KEY} FROM search_vectors v LEFT JOIN search_entries e USING ({_KEY})
           WHERE v.shelf IS DISTINCT FROM e.shelf)
"""
_UNEMBEDDED = f"""
    SELECT count(*) FROM search_entries e
    WHERE NOT EXISTS (SELECT FROM search_vectors v WHERE model_id = %s
                      AND (v.namespace_id, v.skill_id, v.number)
                        = (e.namespace_id, e.skill_id, e.number))
      AND NOT EXISTS (SELECT FROM {catalog.JOBS}
                      WHERE task_name = 'embed_missing' AND status IN ('todo', 'doing'))
"""
_SELF_FOUND = """
    SELECT avg(coalesce(found <= (embedding <#> embedding) + 0.001, false)::int) FROM (
        SELECT embedding, (
            SELECT v.embedding::halfvec({size:d}) <#> probe.embedding::halfvec({size:d})
            FROM search_vectors v WHERE v.model_id = {model:d} AND v.shelf IS NOT NULL
            ORDER BY 1 LIMIT 1) AS found
        FROM (SELECT embedding FROM search_vectors WHERE model_id = {model:d} AND shelf IS NOT NULL
              ORDER BY random() LIMIT {sample:d}) probe) probes
"""


def vectors(db: Database) -> list[str]:
    with snapshot(db) as session:
        connection = driver_connection(session)
        row = connection.execute(ACTIVE_MODEL).fetchone()
        if row is None or (model := Model.from_row(*row)).calibration is None:
            return []
        faults = []
        if missing := _one(connection, _UNEMBEDDED, [model.id]):
            faults.append(f"{missing:,.0f} served versions have no vector")
        if index_name(model.id) not in catalog.vector_indexes(connection):
            return [*faults, f"{index_name(model.id)} is missing"]
        connection.execute("SET LOCAL enable_seqscan = off; SET LOCAL hnsw.ef_search = 100")
        size = model.calibration.dimensions
        query = _SELF_FOUND.format(size=size, model=model.id, sample=_SAMPLE)
        if (share := _one(connection, query)) is not None and share < _MIN_FOUND:
            faults.append(f"{index_name(model.id)} finds only {share:.0%} of a sample")
    return faults


def _one(connection: DriverConnection, query: str, values: list[int] | None = None) -> float | None:
    ((value,),) = connection.execute(query, values).fetchall()
    return None if value is None else float(value)
