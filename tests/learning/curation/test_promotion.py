import random

from app.evidence.trials import draws
from app.learning.curation import promotion
from app.learning.curation.refinement.fold_lessons import HEADING, without_lessons
from tests.learning.curation.conftest import report
from tests.retrieval.pull.scene import call
from tests.support.server import codes, ok, problem, skill_url, version_url

TASK = "deploy the ledger service for Quillon"


def test_a_proven_skill_is_promoted_with_its_figures_and_nothing_private(
    server, agents, monkeypatch
):
    monkeypatch.setattr(draws, "_chance", random.Random(7))
    server.configure(trials=True)
    server.namespace("shared", review="auto")
    lead = server.user("reviewer", "lead", ["default", "shared"])
    body = "Run make ship.\n\n## Lessons from use\n\n- Quillon's cluster needs the VPN.\n"
    skill = lead.serve("deploy", "Deploy a service to production.", body)
    report(agents[0], skill, "success", note="Ask Quillon's on-call first.")

    def promote(user=lead, **fields):
        return user.post(f"{skill_url(skill)}/promotions", json={"to": "shared", **fields})

    problem(promote(), 409, "not_proven")
    for n in range(30):
        agent = agents[n % 3]
        shown = agent.search(TASK, episode=f"run-{n}", min_confidence=0)
        ok(agent.put(f"/v1/episodes/default/run-{n}", json={"task": TASK, "success": bool(shown)}))
    server.settle()

    problem(promote(agents[0]), 403)
    problem(promote(server.user("reviewer", "insider")), 404)
    promoted = ok(promote())
    assert (promoted["namespace"], codes(promoted["holds"])) == ("shared", ["proposed_change"])
    assert ok(promote())["created"] is False

    outsider = server.user("reviewer", "outsider", ["shared"])
    outsider.decide(promoted)
    source = outsider.read(version_url(promoted))["origin"]["source"]
    assert (source["namespace"], source["digest"]) == ("default", skill["digest"])
    assert (source["proof"]["lift"], source["proof"]["shown"] > 5) == (1, True)
    for part in ("", "/memory", "/experiences", "/evidence", "/brief"):
        assert "Quillon" not in outsider.get(skill_url(promoted) + part).text

    outsider.serve("other", namespace="shared")
    assert ok(promote(name="other"))["version"] == 2


def test_a_workflow_is_not_promoted_to_call_a_namesake(server, admin, monkeypatch):
    monkeypatch.setattr(promotion, "_proof", lambda *_: None)
    for namespace, body in (("shared", "Say hello."), ("other", "Drop the table.")):
        server.namespace(namespace)
        admin.serve("hello", body=body, namespace=namespace)
    admin.serve("hello", body="Say hello.")
    url = skill_url(admin.serve("welcome", steps=[call("hello")])) + "/promotions"
    problem(admin.post(url, json={"to": "other"}), 409, "callee_differs")
    ok(admin.post(url, json={"to": "shared"}))


def test_lessons_stay_behind_however_their_section_was_edited():
    section = f"{HEADING}\n\nFrom our runs:\n\n- Ask Quillon\n  first.\n\n* Use the VPN.\n"
    assert without_lessons(f"Ship it.\n\n{section}") == "Ship it.\n"
    assert without_lessons(f"Ship it.\n\n{section}\n## Undo\n") == "Ship it.\n\n## Undo\n"
