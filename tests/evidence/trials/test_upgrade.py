"""Trials that release 0.1.0 stored."""

from contextlib import closing

import pytest
from sqlalchemy import text

from app.cli.maintenance import restore
from app.infra.db.database import Database
from app.infra.db.migrate import migrate, upgrade
from tests.compatibility.releases import RELEASED
from tests.support.server import ok

SKILL = "/v1/skills/first/rotate-logs"
ITS_TRIAL = "skill_id = (SELECT id FROM skills WHERE name = 'rotate-logs')"
# One principal's episodes, which failed whenever they got the skill.
ENDED_AS_HURTS = f"""
    INSERT INTO draws (namespace_id, episode_id, skill_id, trial_id, shown, withhold, principal_id,
                       drawn_at, deadline, success, reported)
    SELECT namespace_id, -n, skill_id, id, mod(n, 2) = 0, 0.5,
           (SELECT min(principal_id) FROM draws), now(), now(), mod(n, 2) = 1, true
    FROM trials, generate_series(1, 60) n WHERE {ITS_TRIAL};
    UPDATE trials SET verdict = 'hurts', withhold = 0, alerted_at = now(), ended_at = now()
    WHERE {ITS_TRIAL};
    UPDATE versions SET decided_at = now() - interval '1 day';
"""
RUNNING = "UPDATE trials SET started_at = now() - interval '10 days'"


@pytest.fixture
def database_url(create_database, monkeypatch, stored):
    monkeypatch.setattr(restore, "upgrade", lambda connection, *_: upgrade(connection, "0014"))
    with create_database() as (_, url):
        with closing(Database(url)) as db, (RELEASED / "0014.zip").open("rb") as backup:
            restore.restore_backup(db, backup)
            with db.transaction() as session:
                session.execute(text(stored))
            migrate(db)
        yield url


@pytest.mark.parametrize("stored", [RUNNING])
def test_a_running_trial_goes_on_with_its_draws(start_server):
    server = start_server(with_worker=True)
    agent = server.user("agent", "newcomer", ["first"])
    before = agent.read(f"{SKILL}/evidence")
    assert (before["state"], before["shown"] + before["withheld"]) == ("running", 12)

    agent.search("rotate the logs", episode="new", namespace="first")
    ok(agent.put("/v1/episodes/first/new", json={"task": "Rotate the logs", "success": True}))
    server.settle()
    (after,) = agent.read(f"{SKILL}/evidence")["trials"]
    assert (after["started_at"], after["shown"] + after["withheld"]) == (before["started_at"], 13)
    assert after["state"] == "running"
    assert server.admin.items("/v1/jobs/failed") == []


@pytest.mark.parametrize("stored", [ENDED_AS_HURTS], ids=["hurts"])
def test_unconfirmed_harm_is_taken_up_again(start_server):
    server = start_server(with_worker=True)
    server.settle()
    (alert,) = server.admin.items("/v1/alerts")
    (name,) = alert["harmed"]
    assert server.user("agent", name, ["first"]).search("rotate-logs", limit=1) == []
    assert server.admin.search("rotate-logs")[0]["evidence"] == "hurts"
