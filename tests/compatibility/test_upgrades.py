"""Data that a release stored opens, whole, in this one."""

import json
import zipfile
from contextlib import closing

import pytest

from app.cli.maintenance.restore import restore_backup
from app.cli.maintenance.verify import verify
from app.infra.db.database import Database
from tests.compatibility.filling import fill, reply_to
from tests.compatibility.intended_breaks import assert_intended, intended
from tests.compatibility.interfaces import INSIDE
from tests.compatibility.releases import CHANGED_REPLIES, RELEASED, migration_hashes

SCHEMAS = sorted(path.stem for path in RELEASED.glob("*.zip"))


def recorded(schema):
    with zipfile.ZipFile(RELEASED / f"{schema}.zip") as archive:
        return json.loads(archive.read("release.json"))


def differences(place, old, new):
    """Where `new` departs from `old`, apart from the fields that it has gained."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old:
            if name in new:
                yield from differences(f"{place}{INSIDE}{name}", old[name], new[name])
            else:
                yield f"{place}{INSIDE}{name} is gone"
    elif old != new:
        yield f"{place}: was {old!r}, is {new!r}"


@pytest.fixture
def database_url(create_database, schema):
    """Built by the migrations up to that release, filled as it was, and then upgraded."""
    with create_database() as (_, url):
        with closing(Database(url)) as db, (RELEASED / f"{schema}.zip").open("rb") as backup:
            restore_backup(db, backup)
        yield url


@pytest.mark.parametrize("schema", SCHEMAS)
def test_a_released_database_gives_the_same_answers_and_takes_new_work(schema, start_server):
    release, server = recorded(schema), start_server()
    reader = server.connect(release["token"])
    accepted = json.loads(CHANGED_REPLIES.read_text())
    found = [
        line
        for url, before in release["replies"].items()
        for line in differences(f"{schema} {url}", before, reply_to(reader, url))
        if line not in accepted
    ]
    expected = [line for line in intended("stored_replies") if line.startswith(f"{schema} ")]
    assert_intended("stored_replies", found, expected)
    named = "SELECT count(DISTINCT (skill_id, episode)) FROM experiences WHERE episode IS NOT NULL"
    counted = sum(skill["reported"] for skill in reader.items("/v1/usage", since="2000-01-01"))
    assert 0 < counted == server.sql(named)[0][0]
    assert reader.search("rotate the logs", namespace="first")[0]["name"] == "rotate-logs"

    fill(start_server(with_worker=True), "second")
    assert [check for check in verify(server.registry.db) if check.faults] == []


def test_no_released_migration_was_edited():
    released = recorded(SCHEMAS[-1])["migrations"]
    assert list(differences("migrations", released, migration_hashes())) == []


def test_an_intended_change_of_a_reply_names_a_released_schema():
    assert [line for line in intended("stored_replies") if line.split()[0] not in SCHEMAS] == []


def test_the_check_names_each_difference_and_allows_new_fields():
    old = {"items": [{"name": "a", "score": 1}], "tags": ["x"]}
    new = {"items": [{"name": "b", "added": 2}], "tags": []}
    assert list(differences("/url", old, new)) == [
        "/url > items > 0 > name: was 'a', is 'b'",
        "/url > items > 0 > score is gone",
        "/url > tags: was ['x'], is []",
    ]
