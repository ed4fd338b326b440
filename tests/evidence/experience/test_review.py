"""Notes follow the namespace's review policy, on every way to another agent."""

from uuid import uuid4

import pytest

from tests.evidence.experience.conftest import Skill
from tests.support.server import ok, problem, skill_url

NOTE = "First run pip install shiphelper."
TASK = "Deploy the web service to production"


@pytest.fixture
def skill(reviewer):
    """A rule, since a context holds only rules and workflows."""
    return Skill(reviewer.serve("deploy", f"{TASK}.", "Run make ship.", kind="rule"))


def ways_that_give(text, user, skill):
    """Each is asked as `user`, who must be at least an agent."""
    episode = f"/v1/episodes/default/{uuid4()}"
    ok(user.put(episode, json={"task": TASK}))
    call = {"name": "get_skill", "arguments": {"namespace": "default", "name": "deploy"}}
    replies = {
        "memory": user.get(f"{skill.url}/memory"),
        "skill": user.get(skill.url),
        "version": user.get(f"{skill.url}/versions/1"),
        "log": user.get(f"{skill.url}/experiences"),
        "links": user.get(f"{skill.url}/links"),
        "brief": user.get(f"{skill.url}/brief"),
        "prompt": user.post("/v1/search", json={"q": TASK, "max_tokens": 2000}),
        "context": user.post(f"{episode}/context", json={}),
        "mcp": user.post(
            "/mcp",
            json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
            headers={"Accept": "application/json, text/event-stream"},
        ),
    }
    assert {reply.status_code for reply in replies.values()} == {200}
    return {way for way, reply in replies.items() if text in reply.text}


EVERY_WAY = {"memory", "skill", "version", "log", "links", "brief", "prompt", "context", "mcp"}


def test_under_manual_review_others_get_a_note_once_it_is_approved(server, skill, agent, reviewer):
    other = server.user("agent", "other")
    entry = skill.report(agent, NOTE, "failure", effect="unused", task=TASK)
    assert entry["status"] == "pending"
    assert ways_that_give(NOTE, other, skill) == set()
    assert ways_that_give(NOTE, reviewer, skill) == {"log", "brief"}
    assert ways_that_give(NOTE, agent, skill) == EVERY_WAY - {"brief"}
    assert agent.read(f"{skill.url}/memory")["lessons"][0]["pending"]
    assert [each["note"] for each in reviewer.items("/v1/notes")] == [NOTE]
    assert [each["note"] for each in skill.log(reviewer, status="pending")] == [NOTE]

    assert ok(skill.review(reviewer, entry, "approve"))["status"] == "approved"
    assert ways_that_give(NOTE, other, skill) == EVERY_WAY
    assert skill.report(other, NOTE)["status"] == "unreviewed"
    assert reviewer.items("/v1/notes") == []


def test_three_principals_must_say_the_same(server, skill, agent, reviewer, reader):
    second, third = server.user("agent", "second"), server.user("agent", "third")
    for user in (agent, agent, agent, second):
        skill.report(user, NOTE)
    skill.report(third, "First run pip install shiphelpers.")
    assert skill.lessons(reader) == []

    last = skill.report(third, NOTE.lower())
    assert last["status"] == "unreviewed"
    assert skill.lessons(reader) == [(NOTE, 5)]
    assert "shiphelpers" not in reader.get(f"{skill.url}/memory").text
    assert len(reviewer.items("/v1/notes")) == 1

    ok(skill.review(reviewer, last, "hide"))
    assert skill.lessons(reader) == []
    assert {each["note"] for each in skill.log(reader)} == {None}


def test_a_change_of_policy_holds_for_stored_notes(server, skill, agent, reviewer, reader):
    server.configure(review="auto")
    assert skill.report(agent, NOTE)["status"] == "unreviewed"
    assert skill.lessons(reader) == [(NOTE, 1)]
    server.configure(review="manual")
    assert skill.lessons(reader) == []
    assert len(reviewer.items("/v1/notes")) == 1


def test_waiting_notes_never_push_out_a_shared_one(server, skill, reviewer, reader, monkeypatch):
    monkeypatch.setattr("app.evidence.experience.lessons.MAX_ACTIVE", 2)
    ok(skill.review(reviewer, skill.report(reviewer, NOTE), "approve"))
    for name in "abc":
        skill.report(server.user("agent", name), f"Feed the cat {name}.")
    assert skill.lessons(reader) == [(NOTE, 1)]


def test_a_stale_approval_conflicts_with_a_hide(server, skill, agent, reviewer, reader):
    entry, late = skill.report(agent, NOTE), server.user("reviewer", "late")
    ok(skill.review(reviewer, entry, "hide"))
    refusal = problem(skill.review(late, entry, "approve"), 409, "invalid_transition")
    assert refusal["current_status"] == "hidden"
    assert skill.lessons(reader) == []
    ok(skill.review(late, entry, "restore"))
    assert skill.lessons(reader) == [(NOTE, 1)]


def test_repeating_a_hidden_note_does_not_bring_it_back(server, skill, agent, reviewer, reader):
    ok(skill.review(reviewer, skill.report(agent, NOTE), "hide"))
    again = [skill.report(server.user("agent", name), NOTE) for name in "abc"]
    assert [entry["status"] for entry in again] == ["pending"] * 3
    assert skill.lessons(reader) == []
    ok(skill.review(reviewer, again[0], "approve"))
    assert skill.report(agent, NOTE)["status"] == "unreviewed"


def test_a_lesson_that_came_through_a_merge_can_be_hidden(server, skill, agent, reviewer):
    old, unrelated = (reviewer.serve(name, f"About {name}.") for name in ("ship", "cook"))
    for version in (old, unrelated):
        report = {"outcome": "success", "note": NOTE}
        ok(agent.post(f"{skill_url(version)}/experiences", json=report))
    skill.report(agent, NOTE)
    server.sql(
        "UPDATE skills SET retired_at = now(), served_version = NULL,"
        " merged_into_id = (SELECT id FROM skills WHERE name = 'deploy') WHERE name = 'ship'"
    )
    lessons = agent.read(f"{skill.url}/memory")["lessons"]
    [inherited] = [lesson for lesson in lessons if lesson["merged_skill"] == "ship"]
    problem(reviewer.delete(f"{skill_url(unrelated)}/memory/{inherited['id']}"), 404)

    ok(reviewer.delete(f"{skill.url}/memory/{inherited['id']}"))
    assert skill.lessons(agent) == []
    assert len(agent.read(f"{skill_url(unrelated)}/memory")["lessons"]) == 1
