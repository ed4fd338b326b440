import pytest

from tests.learning.curation.conftest import refine, report
from tests.support.chat_endpoint import ChatEndpoint
from tests.support.evals import HELPFUL, HIDDEN, model, publish_ports
from tests.support.server import skill_url, version_url

FILES = [
    {"path": "calc.py", "content": "def double(n):\r\n    return n + 2\r\n"},
    {
        "path": "tests/test_calc.py",
        "content": "from calc import double\n\ndef test_double():\n    assert double(3) == 6\n",
    },
]


def patch(find, replace, path="calc.py"):
    return {"reason": "It added.", "edits": [{"path": path, "find": find, "replace": replace}]}


@pytest.fixture
def endpoint():
    with ChatEndpoint() as endpoint:
        yield endpoint


@pytest.fixture
def server(start_server, endpoint):
    return start_server(with_worker=True, **endpoint.settings)


def test_the_model_gets_three_attempts_against_tests_that_it_cannot_change(
    server, reviewer, endpoint
):
    skill = reviewer.serve("double", "Double a number.", "Use calc.py.", files=FILES)
    server.settle()

    endpoint.reply(patch("== 6", "== 5", "tests/test_calc.py"))
    failed = refine(reviewer, skill, "model")
    assert (failed["state"], len(endpoint.asked)) == ("failed", 3)
    assert "test_double" in endpoint.asked[0].material
    assert "not a file that you may change" in endpoint.asked[1].material

    endpoint.go_down()
    assert "chat endpoint failed" in refine(reviewer, skill, "model")["detail"]
    assert reviewer.items("/v1/reviews") == []

    endpoint.reply(
        patch("n + 2", "n * 3"), patch("(n):\n    return n + 2", "(n):\n    return n * 2")
    )
    assert refine(reviewer, skill, "model")["version"] == 2
    assert "9 == 6" in endpoint.asked[-1].material
    [pending] = reviewer.items("/v1/reviews")
    assert pending["author_model"] == "fake-model"
    assert pending["origin"]["reasons"] == [
        "It added.",
        "fake-model wrote this, in attempt 2. The skill's tests: passed.",
    ]
    script = reviewer.get(f"{version_url(pending)}/files/calc.py").content
    assert script == b"def double(n):\r\n    return n * 2\r\n"


def test_without_a_model_the_run_says_what_to_set(start_server):
    admin = start_server(with_worker=True).admin
    skill = admin.serve()
    report(admin, skill)
    assert "SKILLYARD_CHAT_URL" in refine(admin, skill, "model")["detail"]


def test_a_patch_must_do_no_worse_on_cases_that_the_model_did_not_see(server, reviewer, endpoint):
    skill = reviewer.decide(publish_ports(reviewer, HELPFUL, count=3))
    note = "Unclear for: On which port does the service amber listen?"
    entry = report(reviewer, skill, note=note)
    reviewer.post(
        f"{skill_url(skill)}/experiences/{entry['id']}/reviews", json={"decision": "approve"}
    )
    server.settle()
    patches = [
        patch("7202", "80", "evals/evals.json"),
        patch("7202", "80", "SKILL.md"),
        patch("7101.", "7101, over TLS.", "SKILL.md"),
    ]
    endpoint.reply(
        lambda asked: patches.pop(0) if "repair" in asked.instructions else model()(asked)
    )
    assert refine(reviewer, skill, "model")["version"] == 2

    repairs = [asked.material for asked in endpoint.asked if "repair" in asked.instructions]
    assert "It did worse" in repairs[2]
    assert not any(HIDDEN in material or "service birch" in material for material in repairs)
    [pending] = reviewer.items("/v1/reviews")
    assert pending["origin"]["reasons"][2].startswith("On 2 cases that the model did not see")
    [run] = reviewer.read(f"{version_url(pending)}/evals")["runs"]
    assert (run["source"], run["comparisons"][0]["lift"]) == ("registry", 0)
