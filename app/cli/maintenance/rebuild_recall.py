"""Reading the stored steps into the index again, as is needed when their analysis changes."""

from sqlalchemy import select

from app.episodes.ownership import lock_episode_id
from app.episodes.recall_index.indexing import index_again
from app.infra.db.tables import Episode
from app.infra.registry import Registry


def list_episodes_with_steps(registry: Registry) -> list[tuple[int, int]]:
    episodes = select(Episode.namespace_id, Episode.id).where(Episode.step_count > 0)
    with registry.db.read() as session:
        return [
            (row.namespace_id, row.id) for row in session.execute(episodes.order_by(Episode.id))
        ]


def index_episode_again(registry: Registry, key: tuple[int, int]) -> None:
    """This is one transaction, so the episode's steps are never missing from recall."""
    with registry.db.transaction() as session:
        if episode := session.get(Episode, key):
            lock_episode_id(session, episode.owner_id, episode.key)
            if current := session.get(Episode, key, populate_existing=True):
                index_again(session, current)
