from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

from app.evidence.trials import draws
from app.evidence.trials.deadlines import sweep_trials
from tests.evidence.trials.conftest import TASK
from tests.support.server import ok, problem


def test_a_skill_is_withheld_only_from_agents_episodes_and_seldom_after_its_trial(
    server, fleet, reader
):
    fleet.publish()
    agent = fleet.agents[0]
    assert {fleet.version_for(agent, None) for _ in range(8)} == {1}
    assert {fleet.version_for(reader, f"r{n}") for n in range(8)} == {1}
    server.configure(trials=False)
    assert {fleet.version_for(agent, f"a{n}") for n in range(8)} == {1}
    evidence = fleet.evidence()
    assert (evidence["verdict"], evidence["lift"], evidence["shown"]) == ("unknown", None, 0)

    server.configure(trials=True, trial_max_episodes=10)
    assert None in fleet.run(10, lambda version: True)
    fleet.run(8, lambda version: True)
    evidence = fleet.evidence()
    assert (evidence["verdict"], evidence["state"]) == ("no_effect", "watching")
    assert (evidence["shown"] + evidence["withheld"], evidence["withhold"]) == (10, 0.1)


def test_a_draw_holds_everywhere_in_its_episode_and_nothing_takes_the_place(fleet):
    fleet.publish()
    fleet.server.admin.serve("roll-back", "Roll back a production web service.", "Run make undo.")
    agent = fleet.agents[0]
    options = {"q": TASK, "limit": 1, "subtasks": [TASK], "max_tokens": 500, "min_confidence": 0}

    def seen(episode):
        reply = ok(agent.post("/v1/search", json=options | {"episode": episode}))
        names = [result["name"] for result in reply["results"]]
        assert [result["name"] for result in reply["subtasks"][0]["results"]] == names
        assert ("make ship" in reply["prompt"]) == bool(names)
        return tuple(names)

    arms = set()
    with ThreadPoolExecutor(3) as pool:
        for n in range(8):
            [arm] = set(pool.map(seen, [f"run-{n}"] * 3))
            arms.add(arm)
    assert arms == {(), ("deploy",)}
    assert fleet.evidence()["shown"] + fleet.evidence()["withheld"] == 8


def test_a_harmful_version_is_quarantined_and_a_reviewer_can_overrule(
    server, fleet, reviewer, start_server
):
    server.configure(trials=False)
    fleet.publish("Good.")
    harmful = fleet.publish("Harmful.")
    server.configure(trials=True)
    fleet.judge = start_server(with_worker=True).settle

    fleet.run(30, lambda version: version != 2)

    assert fleet.served() == 1
    evidence = fleet.evidence(2)
    assert (evidence["verdict"], evidence["baseline"], evidence["lift"]) == ("hurts", None, -1)
    [event] = reviewer.items("/v1/audit", action="version.quarantine")
    assert event["actor"] is None
    assert event["detail"]["evidence"]["interval"][1] < 0

    reviewer.decide(harmful, "restore")
    assert set(fleet.run(6, lambda version: False)) == {2}
    assert fleet.served() == 2


def test_a_trial_that_withdraws_a_pinned_version_keeps_the_rollback(server, fleet, reviewer):
    server.configure(trials=False)
    _, pinned, _ = (fleet.publish(body) for body in ("Good.", "Harmful.", "Rolled back from."))
    ok(reviewer.put("/v1/skills/default/deploy/pin", json={"version": 2}))
    server.configure(trials=True)
    fleet.run(30, lambda version: version != 2)
    assert fleet.served() == 1
    assert reviewer.decide(pinned, "restore")["pinned"]
    assert fleet.served() == 2


def test_too_few_principals_raise_an_alert_and_quarantine_nothing(server, fleet, reviewer):
    fleet.publish()
    fleet.run(40, lambda version: version is None, fleet.agents[:2])
    assert (fleet.evidence()["verdict"], fleet.served()) == ("hurts", 1)
    assert [alert["name"] for alert in reviewer.items("/v1/alerts")] == ["deploy"]
    assert len(reviewer.items("/v1/audit", action="trial.alert")) == 1

    # A verdict that falls while trials are off is acted on when they are on again.
    server.configure(trial_min_principals=2, trials=False)
    fleet.judge()
    assert fleet.served() == 1
    server.configure(trials=True)
    fleet.judge()
    assert (fleet.evidence()["verdict"], fleet.served()) == ("hurts", None)
    assert reviewer.items("/v1/alerts") == []


def test_a_skill_that_crashes_agents_is_caught_at_the_deadline(server, fleet):
    fleet.publish()
    drawn = fleet.run(30, lambda version: True if version is None else None)
    assert fleet.evidence()["verdict"] == "unknown"

    server.sql("UPDATE draws SET deadline = now()")
    first_shown = drawn.index(1)
    late = f"/v1/episodes/default/run-{first_shown}"
    ok(fleet.agents[first_shown % 3].put(late, json={"task": TASK, "success": True}))
    sweep_trials(server.registry)
    fleet.judge()

    arms = fleet.evidence()["arms"]
    assert (arms["shown"]["unreported"], arms["withheld"]["unreported"]) == (1, 0)
    assert fleet.served() is None


def test_an_outcome_in_the_agents_own_namespace_closes_a_draw_in_a_shared_one(server, fleet):
    fleet.publish()
    server.namespace("team")
    agent = server.user("agent", "roamer", ["default", "team"])
    ok(agent.put("/v1/episodes/team/run", json={"task": "A private task", "model": "small"}))
    fleet.version_for(agent, "run")
    ok(agent.put("/v1/episodes/team/run", json={"success": True}))
    contradiction = agent.put("/v1/episodes/default/run", json={"success": False})
    problem(contradiction, 409, "outcome_already_reported")

    evidence = fleet.evidence()
    assert [arm["open"] for arm in evidence["arms"].values()] == [0, 0]
    assert [(m["model"], m["shown"] + m["withheld"]) for m in evidence["by_model"]] == [
        ("small", 1)
    ]
    assert server.admin.items("/v1/tasks", namespace="default") == []


def test_lift_is_given_by_model_and_in_the_transfer_view(fleet):
    fleet.publish(model="author")
    fleet.run(24, lambda version: version is not None, fleet.agents[:1], "small")
    fleet.run(24, lambda version: True, fleet.agents[1:2], "large")
    report = {"outcome": "failure", "effect": "hurt", "model": "tiny"}
    ok(fleet.agents[2].post("/v1/skills/default/deploy/experiences", json=report))

    evidence = fleet.evidence()
    assert {m["model"]: m["lift"] for m in evidence["by_model"]} == {"large": 0, "small": 1}
    assert evidence["history"][-1]["interval"] == evidence["interval"]
    for by, publisher, consumers in (
        ("model", "author", ["small", "large", "tiny"]),
        ("principal", "admin", ["agent-0", "agent-1", "agent-2"]),
    ):
        cells = fleet.agents[0].read("/v1/transfer", by=by)["cells"]
        helped, unmoved, untried = ({c["consumer"]: c for c in cells}[name] for name in consumers)
        assert {cell["publisher"] for cell in cells} == {publisher}
        assert (helped["effect"]["lift"], unmoved["effect"]["lift"]) == (1, 0)
        assert (untried["effect"], untried["observed"]["observed_success_rate"]) == (None, 0)


def test_a_score_stands_in_for_success_and_cannot_be_changed(fleet):
    fleet.publish()
    fleet.run(36, lambda version: {"score": 0.9 if version else 0.1})
    evidence = fleet.evidence()
    assert (evidence["verdict"], evidence["lift"], evidence["scored"]) == ("helps", 0.8, 36)
    assert evidence["summary"].startswith("The score, out of 100, rises by 80 points")

    agent, url = fleet.agents[0], "/v1/episodes/default/run-0"
    problem(agent.put(url, json={"score": 0.5}), 409, "outcome_already_reported")
    problem(agent.put(url, json={"score": 1.5}), 422)
    assert ok(agent.put(url, json={"success": True}))["score"] in (0.1, 0.9)
    assert fleet.evidence()["lift"] == 0.8


def test_a_prediction_uses_earlier_runs_and_only_what_was_known_at_the_draw(server, fleet):
    fleet.publish()
    agent, tasks = fleet.agents[0], {"Ship the billing app": True, "Roll out a new gateway": False}
    for n, (task, success) in enumerate([*tasks.items()] * 4):
        ok(agent.put(f"/v1/episodes/default/old-{n}", json={"task": task, "success": success}))
    for n, task in enumerate(tasks):
        ok(agent.put(f"/v1/episodes/default/new-{n}", json={"task": task}))
        fleet.version_for(agent, f"new-{n}")
    for n, success in enumerate([False, True]):
        ok(agent.put(f"/v1/episodes/default/new-{n}", json={"success": success, "model": "late"}))
    fleet.judge()

    stored = "SELECT expected, knew_model, task_fingerprint FROM draws ORDER BY drawn_at"
    (easy, knew_model, _), (hard, _, _) = server.sql(stored)
    assert easy > 0.7 > 0.3 > hard
    assert not knew_model
    ok(agent.delete("/v1/episodes/default/new-0"))
    fleet.judge()
    assert server.sql(stored)[0] == (easy, False, None)


def test_a_paused_trial_keeps_its_days_and_an_ended_one_can_restart(server, fleet):
    fleet.publish()
    fleet.run(4, lambda version: True)
    server.configure(trials=False)
    fleet.sweep()
    fleet.age(60)
    assert (fleet.evidence()["state"], fleet.evidence()["withhold"]) == ("paused", 0)
    problem(fleet.act(1, "restart-trial"), 409, "trials_off")
    server.configure(trials=True)
    fleet.sweep()
    assert fleet.evidence()["state"] == "running"

    fleet.age(30)
    fleet.sweep()
    assert fleet.evidence()["state"] == "watching"
    ok(fleet.act(1, "restart-trial"))
    fleet.run(2, lambda version: True)
    rounds = [
        (t["round"], t["state"], t["shown"] + t["withheld"]) for t in fleet.evidence()["trials"]
    ]
    assert rounds == [(2, "running", 2), (1, "ended", 4)]


def test_one_principal_cannot_spend_the_budget(server, fleet):
    server.configure(trial_max_episodes=10)
    fleet.publish()
    fleet.run(10, lambda version: True, fleet.agents[:1])
    fleet.run(2, lambda version: True, fleet.agents[:1])
    assert fleet.evidence()["state"] == "running"
    assert server.sql("SELECT count(*) FROM draws WHERE withhold = 0.1") == [(2,)]
    fleet.run(5, lambda version: True, fleet.agents[1:])
    assert fleet.evidence()["state"] == "watching"


def test_harm_that_sets_in_after_the_trial_is_seen(server, fleet, monkeypatch):
    server.configure(trial_max_episodes=27)
    fleet.publish()
    fleet.run(27, lambda version: version is not None)
    assert (fleet.evidence()["verdict"], fleet.evidence()["state"]) == ("helps", "watching")

    # The watch learns from withheld episodes, so they are made frequent to keep the test short.
    with monkeypatch.context() as patch:
        patch.setattr(draws._chance, "random", cycle([0.05, 0.5]).__next__)
        fleet.run(36, lambda version: version is None)
    assert (fleet.evidence()["round"], fleet.evidence()["withhold"]) == (2, 0.5)
    fleet.run(27, lambda version: version is None)
    assert fleet.served() is None
