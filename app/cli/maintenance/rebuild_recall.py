"""Reading the stored steps into the index again, as is needed when their analysis changes."""

from sqlalchemy import func, select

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
            # The lock of `lock_episodes`, which writers of steps hold.
            lock = func.pg_advisory_xact_lock(episode.owner_id, func.hashtext(episode.key))
            session.execute(select(lock))
            if current := session.get(Episode, key, populate_existing=True):
                index_again(session, current)
