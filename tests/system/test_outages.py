import json
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from app.errors import Unavailable
from app.infra.db.database import Database
from app.infra.logs import configure_logs
from app.infra.providers.embedders import Embedders
from app.settings import Settings
from benchmarks.system.fleet.relay import Relay
from tests.retrieval.search.endpoint import Endpoint
from tests.support.server import Server, problem, wait_until


def test_a_silent_database_is_given_up_on_and_a_slow_one_is_not(server, database_url):
    given = conninfo_to_dict(database_url)
    with (
        Relay(Path(given["host"])) as relay,
        closing(Database(make_conninfo(relay.url, dbname=given["dbname"]))) as db,
        Server(replace(server.registry, db=db), with_worker=False) as watched,
    ):
        db.watch(2)
        assert watched.sql("SELECT 1 FROM pg_sleep(3.2)") == [(1,)]

        relay.freeze()
        problem(watched.admin.try_publish(), 503, "database_unavailable")
        assert db.watchdog.is_down
        problem(watched.admin.get("/readyz"), 503, "database_unavailable")
        relay.thaw()
        wait_until(lambda: watched.admin.get("/readyz").is_success)
        assert watched.admin.publish()["version"] == 1


def test_one_request_tries_a_failed_endpoint_while_the_others_skip_it(embedders, monkeypatch):
    monkeypatch.setattr("app.infra.providers.embedders.remote.REST_SECONDS", 0)
    with Endpoint(embedders.get(embedders.configured)) as endpoint, ThreadPoolExecutor() as pool:
        own = Embedders(Settings(**endpoint.settings, embedding_timeout_seconds=60))

        def embed():
            return own.get(own.configured).embed(["a"], max_tokens=8)

        endpoint.go_down()
        with pytest.raises(Unavailable):
            embed()
        asked, answer = threading.Event(), threading.Event()
        endpoint.intercept = lambda texts: asked.set() or not answer.wait(60)
        trying = pool.submit(embed)
        asked.wait(60)
        with pytest.raises(Unavailable, match="a moment ago"):
            embed()
        answer.set()
        assert trying.result().shape == embed().shape


def test_an_outage_is_logged_in_one_line_and_a_fault_with_its_traceback(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    configure_logs(Settings(log_format="json"))
    for cause in (psycopg.errors.AdminShutdown("gone\nhint"), psycopg.errors.DeadlockDetected()):
        try:
            raise RuntimeError from cause
        except RuntimeError:
            logging.getLogger("procrastinate").exception("Failed.")
    outage, fault = (json.loads(line)["exception"] for line in capsys.readouterr().err.splitlines())
    assert outage == "gone"
    assert "Traceback" in fault
