"""Whether recall's index is whole.

Entries are not worked out again and compared, since those of an earlier release may differ.
"""

from collections.abc import Iterator

import numpy as np
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from app.cli.maintenance.snapshot import snapshot
from app.episodes.recall_index.entries import Entry, entries_of
from app.episodes.recall_index.indexing import taken
from app.infra.db.database import Database
from app.infra.db.tables import Episode, EpisodeStep, RecallEntry
from app.skills.search_index.packing import Cursor, binary_cursor

# A namespace's id and an episode's, or None for keys that belong to no entry.
_Run = tuple[int, int | None]

_WRONG_KEYS = """
    SELECT DISTINCT namespace_id, episode_id FROM recall_keys k FULL JOIN (
        SELECT namespace_id, unnest(keys) AS key, id AS entry_id, episode_id FROM recall_entries
    ) e USING (namespace_id, key, entry_id)
    WHERE k.key IS NULL OR e.key IS NULL
"""
_ENTRIES = "SELECT namespace_id, episode_id, identity, sketch, digest FROM recall_entries"
_NAMES = """
    SELECT coalesce('episode ' || n.name || '/' || e.key, 'namespace ' || n.name)
    FROM unnest(%s::int4[], %s::int8[]) bad (namespace_id, id)
    LEFT JOIN episodes e USING (namespace_id, id) JOIN namespaces n ON n.id = namespace_id
    ORDER BY 1
"""


def faults(db: Database) -> list[str]:
    with snapshot(db) as session:
        cursor = binary_cursor(session)
        runs = {*cursor.execute(_WRONG_KEYS), *_altered(cursor), *_left_out(session)}
        cursor.execute(_NAMES, [[run[0] for run in runs], [run[1] for run in runs]])
        return [name for (name,) in cursor]


def _altered(cursor: Cursor) -> Iterator[_Run]:
    no_keys = np.empty(0, np.int32)
    for namespace_id, episode_id, identity, sketch, digest in cursor.stream(_ENTRIES):
        if Entry(0, identity, no_keys, sketch).digest != digest:
            yield namespace_id, episode_id


def _left_out(session: Session) -> Iterator[_Run]:
    """Runs with no entry, though a step calls for one. A blank or repeated step does not."""
    indexed = exists().where(
        RecallEntry.namespace_id == Episode.namespace_id, RecallEntry.episode_id == Episode.id
    )
    bare = select(Episode.namespace_id, Episode.id).where(Episode.step_count > 0, ~indexed)
    for namespace_id, id_ in session.execute(bare).all():
        task = session.get_one(Episode, (namespace_id, id_)).task or ""
        rows = select(EpisodeStep).filter_by(namespace_id=namespace_id, episode_id=id_)
        steps = [taken(row) for row in session.scalars(rows.order_by(EpisodeStep.position))]
        if any(entries_of(task, steps, None)):
            yield namespace_id, id_
