"""Running jobs with procrastinate, inside `serve` or as a process of its own."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from threading import Event
from typing import Any

import procrastinate
from structlog.contextvars import bound_contextvars

from app.infra import jobs
from app.infra.db.database import DATABASE_ERRORS
from app.infra.job_types import (
    DEDICATED_TESTS_QUEUE,
    DEFAULT_QUEUE,
    PERIODIC_QUEUE,
    TESTS_QUEUE,
    URGENT_QUEUE,
    Job,
)
from app.infra.providers.sandbox import Interrupted
from app.infra.registry import Registry
from app.skills.test_runs.versions import rerun_not_run
from app.worker.handlers import JOBS, PERIODIC, TEST_JOBS
from app.worker.presence import show_presence
from app.worker.queue_cleanup import keep_queue_clean
from app.worker.queue_worker import work_on_queues

CONCURRENCY = 2
# A failed job is retried after 2, 4, 8... seconds, for about half an hour in all.
_RETRY = procrastinate.RetryStrategy(max_attempts=10, exponential_wait=2)
# A periodic job is retried only after a database error. Otherwise a restart of the database would
# make a daily job skip a day.
_RETRY_PERIODIC = procrastinate.RetryStrategy(
    max_attempts=10, wait=5, retry_exceptions=DATABASE_ERRORS
)

log = logging.getLogger(__name__)


async def run_worker(registry: Registry) -> None:
    """Runs every kind of job, until it is cancelled."""
    db, queues = registry.db, [DEFAULT_QUEUE, URGENT_QUEUE, PERIODIC_QUEUE]
    async with asyncio.TaskGroup() as work:
        work.create_task(work_on_queues(db, partial(_declare_all, registry), queues, CONCURRENCY))
        work.create_task(work_on_queues(db, partial(_declare_jobs, registry), [URGENT_QUEUE], 1))
        work.create_task(_run_tests(registry, [TESTS_QUEUE]))
        work.create_task(keep_queue_clean(db))


async def run_tests_worker(registry: Registry) -> None:
    """Runs only skills' tests, until it is cancelled. Other workers leave them to this one."""
    async with asyncio.TaskGroup() as work:
        work.create_task(show_presence(registry.db.conninfo, shown := asyncio.Event()))
        await shown.wait()
        await asyncio.to_thread(rerun_not_run, registry)
        work.create_task(_run_tests(registry, [TESTS_QUEUE, DEDICATED_TESTS_QUEUE]))


async def _run_tests(registry: Registry, queues: list[str]) -> None:
    stop, concurrency = Event(), registry.settings.sandbox_concurrency
    work = asyncio.create_task(
        work_on_queues(registry.db, partial(_declare_tests, registry, stop), queues, concurrency)
    )
    try:
        await asyncio.shield(work)
    finally:
        # A worker waits for its jobs before it stops, and a test run can take a minute. So the
        # running tests are told to stop too, and are queued again.
        work.cancel()
        stop.set()
        await work


def _declare_jobs(registry: Registry, queue: procrastinate.App) -> None:
    for job_type, handler in JOBS.items():
        queue.task(name=job_type.name, retry=_RETRY)(_bind(job_type.name, handler, registry))


def _declare_all(registry: Registry, queue: procrastinate.App) -> None:
    _declare_jobs(registry, queue)
    for name, (cron, chore) in PERIODIC.items():
        declare = queue.task(name=name, queue=PERIODIC_QUEUE, lock=name, retry=_RETRY_PERIODIC)
        queue.periodic(cron=cron)(declare(_bind(name, chore, registry)))


def _declare_tests(registry: Registry, stop: Event, queue: procrastinate.App) -> None:
    for job_type in TEST_JOBS:
        queue.task(name=job_type.name, retry=_RETRY)(_bind_test(job_type, registry, stop))


def _bind_test(job_type: type[Job], registry: Registry, stop: Event) -> Callable[..., None]:
    def run(**arguments: Any) -> None:
        with _logged(job_type.name):
            try:
                TEST_JOBS[job_type](registry, stop, **arguments)
            except Interrupted:
                with registry.db.transaction() as session:
                    jobs.enqueue(session, job_type(**arguments))

    return run


def _bind(name: str, job: Callable[..., None], registry: Registry) -> Callable[..., None]:
    def run(timestamp: int | None = None, **arguments: Any) -> None:
        with _logged(name):
            job(registry, **arguments)

    return run


@contextmanager
def _logged(name: str) -> Iterator[None]:
    """Logs every failed attempt, since procrastinate logs only the last."""
    with bound_contextvars(job=name):
        try:
            yield
        except Exception:
            log.warning("The job failed.", exc_info=True)
            raise
