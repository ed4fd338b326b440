"""The health, evidence and episode pages say what is so."""

import pytest

from app.evidence.health import figures
from app.evidence.trials.judging import judge_trial
from app.evidence.utility.report import Coverage, TaskGroup
from tests.support.server import ok
from tests.web.console.support import ADD_DRAWS, shown, sign_in, submit


@pytest.fixture
def page(server):
    visitor = sign_in(server)
    return lambda path: shown(visitor.get(f"/console{path}"))


@pytest.fixture
def tried(server, admin, agent, reviewer):
    def run(name, with_it, without, principals=3, episodes=40):
        admin.serve(name, f"The routine {name}.", f"Do {name}.")
        server.start_traffic(name)
        [(trial,)] = server.sql("SELECT max(id) FROM trials")
        server.sql(ADD_DRAWS, principals, with_it, without, episodes, trial)
        judge_trial(server.registry, namespace_id=1, trial_id=trial)

    return run


def test_health_counts_what_it_leaves_out_and_marks_what_it_lists(admin, tried, page, monkeypatch):
    monkeypatch.setattr(figures, "MAX_EFFECTS", 2)
    for name in ("alpha", "beta", "gamma"):
        tried(name, True, False)
    tried("delta", False, True, principals=1)
    ok(admin.post("/v1/skills/default/gamma/retire"))
    monkeypatch.setattr(figures, "MAX_GAPS", 8)
    gaps = Coverage(examined=50, uncovered=13, groups=[TaskGroup(tasks=1, examples=[])] * 13)
    monkeypatch.setattr(figures, "_coverage", lambda *_: gaps)

    text = page("/health")
    assert "Is it helping? Not measured" in text
    assert "Only the latest 2 of 3 that help are listed" in text
    assert "Only the largest 8 of 13 are listed" in text
    assert "gamma v1 40 episodes retired +100" in text
    assert "delta v1 40 episodes unconfirmed \N{MINUS SIGN}100" in text


def test_health_asks_for_nothing_that_is_there(server, admin, page):
    assert "Turn on trials" in page("/health")
    server.configure(trials=True)
    ok(admin.post("/v1/tasks", json={"tasks": [f"Task number {n}" for n in range(12)]}))
    text = page("/health")
    assert "Turn on trials" not in text
    assert "It takes 10 tasks" not in text
    assert "the 12 tasks" in text


def test_evidence_shows_the_harm_of_the_version_served_last(admin, tried, page):
    tried("hello", False, True)
    admin.publish(body="A fix that waits for review.")
    assert "Version 1 against no skill Hurts" in page("/skills/default/hello/evidence")
    assert "Version 1 was found to hurt" in page("/skills/default/hello/evidence?version=2")
    assert "Version 1 Hurts" in page("/skills/default/hello")


def test_evidence_names_what_was_ruled_out_and_what_is_withheld(server, tried, page):
    server.configure(trial_max_episodes=300)
    tried("hello", True, True, episodes=300)
    for path in ("/skills/default/hello", "/skills/default/hello/evidence"):
        assert "Within ±" in page(path)
        assert "no effect" not in page(path).lower()
    assert "no effect" not in page("/search?q=hello").lower()
    assert "Observed success" not in page("/skills/default/hello/experience")

    submit(sign_in(server), "/skills/default/hello/versions/1/restart-trial")
    assert "Withheld now 50%" in page("/skills/default/hello/evidence")
    server.configure(trials=False)
    assert "Withheld now 0% paused: trials are off" in page("/skills/default/hello/evidence")


def test_an_alert_is_dismissed(server, tried, page):
    tried("hello", False, True, principals=1)
    assert "Success falls by 100 points" in page("/review/alerts")
    submit(sign_in(server), "/skills/default/hello/versions/1/dismiss-alert")
    assert "No trial needs you" in page("/review/alerts")


def test_a_run_that_failed_by_silence_is_marked_and_found(server, admin, agent, page):
    admin.serve()
    server.configure(trials=True)
    for id in ("quiet", "busy"):
        ok(agent.put(f"/v1/episodes/default/{id}", json={"task": f"A {id} run"}))
    agent.search("hello", episode="quiet")
    server.sql("UPDATE draws SET success = false")
    found = page("/episodes?silent=true")
    assert ("A quiet run" in found, "A busy run" in found) == (True, False)
    assert "just now Silent: counted as failed" in found
    assert "Silent: counted as failed" in page("/episodes/default?id=quiet")
