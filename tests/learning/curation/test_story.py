"""From a flaw to its repair, over HTTP alone."""

import random
from itertools import count, cycle

import pytest

from app.evidence.trials import draws
from tests.learning.curation.conftest import report
from tests.support.server import codes, ok, problem, skill_url, version_url

TASK = "count the rows of a CSV export"
FLAWED = "def rows(text):\n    return len(text.splitlines())\n"
FIXED = "def rows(text):\n    return len(text.splitlines()) - 1\n"
TEST = "from count import rows\n\ndef test_rows():\n    assert {}\n"
FLAW = "It counts the header as a row, so the total is one too high."


def solves_the_task(agent, hit):
    """What an agent does: fetch the skill's script, and run it on its own data."""
    script = {}
    exec(agent.get(f"{version_url(hit)}/files/count.py").text, script)
    return script["rows"]("name\nAda\nBo\n") == 2


def files(script, assertion):
    return [
        {"path": "count.py", "content": script},
        {"path": "tests/test_count.py", "content": TEST.format(assertion)},
    ]


ANSWER = {
    "base_version": 1,
    "reasons": ["The header is not a row."],
    "files": files(FIXED, r"rows('name\nAda\n') == 1"),
}


@pytest.fixture
def author(server):
    return server.user("agent", "author")


@pytest.fixture
def repairer(server):
    return server.user("agent", "repairer")


@pytest.fixture
def url(server, agents, author):
    """A served skill whose flaw three agents have met and reported."""
    server.configure(review="auto")
    weak = files(FLAWED, "rows('') <= 0")
    skill = author.publish(
        "count-rows", "Count the rows of a CSV file.", "Use count.py.", files=weak
    )
    server.settle()

    for agent in agents:
        [hit] = agent.search(TASK)
        assert not solves_the_task(agent, hit)
        report(agent, hit, effect="hurt", note=FLAW, task=TASK, model="small")
    return skill_url(skill)


def test_a_brief_groups_the_reports_of_a_flaw(url, repairer):
    [listed] = repairer.items("/v1/briefs")
    assert (listed["name"], listed["complaints"]) == ("count-rows", 3)
    [flaw] = repairer.read(f"{url}/brief")["problems"]
    assert (flaw["summary"], flaw["reporters"], flaw["by_model"]) == (FLAW, 3, {"small": 3})
    assert flaw["examples"][0] == {"task": None, "note": FLAW}


def test_only_the_agent_that_claimed_a_brief_may_answer_it(url, agents, repairer):
    ok(repairer.put(f"{url}/brief/claim"))
    problem(agents[0].put(f"{url}/brief/claim"), 409, "brief_claimed")
    problem(agents[0].post(f"{url}/revisions", json=ANSWER), 409, "brief_claimed")
    revision = ok(repairer.post(f"{url}/revisions", json=ANSWER))
    assert "proposed_change" in codes(revision["holds"])
    assert repairer.items("/v1/briefs") == []


def test_a_reported_flaw_is_repaired_for_an_agent_that_never_saw_it(
    server, url, agents, author, repairer, reviewer, monkeypatch
):
    monkeypatch.setattr(draws, "_chance", random.Random(7))
    ok(repairer.put(f"{url}/brief/claim"))
    ok(repairer.post(f"{url}/revisions", json=ANSWER))
    server.settle()

    [pending] = reviewer.items("/v1/reviews")
    assert (pending["version"], pending["tests"]["state"]) == (2, "passed")
    assert pending["origin"]["reasons"] == ANSWER["reasons"]
    changed = {file["path"]: file["patch"] for file in reviewer.read(f"{url}/diff")["files"]}
    assert "+    return len(text.splitlines()) - 1" in changed["count.py"]
    server.start_traffic(pending["name"])
    assert reviewer.decide(pending)["rollout"] == "candidate"
    assert author.read(url)["version"] == 1

    for _, agent, n in zip(range(60), cycle(agents), count()):
        # Once the revision has won, it is tried against no skill, and so at times withheld.
        hits = agent.search(TASK, episode=f"run-{n}")
        outcome = {"task": TASK, "success": any(solves_the_task(agent, hit) for hit in hits)}
        ok(agent.put(f"/v1/episodes/default/run-{n}", json=outcome))
    server.settle()
    evidence = reviewer.read(f"{url}/evidence")
    assert evidence["version"] == 2
    assert {trial["baseline"]: trial["verdict"] for trial in evidence["trials"]}[1] == "helps"

    newcomer = server.user("reader", "newcomer")
    [hit] = newcomer.search(TASK)
    assert solves_the_task(newcomer, hit)
    assert repairer.read(f"{url}/brief")["problems"] == []
