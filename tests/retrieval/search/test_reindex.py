"""`skillyard-server reindex`, run as a command beside a live server."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.usefixtures("examples")

TASK = "building the container image takes ages"


@pytest.fixture
def reindex(database_url):
    def run(*arguments, **settings):
        variables = {f"SKILLYARD_{name.upper()}": value for name, value in settings.items()}
        return subprocess.run(
            [sys.executable, "-m", "app.cli", "reindex", *arguments],
            env=os.environ | variables | {"SKILLYARD_DATABASE_URL": database_url},
            capture_output=True,
            text=True,
        )

    return run


def dimensions(server):
    return dict(
        server.sql("SELECT vector_dims(embedding), count(*) FROM search_vectors GROUP BY 1")
    )


def test_an_interrupted_change_of_model_resumes(server, admin, endpoint, reindex):
    for number in range(40 - dimensions(server)[384]):
        admin.publish(f"waiting-{number}", f"A pending skill, number {number}.")
    before = admin.search(TASK, explain=True)
    assert before[0]["name"] == "speed-up-docker-builds"

    endpoint.intercept = lambda texts: len(endpoint.texts) > 32 and (401, {}, {})
    stopped = reindex(**endpoint.settings)
    assert stopped.returncode == 1
    assert "401" in stopped.stderr and "again" in stopped.stderr
    assert dimensions(server) == {384: 40, 385: 32}
    assert admin.search(TASK, explain=True) == before

    def publish_meanwhile(texts):
        if any("pending skill" in text for text in texts):
            endpoint.come_back()
            admin.serve("car-trouble", "Diagnose a car engine that will not start.", "Battery.")

    endpoint.intercept = publish_meanwhile
    finished = reindex(**endpoint.settings)
    assert "embedded in this run: 9." in finished.stdout, finished.stderr
    assert "8 of 8" in finished.stderr
    assert dimensions(server) == {385: 41}

    # The server was not restarted.
    assert admin.search(TASK)[0]["name"] == "speed-up-docker-builds"
    assert TASK in endpoint.texts
    assert admin.search("automobile refuses to crank", min_confidence=0)[0]["name"] == "car-trouble"


def test_a_changed_setting_alone_changes_nothing(start_server, endpoint, capsys):
    restarted = start_server(**endpoint.settings)
    assert "skillyard-server reindex" in capsys.readouterr().err
    assert restarted.admin.search(TASK, explain=True)[0]["explanation"]["cosine"] > 0.3
    assert endpoint.texts == []


def test_rebuild_remakes_the_index_from_the_stored_skills(server, admin, reindex):
    before = admin.search(TASK, min_confidence=0, explain=True)
    server.sql("UPDATE search_documents SET phrases = '', passage = 'lost'")
    server.sql("DELETE FROM search_postings")
    server.sql("DELETE FROM search_vectors")
    assert admin.search(TASK) == []

    assert reindex("--rebuild").returncode == 0
    assert admin.search(TASK, min_confidence=0, explain=True) == before
