"""The hold-out, and what it says of a whole namespace."""

from tests.evidence.trials.conftest import TASK
from tests.support.server import problem


def impact(fleet):
    return fleet.agents[0].read("/v1/impact", namespace="default")


def test_impact_says_how_to_begin_how_long_it_takes_and_what_it_found(server, fleet):
    def helps_at_a_price(version):
        return {"success": bool(version), "tokens": 80_000 if version else 40_000}

    fleet.publish()
    assert "--holdout 0.2" in impact(fleet)["summary"]
    problem(server.admin.patch("/v1/namespaces/default", json={"holdout": 0.9}), 422)
    server.configure(trials=False, holdout=0.5)
    assert "No episode has been compared yet" in impact(fleet)["summary"]

    fleet.run(6, helps_at_a_price)
    early = impact(fleet)
    assert early["success"]["verdict"] == "unknown"
    assert f"about {early['episodes_needed']['success']:,} more episodes" in early["summary"]

    fleet.run(40, helps_at_a_price)
    found = impact(fleet)
    assert found["shown"] + found["withheld"] == 46
    assert "Success rises by 100 points" in found["summary"]
    assert "Tokens: 100% more in a typical episode" in found["summary"]
    assert found["episodes_needed"] == {"success": None, "tokens": None}
    assert fleet.evidence()["trials"] == []


def test_how_long_it_takes_does_not_depend_on_the_size_of_a_usual_episode(server, fleet):
    fleet.publish()
    server.configure(trials=False, holdout=0.2)
    fleet.run(5, lambda _: {"success": True, "tokens": 100_000})
    usual = impact(fleet)["episodes_needed"]["tokens"]
    server.sql("UPDATE draws SET tokens = 20000000")
    assert impact(fleet)["episodes_needed"]["tokens"] == usual


def test_a_held_out_session_keeps_only_its_installed_skills(server, fleet):
    fleet.publish(), fleet.publish("Copy the files, then reload every worker.", "local")
    server.configure(holdout=0.5)
    agent = fleet.agents[0]

    def prompt(episode, installed):
        hook = {"expects_outcome": False, "installed": installed, "min_confidence": 0}
        return {result["name"] for result in agent.search(TASK, episode=episode, **hook)}

    assert prompt("synced", ["deploy", "local"]) == {"deploy", "local"}
    assert server.sql("SELECT count(*) FROM draws") == [(0,)]

    given = {f"s{n}": prompt(f"s{n}", ["local"]) for n in range(10)}
    assert all("local" in names and prompt(id, []) == names for id, names in given.items())
    arms = server.sql(
        "SELECT key, bool_or(NOT shown AND trial_id = 0), count(*) FROM draws"
        " JOIN episodes ON id = episode_id GROUP BY key"
    )
    assert {(is_held_out, draws) for _, is_held_out, draws in arms} == {(True, 1), (False, 2)}
    for id in (id for id, is_held_out, _ in arms if is_held_out):
        assert given[id] == {"local"}
        problem(agent.get("/v1/skills/default/deploy", params={"episode": id}), 409)
    assert impact(fleet)["with_installed"] == 10
    assert "Installed skills cannot be held out" in impact(fleet)["summary"]
