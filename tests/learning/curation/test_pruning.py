from app.learning.curation import pruning
from tests.learning.curation.conftest import curate, report
from tests.retrieval.pull.scene import call
from tests.support.server import codes, ok, problem, skill_url, version_url


def causes(reviewer):
    curate(reviewer)
    return {p["name"]: p["cause"] for p in reviewer.items("/v1/proposals", kind="retire")}


def decide(reviewer, decision):
    [proposal] = reviewer.items("/v1/proposals")
    return ok(reviewer.post(f"/v1/proposals/{proposal['id']}/reviews", json={"decision": decision}))


def test_a_failing_skill_is_proposed_again_only_on_new_evidence_and_loses_nothing(
    server, reviewer, agents
):
    server.configure(review="auto")
    skill = reviewer.serve("flaky", "Restart the queue.", "Restart it twice.")
    for _ in range(10):
        report(agents[0], skill)
    assert causes(reviewer) == {}

    for agent in agents[1:]:
        report(agent, skill, effect="hurt")
    assert causes(reviewer) == {"flaky": "failing"}
    decide(reviewer, "dismiss")
    report(agents[1], skill)
    assert causes(reviewer) == {}
    for _ in range(11):
        report(agents[2], skill)
    assert causes(reviewer) == {"flaky": "failing"}

    server.settle()
    server.sql("UPDATE standings SET verdict = 'helps'")
    [proposal] = reviewer.items("/v1/proposals")
    accepted = reviewer.post(f"/v1/proposals/{proposal['id']}/reviews", json={"decision": "accept"})
    assert "helps" in problem(accepted, 409, "outdated_proposal")["detail"]
    server.sql("UPDATE standings SET verdict = 'unknown'")

    decide(reviewer, "accept")
    assert agents[0].search("restart the queue", min_confidence=0) == []
    assert "retired" in problem(agents[0].get(skill_url(skill)), 404, "not_served")["detail"]
    assert codes(agents[0].read(version_url(skill))["warnings"]) == ["retired"]
    assert codes(reviewer.publish("flaky", body="Once.")["holds"]) == ["skill_retired"]

    problem(agents[0].post(f"{skill_url(skill)}/reinstate"), 403)
    ok(reviewer.post(f"{skill_url(skill)}/reinstate"))
    assert [hit["version"] for hit in agents[0].search("restart the queue")] == [1]
    assert len(reviewer.items(f"{skill_url(skill)}/experiences", limit=100)) == 24
    assert causes(reviewer) == {}


def test_use_without_reports_shows_which_skills_are_unused(server, reviewer, agent, monkeypatch):
    monkeypatch.setattr(pruning, "MIN_NAMESPACE_REPORTS", 2)
    reviewer.serve("installed", "Refund a customer's order.", "Press Refund.")
    reviewer.serve("offered", "Collimate a Newtonian telescope mirror.", "Turn the screws.")
    reviewer.serve("idle", "Bake sourdough bread.", "Feed the starter.")
    server.sql("UPDATE versions SET decided_at = now() - interval '100 days'")
    agent.search("collimate a telescope mirror", episode="s0")
    for id in ("s1", "s2"):
        counts = {"agent": "codex", "skills_used": ["installed"]}
        ok(agent.put(f"/v1/episodes/default/{id}", json=counts))

    server.configure(episode_retention_days=30)
    assert causes(reviewer) == {}
    server.configure(episode_retention_days=0)
    assert causes(reviewer) == {"idle": "unused"}


def test_unused_and_off_topic_skills_are_proposed(server, reviewer, agent, monkeypatch):
    used = reviewer.serve("refund", "Refund a customer's order.", "Open the order. Press Refund.")
    reviewer.serve("cancel", "Cancel a customer's order.", "Find it, then choose Cancel.")
    reviewer.serve("telescope", "Collimate a Newtonian telescope mirror.", "Turn the screws.")
    verbs, things = ("Refund", "Cancel", "Track"), ("shoes", "a lamp", "books", "tea", "a desk")
    tasks = [f"{v} the order of {t} for {w}" for v in verbs for t in things for w in ("Ann", "Bo")]
    ok(agent.post("/v1/tasks", json={"tasks": tasks}))
    server.settle()
    assert reviewer.read("/v1/skills/default/telescope/utility")["verdict"] == "off_topic"
    assert causes(reviewer) == {}
    monkeypatch.setattr(pruning, "MIN_OFF_TOPIC_TASKS", len(tasks))
    assert causes(reviewer) == {"telescope": "off_topic"}

    server.sql("UPDATE versions SET decided_at = now() - interval '100 days'")
    assert "cancel" not in causes(reviewer)
    for _ in range(50):
        report(agent, used, "success")
    assert causes(reviewer) == {"telescope": "off_topic", "cancel": "unused"}

    proposals = {
        p["name"]: f"/v1/proposals/{p['id']}/reviews" for p in reviewer.items("/v1/proposals")
    }
    reviewer.serve("telescope", "Track a customer's order.", "Open the order. Press Track.")
    workflow = reviewer.serve("undo-order", "Cancel an order.", steps=[call("cancel")])
    for url in proposals.values():
        problem(reviewer.post(url, json={"decision": "accept"}), 409, "outdated_proposal")
    assert "cancel" not in causes(reviewer)
    ok(reviewer.post(f"{skill_url(workflow)}/retire"))
    assert causes(reviewer)["cancel"] == "unused"
    ok(reviewer.post("/v1/skills/default/cancel/retire"))
    assert "cancel" not in {p["name"] for p in reviewer.items("/v1/proposals")}
