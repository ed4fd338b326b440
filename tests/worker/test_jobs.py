import threading

import pytest

from app.infra import jobs
from app.worker.handlers import JOBS
from tests.support.server import wait_until


@pytest.fixture
def calls(monkeypatch):
    calls = []

    def flaky(registry, *, label, failures=0):
        calls.append(label)
        if calls.count(label) <= failures:
            raise RuntimeError("Not yet.")

    monkeypatch.setitem(JOBS, "flaky", flaky)
    return calls


def enqueue(server, **arguments):
    with server.registry.db.transaction() as session:
        jobs.enqueue(session, "flaky", **arguments)


def test_a_job_is_pending_until_a_worker_has_finished_it(calls, server, start_server):
    enqueue(server, label="a", failures=1)
    assert server.admin.read("/v1/status") == {"jobs_pending": 1}
    start_server(with_worker=True).settle()
    assert calls == ["a", "a"]


def test_a_job_rolls_back_with_its_transaction(server):
    with pytest.raises(KeyError), server.registry.db.transaction() as session:
        jobs.enqueue(session, "flaky", label="a")
        raise KeyError
    assert server.admin.read("/v1/status") == {"jobs_pending": 0}


def test_a_burst_of_equal_delayed_jobs_becomes_one(server):
    for label in "aaab":
        enqueue(server, label=label, delay=600)
    assert server.admin.read("/v1/status") == {"jobs_pending": 2}


def test_the_job_of_a_killed_worker_runs_again(calls, server, start_server):
    enqueue(server, label="a")
    server.sql("UPDATE procrastinate_jobs SET status = 'doing'")
    start_server(with_worker=True)
    wait_until(lambda: calls == ["a"])


def test_a_job_whose_end_could_not_be_recorded_runs_again(calls, server, start_server, monkeypatch):
    monkeypatch.setattr("app.worker.queue_cleanup.EVERY_SECONDS", 0.1)
    monkeypatch.setattr("app.worker.queue_worker.RESTART_SECONDS", 0.1)
    server.sql("""
        CREATE SEQUENCE tries;
        CREATE FUNCTION fail_once() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF nextval('tries') = 1 THEN RAISE disk_full; END IF;
            RETURN OLD;
        END $$;
        CREATE TRIGGER fail_once BEFORE DELETE ON procrastinate_jobs
            FOR EACH ROW WHEN (OLD.task_name = 'flaky') EXECUTE FUNCTION fail_once()
    """)
    enqueue(server, label="a")
    start_server(with_worker=True).settle()
    assert calls == ["a", "a"]


def test_stuck_jobs_delay_no_urgent_one_and_periodic_ones_do_not_pile_up(
    server, start_server, monkeypatch
):
    release, judged = threading.Event(), threading.Event()
    monkeypatch.setitem(JOBS, "flaky", lambda registry, label: release.wait(60))
    monkeypatch.setitem(JOBS, "judge_trial", lambda registry: judged.set())
    for label in "ab":
        enqueue(server, label=label)
    with server.registry.db.transaction() as session:
        jobs.enqueue(session, "judge_trial")
    server.sql("""
        INSERT INTO procrastinate_jobs (queue_name, task_name, status)
        SELECT 'periodic', 'chore', unnest('{todo,todo,failed,failed}'::procrastinate_job_status[])
    """)
    start_server(with_worker=True)
    try:
        assert judged.wait(30)
        chores = "SELECT status FROM procrastinate_jobs WHERE task_name = 'chore' ORDER BY id"
        wait_until(lambda: server.sql(chores) == [("todo",), ("failed",)])
    finally:
        release.set()
