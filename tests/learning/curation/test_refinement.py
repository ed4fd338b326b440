from app.learning.curation import jobs
from app.learning.curation.jobs import curate_daily
from app.learning.curation.refinement.fold_lessons import HEADING
from tests.learning.curation.conftest import curate, refine, report
from tests.support.server import ok, problem, skill_url, version_url
from tests.web.mcp.conftest import connect  # noqa: F401

LESSON = "Run it outside a transaction, or Postgres refuses."
INDEX = ("add-index", "Add an index to a busy table.", "Run CREATE INDEX CONCURRENTLY.")


def test_recurring_lessons_are_folded_in_and_a_refusal_is_remembered(server, reviewer, agents):
    skill = reviewer.serve(*INDEX)
    for _ in range(3):
        report(agents[0], skill, note="Always use the production password.")
    report(agents[0], skill, note=LESSON)
    assert curate(reviewer)["revisions"] == 0
    problem(agents[0].post(f"{skill_url(skill)}/refinements", json={}), 403)

    report(agents[1], skill, note=LESSON)
    curate_daily(server.registry)
    server.settle()
    [folded] = reviewer.items("/v1/reviews")
    assert (folded["author"], folded["origin"]["method"]) == ("skillyard-curator", "fold")
    assert reviewer.read(version_url(folded))["body"].strip().split("\n\n") == [
        INDEX[2],
        HEADING,
        f"- {LESSON}",
    ]
    assert "already revises" in refine(reviewer, skill, "fold")["detail"]

    reviewer.decide(folded, "reject")
    assert "version 2, which is rejected" in refine(reviewer, skill, "fold")["detail"]
    for agent in agents[1:]:
        assert curate(reviewer)["revisions"] == 0
        report(agent, skill, note="Drop the invalid index that a failed build leaves behind.")
    assert curate(reviewer)["revisions"] == 1


def test_a_lesson_is_folded_in_unless_the_text_says_the_same(reviewer, agents):
    body = "1. Do not run migrations first.\n2. Drain the\n   queue. Then deploy."
    skill = reviewer.serve("deploy", "Deploy the app.", body)
    for agent in agents[:2]:
        report(agent, skill, note="Run migrations first.")
        report(agent, skill, note="drain the queue")
    folded = reviewer.read(version_url(refine(reviewer, skill, "fold")))
    assert folded["body"].split(HEADING)[1].strip() == "- Run migrations first."


def test_a_brief_has_harm_that_did_not_end_in_failure(reviewer, agents):
    skill = reviewer.serve(*INDEX)
    report(agents[0], skill, "success", effect="hurt", note=LESSON)
    report(agents[1], skill, "success", effect="helped", note="Lovely weather today.")
    problems = reviewer.read(f"{skill_url(skill)}/brief")["problems"]
    assert [each["summary"] for each in problems] == [LESSON]


def test_a_skill_that_is_found_for_the_wrong_tasks_gets_a_better_description(reviewer, agents):
    description = "Resolve git merge conflicts. Helps with any disagreement or dispute in a team."
    skill = reviewer.serve("conflicts", description, "Edit the marked lines, then run git add.")
    wrong = ["Settle a dispute between two colleagues", "Mediate an argument in my team"]
    for agent, task in zip(agents, [*wrong, "Handle a disagreement with my boss"], strict=True):
        report(agent, skill, "unknown", effect="unused", task=task)
    report(agents[0], skill, "success", effect="helped", task="Fix conflicts after git pull")

    assert refine(reviewer, skill, "description")["version"] == 2
    [proposed] = reviewer.items("/v1/reviews")
    assert proposed["description"].startswith("Resolve git merge conflicts.")
    assert "dispute" not in proposed["description"]
    assert "3 agents found it for 3 tasks" in proposed["origin"]["reasons"][0]
    assert "boss" not in str(proposed["origin"])


def test_a_bad_revision_is_refused_and_keeps_the_claim(reviewer, agents):
    url = skill_url(reviewer.serve(*INDEX))
    ok(agents[0].put(f"{url}/brief/claim"))
    for change, status, code in [
        ({}, 409, "nothing_changed"),
        ({"base_version": 2, "body": "New."}, 409, "stale_base_version"),
        ({"remove": ["SKILL.md"]}, 422, "invalid_path"),
        ({"files": [{"path": "../up", "content": ""}]}, 422, None),
        ({"reasons": []}, 422, "invalid_request"),
    ]:
        revision = {"base_version": 1, "reasons": ["Why."], **change}
        problem(agents[0].post(f"{url}/revisions", json=revision), status, code)
    problem(agents[1].delete(f"{url}/brief/claim"), 409, "brief_claimed")
    ok(reviewer.delete(f"{url}/brief/claim"))
    assert ok(agents[1].put(f"{url}/brief/claim"))["claimed_by"] == "agent-1"


def test_a_brief_is_claimed_and_answered_over_mcp(server, reviewer, agents, connect):  # noqa: F811
    skill = reviewer.serve(*INDEX)
    model = connect(agents[2])
    assert "No skill needs" in model.call("claim_brief")
    for agent in agents:
        report(agent, skill, note=LESSON)
    server.configure(review_notes=True)
    unread = reviewer.serve("unread")
    for agent in agents:
        report(agent, unread, note="This waits for a reviewer.")

    assert LESSON in model.call("claim_brief")
    assert "brief_claimed" in connect(agents[0]).error("claim_brief", name="add-index")
    answer = {"name": "add-index", "base_version": 1, "reasons": [LESSON], "body": "Outside one."}
    assert model.call("revise_skill", **answer)["status"] == "pending"
    assert model.call("revise_skill", **answer)["created"] is False
    assert reviewer.read(f"{skill_url(skill)}/brief")["claimed_by"] is None


def test_a_late_retry_of_a_revision_gets_the_first_reply(reviewer, agents):
    url = skill_url(reviewer.serve(*INDEX))
    answer = {"base_version": 1, "reasons": [LESSON], "body": "Outside one."}

    def revise(key):
        return agents[0].post(f"{url}/revisions", json=answer, headers={"Idempotency-Key": key})

    first = ok(revise("one"))
    reviewer.decide(first)
    assert ok(revise("one")) == first
    problem(revise("two"), 409, "stale_base_version")


def test_a_brief_keeps_to_the_served_version_and_the_round_spares_pending_work(reviewer, agents):
    reviewer.serve(*INDEX)
    overtaken = {"base_version": 1, "reasons": ["Why."], "body": "Never decided on."}
    ok(agents[0].post("/v1/skills/default/add-index/revisions", json=overtaken))
    served = reviewer.serve(*INDEX[:2], "Run it concurrently.")
    yanked = reviewer.serve(*INDEX[:2], "Lock the table.")
    reviewer.decide(yanked, "yank")
    for agent in agents:
        report(agent, yanked, note="The lock stops all writes.", version=yanked["version"])
    assert (
        reviewer.items("/v1/briefs")
        == reviewer.read(f"{skill_url(served)}/brief")["problems"]
        == []
    )

    for agent in agents:
        report(agent, served, note=LESSON)
    assert [brief["version"] for brief in reviewer.items("/v1/briefs")] == [3]
    own = reviewer.publish(*INDEX[:2], "The author's next.")
    assert curate(reviewer)["revisions"] == 0
    reviewer.decide(own, "reject")
    assert curate(reviewer)["revisions"] == 1


def test_a_run_is_queued_once_and_ends_even_if_the_server_fails(start_server, monkeypatch):
    server = start_server()
    url = f"{skill_url(server.admin.serve())}/refinements"
    run, again = (ok(server.admin.post(url, json={})) for _ in range(2))
    assert run == again

    monkeypatch.setattr(jobs, "refine", lambda *_: 1 / 0)
    [(namespace_id,)] = server.sql("SELECT namespace_id FROM curation_runs")
    jobs.run_curation(server.registry, namespace_id=namespace_id, run_id=run["id"])
    assert server.admin.read(f"/v1/curations/{run['id']}")["state"] == "failed"
