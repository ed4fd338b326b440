"""Harm that too few principals confirm, and reporting that cannot be trusted."""

from tests.evidence.trials.conftest import TASK
from tests.support.server import codes, ok, problem


def test_a_harmed_principal_loses_the_skill_and_the_others_are_warned(fleet, reviewer):
    fleet.publish()
    lone, other, _ = fleet.agents
    fleet.run(30, lambda version: version is None, [lone])
    fleet.age(31)
    fleet.sweep()

    assert set(fleet.run(6, lambda version: True, [lone])) == {None}
    assert lone.search(TASK) == lone.search(TASK, episode="a", installed=["deploy"]) == []
    problem(lone.get("/v1/skills/default/deploy?episode=b"), 409, "skill_withheld")
    reply = ok(other.post("/v1/search", json={"q": TASK, "max_tokens": 500, "explain": True}))
    (result,) = reply["results"]
    assert (result["evidence"], codes(result["warnings"])) == ("hurts", ["seems_to_hurt"])
    assert "some agents did worse" in reply["prompt"]
    assert not result["explanation"]["parts"].get("trials")
    assert "seems_to_hurt" in codes(other.read("/v1/skills/default/deploy")["warnings"])
    (alert,) = reviewer.items("/v1/alerts")
    assert (alert["harmed"], alert["state"], fleet.served()) == (["agent-0"], "running", 1)

    ok(fleet.act(1, "dismiss-alert"))
    fleet.judge()
    problem(fleet.act(1, "dismiss-alert"), 409, "no_alert")
    assert reviewer.items("/v1/alerts") == other.search(TASK)[0]["warnings"] == []
    assert lone.search(TASK) == []
    ok(fleet.act(1, "restart-trial"))
    assert lone.search(TASK)[0]["evidence"] == "unknown"


def test_uneven_reporting_is_named_and_silent_runs_can_be_found(server, fleet, reviewer):
    fleet.publish()
    drawn = fleet.run(36, lambda version: True if version else None)
    server.sql("UPDATE draws SET deadline = now()")
    fleet.sweep()

    evidence = fleet.evidence()
    assert (evidence["verdict"], evidence["uneven_reporting"]) == ("unknown", True)
    assert "uneven: 100% of shown episodes report and 0% of withheld" in evidence["summary"]
    (cell, *_) = reviewer.read("/v1/transfer", by="model")["cells"]
    assert cell["effect"]["interval"][0] < 0

    silent = {episode["id"] for episode in reviewer.items("/v1/episodes", silent=True)}
    assert silent == {f"run-{n}" for n, version in enumerate(drawn) if version is None}
    assert not any(episode["silent"] for episode in reviewer.items("/v1/episodes"))


def test_silence_in_both_arms_rules_nothing_out(server, fleet):
    fleet.publish()
    fleet.run(8, lambda version: None)
    server.sql("UPDATE draws SET deadline = now()")
    fleet.sweep()
    assert fleet.evidence()["summary"].startswith("Most episodes never reported")
