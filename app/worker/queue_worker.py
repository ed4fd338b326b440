"""One procrastinate worker for some queues, which starts again after a database outage."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any, LiteralString

import procrastinate
from procrastinate.worker import Worker

from app.infra.db.database import Database, is_pooled

RESTART_SECONDS = 2
_POOL_TIMEOUT_SECONDS = 5

log = logging.getLogger(__name__)


async def work_on_queues(
    db: Database, declare: Callable[[procrastinate.App], None], queues: list[str], concurrency: int
) -> None:
    """Runs jobs until it is cancelled. `declare` registers their handlers."""
    last_cause = None
    while True:
        try:
            listen = await asyncio.to_thread(_can_listen, db)
            last_cause = None
            await _work(db, declare, queues, concurrency, listen)
        except Exception as error:
            if (cause := str(error.__cause__ or error).partition("\n")[0]) != last_cause:
                log.warning("The worker stopped and will start again: %s", last_cause := cause)
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError
        await asyncio.sleep(RESTART_SECONDS)


class _Connector(procrastinate.PsycopgConnector):
    """Stops the worker when it cannot record how a job ended.

    A job counts as running for as long as its worker lives, and blocks all equal jobs. Once the
    worker has stopped, the job is queued again.
    """

    stop_worker: Callable[[], object]

    async def execute_query_async(self, query: LiteralString, **arguments: Any) -> None:
        try:
            await super().execute_query_async(query, **arguments)
        except Exception:
            self.stop_worker()
            raise


async def _work(
    db: Database,
    declare: Callable[[procrastinate.App], None],
    queues: list[str],
    concurrency: int,
    listen: bool,
) -> None:
    connector = _Connector(
        conninfo=db.conninfo,
        kwargs={"prepare_threshold": None},
        min_size=1,
        max_size=concurrency,
        timeout=_POOL_TIMEOUT_SECONDS,
    )
    queue = procrastinate.App(connector=connector)
    declare(queue)
    worker = Worker(
        queue,
        queues=queues,
        concurrency=concurrency,
        install_signal_handlers=False,
        delete_jobs="successful",
        listen_notify=listen,
        fetch_job_polling_interval=1,
        shutdown_graceful_timeout=5,
    )
    connector.stop_worker = worker.stop
    try:
        await connector.open_async()
        await worker.run()  # type: ignore[no-untyped-call]
    finally:
        await connector.close_async()


def _can_listen(db: Database) -> bool:
    with db.driver() as connection:
        return not is_pooled(connection)
