"""Reading the stored steps into the index again, as is needed when their analysis changes."""

from sqlalchemy import func, select

from app.episodes.recall_index.indexing import index_again
from app.infra.db.tables import Episode
from app.infra.registry import Registry


def list_runs(registry: Registry) -> list[tuple[int, int]]:
    runs = select(Episode.namespace_id, Episode.id).where(Episode.step_count > 0)
    with registry.db.read() as session:
        return [(row.namespace_id, row.id) for row in session.execute(runs.order_by(Episode.id))]


def index_run_again(registry: Registry, run: tuple[int, int]) -> None:
    """In one transaction, so its steps are never missing from recall."""
    with registry.db.transaction() as session:
        if episode := session.get(Episode, run):
            # The lock of `lock_run`, which writers of steps hold.
            lock = func.pg_advisory_xact_lock(episode.owner_id, func.hashtext(episode.key))
            session.execute(select(lock))
            if current := session.get(Episode, run, populate_existing=True):
                index_again(session, current)
