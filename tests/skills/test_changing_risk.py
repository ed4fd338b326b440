"""Holds are judged against what is served when the queue is read and when a decision is made."""

import pytest

from tests.support.server import codes, ok, problem, skill_url, version_url
from tests.web.console.support import field, shown, sign_in, submit


def with_bash(user, body):
    text = f"---\nname: hello\ndescription: Greet someone.\nallowed-tools: Bash(*)\n---\n{body}\n"
    return ok(user.upload(text))


def batch(user, *decisions, **options):
    listed = [
        {"namespace": "default", "name": "hello", "version": number, "decision": decision}
        for decision, number in decisions
    ]
    return user.post("/v1/reviews", json={"decisions": listed, **options})


def queue(reviewer):
    items = reviewer.items("/v1/reviews", order="riskiest")
    return [(item["name"], item["version"], item["risk"]) for item in items]


@pytest.fixture
def second(agent, reviewer):
    """Version 2 is served with wide tools, and version 3 waits with the same."""
    reviewer.decide(agent.publish(body="One."))
    second = reviewer.decide(with_bash(agent, "Two."))
    with_bash(agent, "Three.")
    return second


def test_the_queue_follows_what_is_served(second, agent, reviewer):
    agent.publish("plain")
    assert queue(reviewer) == [("hello", 3, "low"), ("plain", 1, "low")]
    reviewer.decide(second, "quarantine")
    assert queue(reviewer) == [("hello", 3, "high"), ("plain", 1, "low")]
    holds = reviewer.read(f"{skill_url(second)}/versions/3")["holds"]
    assert codes(holds) == ["widens_permissions", "follows_refusal", "manual_review"]
    reviewer.decide(second, "restore")
    assert queue(reviewer)[0] == ("hello", 3, "low")


def test_a_batch_approves_nothing_that_has_become_risky(second, reviewer):
    problem(batch(reviewer, ("yank", 2), ("approve", 3)), 409, "risk_changed")
    reviewer.decide(second, "yank")
    refusal = problem(batch(reviewer, ("approve", 3)), 409, "risk_changed")
    assert refusal["holds"] == ["widens_permissions"]
    (skipped,) = ok(batch(reviewer, ("approve", 3), skip_risky=True))["items"]
    assert (skipped["status"], skipped["served_version"]) == ("pending", 1)
    assert reviewer.decide(skipped)["served"]


def test_the_console_approves_only_what_its_page_showed(second, server, reviewer):
    visitor, page = sign_in(server), "/skills/default/hello/versions/3"
    before = field(visitor.get(f"/console{page}"), "holds")
    submit(visitor, "/skills/default/hello/versions/2/decision", decision="quarantine")
    assert "Version 1 of hello is served now." in shown(visitor.get("/console/review"))

    submit(visitor, "/review", decision="approve", selected="default/hello/3")
    form = {"decision": "approve", "back": page, "comment": "Looks fine."}
    again = submit(visitor, f"{page}/decision", **form, holds=before)
    assert queue(reviewer) == [("hello", 3, "high")]
    assert "was not approved" in shown(again, 409)
    assert "Looks fine.</textarea>" in again.text
    submit(visitor, f"{page}/decision", decision="approve", holds=field(again, "holds"))
    assert reviewer.read(skill_url(second))["version"] == 3


def test_a_version_that_follows_one_rejected_since_is_left_out(agent, reviewer):
    first, second, _ = (agent.publish(body=body) for body in ("One.", "Two.", "Two!"))
    reviewer.decide(second, "reject")
    reviewer.decide(first)
    assert queue(reviewer) == [("hello", 3, "medium")]
    assert ok(batch(reviewer, ("approve", 3), skip_risky=True))["items"][0]["status"] == "pending"


def test_refused_content_never_returns_by_itself(server, agent, reviewer):
    server.configure(review="auto")
    reviewer.decide(agent.publish(body="Bad."), "quarantine")
    reviewer.decide(agent.publish(body="Good."))
    assert codes(agent.publish(body="Bad.")["holds"]) == ["follows_refusal"]


def test_a_trial_does_not_bring_back_withdrawn_permissions(server, agent, reviewer):
    server.configure(review="auto")
    agent.publish(body="One.")
    second = reviewer.decide(with_bash(agent, "Two."))
    server.start_traffic()
    third = with_bash(agent, "Three.")
    assert reviewer.read(version_url(third))["rollout"] == "candidate"

    assert reviewer.decide(second, "quarantine")["served_version"] == 1
    assert queue(reviewer) == [("hello", 3, "high")]
    problem(reviewer.post(f"{version_url(third)}/promote"), 409)
    assert reviewer.decide(third)["rollout"] == "candidate"


def test_a_version_that_leaned_on_a_quarantined_one_gets_a_second_look(server, agent, reviewer):
    server.configure(review="auto")
    first = reviewer.decide(with_bash(agent, "One."))
    assert with_bash(agent, "Two.")["status"] == "approved"
    reviewer.decide(first, "quarantine")
    assert queue(reviewer) == [("hello", 2, "high")]
