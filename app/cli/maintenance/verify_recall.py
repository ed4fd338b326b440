"""Whether recall's index is whole.

An earlier release may have made other entries from the same steps, so entries are checked only
against their own keys and digests.
"""

from collections.abc import Iterator

import numpy as np
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from app.cli.maintenance import verify_queries
from app.cli.maintenance.snapshot import snapshot
from app.episodes.recall_index.entries import Entry, entries_of
from app.episodes.recall_index.indexing import taken
from app.infra.db.database import Database
from app.infra.db.tables import Episode, EpisodeStep, RecallEntry
from app.skills.search_index.packing import Cursor, binary_cursor

# A namespace's id and an episode's, or None for keys that belong to no entry.
_EpisodeKey = tuple[int, int | None]


def faults(db: Database) -> list[str]:
    with snapshot(db) as session:
        cursor = binary_cursor(session)
        episodes = {
            *cursor.execute(verify_queries.WRONG_RECALL_KEYS),
            *_altered(cursor),
            *_left_out(session),
        }
        cursor.execute(
            verify_queries.EPISODE_NAMES,
            [[key[0] for key in episodes], [key[1] for key in episodes]],
        )
        return [name for (name,) in cursor]


def _altered(cursor: Cursor) -> Iterator[_EpisodeKey]:
    no_keys = np.empty(0, np.int32)
    for namespace_id, episode_id, identity, sketch, digest in cursor.stream(
        verify_queries.RECALL_ENTRIES
    ):
        if Entry(0, identity, no_keys, sketch).digest != digest:
            yield namespace_id, episode_id


def _left_out(session: Session) -> Iterator[_EpisodeKey]:
    """The episodes that have no entry, although one of their steps should have one."""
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
