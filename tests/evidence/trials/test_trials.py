from concurrent.futures import ThreadPoolExecutor

from app.evidence.trials.deadlines import sweep_trials
from tests.evidence.trials.conftest import TASK
from tests.support.server import ok, problem, version_url


def test_a_skill_is_withheld_only_from_agents_episodes_and_not_for_ever(server, fleet, reader):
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
    assert fleet.evidence()["verdict"] == "no_effect"
    assert set(fleet.run(8, lambda version: True)) == {1}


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
    fleet.run(30, lambda version: version is None, fleet.agents[:2])
    assert (fleet.evidence()["verdict"], fleet.served()) == ("hurts", 1)
    assert [alert["name"] for alert in reviewer.items("/v1/alerts")] == ["deploy"]
    assert len(reviewer.items("/v1/audit", action="trial.alert")) == 1
    assert fleet.agents[0].search(TASK)[0]["evidence"] == "unknown"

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


def test_a_better_candidate_takes_over_and_reports_name_what_was_drawn(fleet):
    fleet.publish()
    assert fleet.publish("Better.")["rollout"] == "candidate"
    assert fleet.served() == fleet.version_for(fleet.agents[0], None) == 1
    assert fleet.evidence()["candidate"]["version"] == 2

    drawn = fleet.run(30, lambda version: version == 2)
    for number in (1, 2):
        at = drawn.index(number)
        report = {"outcome": "unknown", "episode": f"run-{at}"}
        entry = fleet.agents[at % 3].post("/v1/skills/default/deploy/experiences", json=report)
        assert ok(entry)["version"] == number

    evidence = fleet.evidence()
    assert (evidence["version"], evidence["verdict"], evidence["baseline"]) == (2, "helps", 1)
    assert fleet.served() == fleet.version_for(fleet.agents[0], None) == 2


def test_a_worse_candidate_is_set_aside_but_not_quarantined(fleet, reviewer):
    first, second = fleet.publish(), fleet.publish("Worse.")
    fleet.run(30, lambda version: version == 1)
    state = reviewer.read(version_url(second))
    assert (state["status"], state["rollout"], fleet.served()) == ("approved", "set_aside", 1)
    assert 2 not in fleet.run(8, lambda version: True)

    reviewer.decide(first, "yank")
    assert fleet.served() == 2
    reviewer.decide(first, "restore")
    assert fleet.served() == 1


def test_no_candidate_waits_for_ever(server, fleet, reviewer):
    fleet.publish()
    ok(reviewer.post(f"{version_url(fleet.publish('Two.'))}/promote"))
    assert fleet.served() == 2

    fleet.publish("Three.")
    sweep_trials(server.registry)
    server.sql("UPDATE trials SET started_at = now() - interval '31 days'")
    fleet.judge()
    assert fleet.served() == 3

    fleet.publish("Four.")
    server.configure(trials=False)
    sweep_trials(server.registry)
    assert fleet.served() == 4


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
