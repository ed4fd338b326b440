"""Episodes that expect no outcome, on machines that have skills installed."""

from itertools import cycle

import pytest

from app.evidence.trials.deadlines import sweep_trials
from tests.support.server import ok


def in_trial(fleet):
    (trial,) = fleet.evidence()["trials"]
    return trial["shown"] + trial["withheld"]


def pass_the_deadline(fleet):
    fleet.server.sql("UPDATE draws SET deadline = deadline - interval '1 year'")
    sweep_trials(fleet.server.registry)


def test_silence_is_no_failure_and_an_outcome_that_is_given_counts(fleet):
    fleet.publish()
    agent = fleet.agents[0]
    given = [fleet.version_for(agent, f"s{n}", expects_outcome=False) for n in range(8)]
    assert set(given) == {1, None}
    assert in_trial(fleet) == 0

    pass_the_deadline(fleet)
    assert in_trial(fleet) == 0
    assert agent.read("/v1/transfer")["cells"] == []

    ok(agent.put("/v1/episodes/default/s0", json={"success": True}))
    assert in_trial(fleet) == 1
    (usage,) = agent.items("/v1/usage")
    assert (usage["offered"], usage["withheld"]) == (given.count(1), given.count(None))


def test_saying_so_later_frees_open_draws_and_takes_back_no_failure(fleet):
    fleet.publish()
    agent = fleet.agents[0]
    fleet.version_for(agent, "failed")
    pass_the_deadline(fleet)
    fleet.version_for(agent, "open")
    assert in_trial(fleet) == 2

    for id in ("failed", "open"):
        body = {"agent": "codex", "expects_outcome": False}
        ok(agent.put(f"/v1/episodes/default/{id}", json=body))
    assert in_trial(fleet) == 1


@pytest.mark.parametrize(("all_report", "look"), [(None, "better"), (1, "worse")])
def test_failures_left_out_in_one_arm_give_no_verdict(fleet, all_report, look):
    fleet.publish()
    turns = {None: cycle([True, False]), 1: cycle([True, False])}

    def outcome(version):
        success = next(turns[version])
        return success if success or version == all_report else None

    fleet.run(100, outcome, expects_outcome=False)
    evidence = fleet.evidence()
    (trial,) = evidence["trials"]
    assert (evidence["verdict"], trial["harmed"], fleet.served()) == ("unknown", [], 1)
    assert f"The outcomes look {look}, but episodes that gave none" in evidence["summary"]


def test_an_installed_skill_is_never_drawn_even_in_later_calls(fleet):
    fleet.publish()
    agent = fleet.agents[0]
    for n, name in enumerate(["deploy", "default/deploy", "team-plugin:deploy"] * 2):
        assert agent.search("good morning", episode=f"s{n}", installed=[name, "other\0"]) == []
        assert fleet.version_for(agent, f"s{n}") == 1
    fleet.version_for(agent, "s0", installed=["deploy"])
    assert fleet.server.sql("SELECT count(*) FROM draws") == [(0,)]

    fleet.version_for(agent, "elsewhere", installed=["another-namespace/deploy"])
    assert in_trial(fleet) == 1


def session(tokens):
    return {"task": None, "agent": "codex", "expects_outcome": False, "tokens": tokens}


def test_sessions_alone_give_an_answer_on_cost_and_a_proposal(server, fleet, start_server):
    fleet.publish()
    drawn = fleet.run(40, lambda version: session(1000), expects_outcome=False)
    assert fleet.evidence()["cost"]["tokens"]["verdict"] == "unknown"
    for n, version in enumerate(drawn):
        grown = session(90_000 + 100 * n if version else 30_000) | {"signs": {"tests": "failed"}}
        ok(fleet.agents[n % 3].put(f"/v1/episodes/default/run-{n}", json=grown))
    fleet.judge()

    evidence = fleet.evidence()
    tokens = evidence["cost"]["tokens"]
    assert (tokens["verdict"], tokens["shown"] + tokens["withheld"]) == ("more", 40)
    assert tokens["interval"][0] < 2.06 < tokens["interval"][1]
    assert (evidence["verdict"], evidence["cost"]["seconds"], fleet.served()) == (
        "unknown",
        None,
        1,
    )
    assert "No episode reported an outcome" in evidence["summary"]
    assert server.sql("SELECT DISTINCT task_fingerprint FROM draws") == [(None,)]

    ok(server.admin.post("/v1/curations", json={}))
    start_server(with_worker=True).settle()
    (proposal,) = server.admin.items("/v1/proposals")
    assert (proposal["name"], proposal["cause"]) == ("deploy", "costly")
    assert "% more in a typical episode" in proposal["reason"]
