"""Writing the recall index. Nothing here removes entries: deleting a step cascades to them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.episodes.recall_index import queries
from app.episodes.recall_index.entries import Entry, TakenStep, entries_of
from app.infra.db.tables import Episode, EpisodeStep, RecallEntry
from app.skills.search_index.packing import binary_cursor, pack_array

# Recall reads only the newest entries under a key, so one episode may not fill all of those places.
ENTRIES_PER_KEY_AND_EPISODE = 10


def index_steps(session: Session, episode: Episode, steps: Sequence[TakenStep], start: int) -> None:
    """Make the steps that were just stored from position `start` on recallable."""
    before, indexed = None, {}
    if start and steps:
        before = taken(session.get_one(EpisodeStep, (episode.namespace_id, episode.id, start - 1)))
        indexed = _keys_by_digest(session, episode)
    entries = list(_within_share(entries_of(episode.task or "", steps, before), indexed))
    if not entries:
        return
    values = [
        episode.namespace_id,
        episode.id,
        pack_array([start + entry.offset for entry in entries]),
        pack_array([entry.identity for entry in entries]),
        pack_array([entry.digest for entry in entries]),
        ["{" + ",".join(map(str, entry.keys.tolist())) + "}" for entry in entries],
        [entry.sketch for entry in entries],
    ]
    binary_cursor(session).execute(queries.INSERT_ENTRIES, values)


def index_again(session: Session, episode: Episode) -> None:
    """For an episode whose task changed, and for `reindex --rebuild`."""
    owner = {"namespace_id": episode.namespace_id, "episode_id": episode.id}
    session.execute(delete(RecallEntry).filter_by(**owner))
    rows = session.query(EpisodeStep).filter_by(**owner).order_by(EpisodeStep.position)
    index_steps(session, episode, [taken(row) for row in rows], 0)


def taken(row: EpisodeStep) -> TakenStep:
    return TakenStep(row.action, row.observation, row.state, row.result)


def _keys_by_digest(session: Session, episode: Episode) -> dict[int, list[int]]:
    query = select(RecallEntry.digest, RecallEntry.keys).filter_by(
        namespace_id=episode.namespace_id, episode_id=episode.id
    )
    return {row.digest: row.keys for row in session.execute(query)}


def _within_share(entries: Iterable[Entry], indexed: dict[int, list[int]]) -> Iterator[Entry]:
    """The entries that are new to the episode, without the keys that it has used too often."""
    digests = set(indexed)
    used = Counter(key for keys in indexed.values() for key in keys)
    for entry in entries:
        if entry.digest not in digests:
            digests.add(entry.digest)
            keys = entry.keys[
                [used[key] < ENTRIES_PER_KEY_AND_EPISODE for key in entry.keys.tolist()]
            ]
            used.update(keys.tolist())
            yield replace(entry, keys=keys)
