"""A newly approved version, against the served one."""

from tests.support.server import ok, version_url


def test_a_better_candidate_takes_over_and_reports_name_what_was_drawn(fleet):
    fleet.publish()
    fleet.propose("Better.")
    assert fleet.served() == fleet.version_for(fleet.agents[0], None) == 1
    assert fleet.evidence()["candidate"]["version"] == 2

    drawn = fleet.run(42, lambda version: version == 2)
    for number in (1, 2):
        at = drawn.index(number)
        report = {"outcome": "unknown", "episode": f"run-{at}"}
        entry = fleet.agents[at % 3].post("/v1/skills/default/deploy/experiences", json=report)
        assert ok(entry)["version"] == number

    evidence = fleet.evidence()
    assert (evidence["version"], evidence["verdict"], evidence["baseline"]) == (2, "helps", 1)
    assert fleet.served() == fleet.version_for(fleet.agents[0], None) == 2


def test_a_worse_candidate_is_set_aside_but_not_quarantined(fleet, reviewer):
    first, second = fleet.publish(), fleet.propose("Worse.")
    fleet.run(42, lambda version: version == 1)
    state = reviewer.read(version_url(second))
    assert (state["status"], state["rollout"], fleet.served()) == ("approved", "set_aside", 1)
    assert 2 not in fleet.run(8, lambda version: True)

    reviewer.decide(first, "yank")
    assert fleet.served() == 2
    reviewer.decide(first, "restore")
    assert fleet.served() == 1
    assert ok(fleet.act(2, "restart-trial"))["rollout"] == "candidate"
    assert fleet.evidence()["candidate"]["round"] == 2


def test_a_typo_fix_does_not_shield_a_harmful_skill(fleet):
    fleet.publish()
    fleet.propose("Run make ship!")
    assert set(fleet.run(42, lambda version: version is None)) == {None, 1, 2}
    assert fleet.served() == 2
    fleet.run(30, lambda version: version is None)
    assert fleet.served() is None


def test_a_candidate_that_is_measured_worse_waits_for_a_reviewer(fleet, reviewer):
    fleet.publish()
    fleet.propose("Worse.")
    assert {1, 2} < set(fleet.run(15, lambda version: version != 2))
    fleet.age(30)
    fleet.sweep()
    (alert,) = reviewer.items("/v1/alerts")
    assert (alert["version"], alert["verdict"], fleet.served()) == (2, "unknown", 1)
    ok(fleet.act(2, "promote"))
    assert (reviewer.items("/v1/alerts"), fleet.served()) == ([], 2)


def test_a_fix_waits_only_where_there_is_traffic_and_then_says_so(server, fleet):
    fleet.publish()
    at_once = fleet.publish("Two.")
    assert (at_once["served"], at_once["rollout_notice"]) == (True, None)

    server.configure(review="auto")
    assert (
        "Version 3 waits in a trial against version 2" in fleet.propose("Three.")["rollout_notice"]
    )
    fleet.sweep()
    fleet.age(6)
    fleet.sweep()
    assert fleet.served() == 2
    fleet.age(2)
    fleet.sweep()
    assert fleet.served() == 3
    fleet.publish("Four.")
    assert fleet.served() == 4


def test_turning_trials_off_lets_a_candidate_in(server, fleet):
    fleet.publish()
    fleet.propose("Two.")
    server.configure(trials=False)
    fleet.sweep()
    assert fleet.served() == 2


def test_a_principal_that_a_candidate_harms_keeps_the_served_version(server, fleet):
    fleet.publish()
    fleet.propose("Worse.")
    lone = fleet.agents[:1]
    fleet.run(42, lambda version: version != 2, lone)
    assert set(fleet.run(8, lambda version: True, lone)) == {None, 1}
    ok(fleet.act(2, "promote"))
    assert fleet.version_for(lone[0], None) == 2
    assert 2 in fleet.run(6, lambda version: True, lone)
