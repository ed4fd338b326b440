import asyncio
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from app.infra import jobs
from app.infra.db.database import Database, is_pooled
from app.infra.job_types import DEDICATED_TESTS_QUEUE, TESTS_QUEUE
from app.worker.presence import show_presence
from benchmarks.system.fleet.databases import pgbouncer
from benchmarks.system.fleet.relay import Relay
from tests.support.server import Server, wait_until


def test_a_direct_connection_keeps_its_prepared_statements(server):
    with server.registry.db.driver() as connection:
        assert not is_pooled(connection)
        assert connection.prepare_threshold is not None


@pytest.mark.skipif(not shutil.which("pgbouncer"), reason="pgbouncer is not on the path")
def test_requests_and_jobs_work_behind_transaction_pooling(server, database_url, tmp_path):
    given = conninfo_to_dict(database_url)
    with (
        Relay(Path(given["host"])) as relay,
        pgbouncer(relay, tmp_path) as url,
        closing(Database(make_conninfo(url, dbname=given["dbname"]))) as db,
        Server(replace(server.registry, db=db), with_worker=True) as pooled,
        ThreadPoolExecutor(8) as pool,
    ):
        pooled.admin.serve()
        assert all(pool.map(pooled.admin.search, ["greet someone"] * 40))
        pooled.settle()

        def tests_queue():
            with db.transaction() as session:
                return jobs.tests_queue(session)

        async def while_present():
            presence = asyncio.create_task(show_presence(db.conninfo, shown := asyncio.Event()))
            await shown.wait()
            assert {tests_queue() for _ in range(10)} == {DEDICATED_TESTS_QUEUE}
            presence.cancel()

        asyncio.run(while_present())
        wait_until(lambda: tests_queue() == TESTS_QUEUE)
