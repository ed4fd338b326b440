from contextlib import closing
from dataclasses import replace
from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from app.infra.db.replica import Replica
from benchmarks.system.fleet.databases import streaming_replica
from benchmarks.system.fleet.relay import Relay
from tests.support.server import Server, wait_until


def found(user):
    return [(result["name"], result["version"]) for result in user.search("greet someone")]


def outcome_of_search(server, expected):
    before = server.registry.replica.outcomes.copy()
    assert found(server.admin) == expected
    (outcome,) = server.registry.replica.outcomes - before
    return outcome


def test_search_uses_a_replica_only_while_it_has_everything(
    server, reviewer, database_url, tmp_path, monkeypatch
):
    primary = conninfo_to_dict(database_url)
    reviewer.serve()
    monkeypatch.setattr("app.infra.db.replica.ANSWER_SECONDS", 30)  # The machine may be busy.

    def commit():
        # The tests' Postgres does not flush at commit, and a replica gets only what is flushed.
        server.sql("SET LOCAL synchronous_commit = on; UPDATE principals SET name = name")

    with (
        streaming_replica(Path(primary["host"]), tmp_path / "replica") as standby,
        Relay(standby.data) as relay,
    ):
        replica = Replica(make_conninfo(relay.url, dbname=primary["dbname"]), pool_size=2)
        registry = replace(server.registry, replica=replica)
        with closing(replica.db), Server(registry, with_worker=False) as split:

            def is_used_for(expected):
                return wait_until(lambda: commit() or outcome_of_search(split, expected) == "used")

            assert is_used_for([("hello", 1)])
            assert 'searches_total{outcome="used"} 1.0' in split.admin.get("/metrics").text

            with psycopg.connect(standby.url, autocommit=True) as control:
                control.execute("SELECT pg_wal_replay_pause()")
                second = reviewer.serve(body="Wave.")
                assert outcome_of_search(split, [("hello", 2)]) == "behind"

                # As if the change had come in the middle of the search.
                with monkeypatch.context() as patch:
                    patch.setattr(replica, "has_caught_up", lambda primary: True)
                    assert outcome_of_search(split, [("hello", 2)]) == "behind"
                control.execute("SELECT pg_wal_replay_resume()")
            assert is_used_for([("hello", 2)])

            relay.freeze()
            reviewer.decide(second, "quarantine")
            with monkeypatch.context() as patch:
                patch.setattr("app.infra.db.replica.ANSWER_SECONDS", 0.05)
                assert outcome_of_search(split, [("hello", 1)]) == "down"
            relay.thaw()
            assert is_used_for([("hello", 1)])

            standby.stop()
            with monkeypatch.context() as patch:
                patch.setattr(replica, "has_caught_up", lambda primary: True)
                assert outcome_of_search(split, [("hello", 1)]) == "down"
            assert outcome_of_search(split, [("hello", 1)]) == "down"


def test_a_database_that_is_no_replica_is_not_read(server, database_url, caplog, monkeypatch):
    monkeypatch.setattr("app.infra.db.replica.ANSWER_SECONDS", 30)
    replica = Replica(database_url, pool_size=1)
    with closing(replica.db):
        assert not replica.has_caught_up(server.registry.db)
    assert "SKILLYARD_DATABASE_REPLICA_URL is not a streaming replica" in caplog.text
