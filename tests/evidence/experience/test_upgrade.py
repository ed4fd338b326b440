from contextlib import closing

import pytest
from sqlalchemy import text

from app.cli.maintenance import restore
from app.infra.db.database import Database
from app.infra.db.migrate import migrate, upgrade
from tests.compatibility.filling import LESSON
from tests.compatibility.releases import RELEASED
from tests.support.server import ok

SKILL = "/v1/skills/first/rotate-logs"
OPPOSITE = LESSON.replace("cannot", "can")
# The release's twelve reports, from two principals in turn, all count for one lesson.
MERGED_BY_LIKENESS = f"""
    UPDATE experiences SET note = '{OPPOSITE}' WHERE id IN (2, 3, 4);
    UPDATE experiences SET status = 'approved' WHERE id = 3;
    UPDATE experiences SET note = 'Hidden.', status = 'hidden', lesson_id = NULL WHERE id = 5;
    UPDATE experiences SET created_at = now();
"""


@pytest.fixture
def database_url(create_database, monkeypatch):
    monkeypatch.setattr(restore, "upgrade", lambda connection, *_: upgrade(connection, "0014"))
    with create_database() as (_, url):
        with closing(Database(url)) as db, (RELEASED / "0014.zip").open("rb") as backup:
            restore.restore_backup(db, backup)
            with db.transaction() as session:
                session.execute(text(MERGED_BY_LIKENESS))
            migrate(db)
        yield url


def test_stored_lessons_are_regrouped_and_follow_the_review_policy(start_server):
    def lessons():
        memory = reader.read(f"{SKILL}/memory")["lessons"]
        return {each["text"]: (each["count"], each["reviewed"]) for each in memory}

    server = start_server(with_worker=True)
    server.settle()
    reader = server.user("reader", "newcomer", ["first"])
    assert lessons() == {OPPOSITE: (3, True)}
    assert len(server.admin.items("/v1/notes")) == 8

    report = {"outcome": "success", "note": LESSON}
    ok(server.user("agent", "third", ["first"]).post(f"{SKILL}/experiences", json=report))
    assert lessons() == {OPPOSITE: (3, True), LESSON: (9, False)}
    assert all(lesson["disputed_by"] for lesson in reader.read(f"{SKILL}/memory")["lessons"])
