import threading

import pytest

from app.infra import jobs
from app.infra.job_types import Job, JudgeTrial
from app.worker.handlers import JOBS, TEST_JOBS
from tests.support.server import wait_until


class Flaky(Job, name="flaky"):
    label: str
    failures: int = 0


@pytest.fixture
def calls(monkeypatch):
    calls = []

    def flaky(registry, *, label, failures=0):
        calls.append(label)
        if calls.count(label) <= failures:
            raise RuntimeError("Not yet.")

    monkeypatch.setitem(JOBS, Flaky, flaky)
    return calls


def enqueue(server, delay=0, **fields):
    with server.registry.db.transaction() as session:
        jobs.enqueue(session, Flaky(**fields), delay=delay)


def test_a_job_is_pending_until_a_worker_has_finished_it(calls, server, start_server):
    enqueue(server, label="a", failures=1)
    assert server.admin.read("/v1/status") == {"jobs_pending": 1}
    start_server(with_worker=True).settle()
    assert calls == ["a", "a"]


def test_every_type_of_job_has_a_handler():
    declared = {kind for kind in Job.__subclasses__() if kind.__module__ == Job.__module__}
    assert {*JOBS, *TEST_JOBS} == declared


def test_a_job_is_stored_as_earlier_releases_stored_it(server):
    with server.registry.db.transaction() as session:
        jobs.enqueue(session, JudgeTrial(trial_id=2, namespace_id=1))
    lock = 'judge_trial {"namespace_id": 1, "trial_id": 2}'
    assert server.sql("SELECT task_name, queue_name, lock, args FROM procrastinate_jobs") == [
        ("judge_trial", "urgent", lock, {"namespace_id": 1, "trial_id": 2})
    ]


def test_a_job_rolls_back_with_its_transaction(server):
    with pytest.raises(KeyError), server.registry.db.transaction() as session:
        jobs.enqueue(session, Flaky(label="a"))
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
    monkeypatch.setitem(JOBS, Flaky, lambda registry, **_: release.wait(60))
    monkeypatch.setitem(JOBS, JudgeTrial, lambda registry, **_: judged.set())
    for label in "ab":
        enqueue(server, label=label)
    with server.registry.db.transaction() as session:
        jobs.enqueue(session, JudgeTrial(namespace_id=1, trial_id=1))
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
