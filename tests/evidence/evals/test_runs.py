import json

import pytest

from tests.support.evals import HARMFUL, HELPFUL, answer, model, publish_ports, take_steps
from tests.support.server import codes, ok, problem, skill_url, version_url


def start(user, version, **options):
    return ok(user.post(f"{version_url(version)}/evals", json={"repeats": 1} | options))


def holds(user, version):
    return codes(user.read(version_url(version))["holds"])


def test_the_registry_runs_them_for_a_reviewer_and_resumes(start_server, chat_endpoint):
    server = start_server(with_worker=True, **chat_endpoint.settings)
    agent, reviewer = server.user("agent"), server.user("reviewer")
    version = publish_ports(agent, HELPFUL, "Names a port")
    problem(agent.post(f"{version_url(version)}/evals", json={}), 403)

    def after(**options):
        url = f"/v1/eval-runs/{start(reviewer, version, **options)['id']}"
        server.settle()
        return agent.read(url)

    down = after()
    assert (down["state"], down["passed"], down["graded"]) == ("stopped", None, 0)
    assert "chat endpoint failed" in down["conclusion"]
    chat_endpoint.reply(model())
    assert "budget" in after(max_tokens=200)["conclusion"]
    run = after()
    assert (run["id"], run["source"], run["model"]) == (down["id"], "registry", "fake-model")
    assert (run["comparisons"][0]["lift"], run["conclusion"]) == (1, "Better than no skill.")
    assert run["cases"][0]["attempts"][0]["grades"][1]["evidence"] == "port 7101"


def test_a_namespace_can_require_an_eval_without_regression(server, agent):
    server.configure(review="auto", require_evals=True)
    few = publish_ports(agent, HELPFUL, count=2)
    assert take_steps(agent, start(agent, few, mode="chat"))["passed"] is None
    assert holds(agent, few) == ["eval_required"]

    first = publish_ports(agent, HELPFUL)
    assert take_steps(agent, start(agent, first, mode="chat"))["passed"] is True
    assert agent.read(skill_url(first))["version"] == 2

    # It is as good as no skill, and worse than the served version.
    worse = publish_ports(agent, HARMFUL)
    run = take_steps(agent, start(agent, worse, mode="chat"))
    assert [(c["against"], c["lift"]) for c in run["comparisons"]] == [
        ("without", 0),
        ("served", -1),
    ]
    rerolled = take_steps(agent, start(agent, worse, mode="chat"), lambda text: "No idea.")
    assert (run["passed"], rerolled["passed"]) == (False, True)
    assert holds(agent, worse) == ["eval_required"]


def test_a_case_from_an_episode_stays_with_reviewers_and_goes_with_it(server, agent, reviewer):
    version = reviewer.decide(publish_ports(agent, HELPFUL, count=1))
    other = server.user("agent", "other")
    task = "For xcustomer: on which port does the service elm listen?"
    ok(other.put("/v1/episodes/default/bad", json={"task": task, "success": False}))
    ok(other.put("/v1/episodes/default/good", json={"task": "Fine", "success": True}))
    url, checks = f"{skill_url(version)}/cases", {"checks": ["Names a port"]}
    problem(reviewer.post(url, json=checks | {"episode": "good"}), 409, "episode_succeeded")
    ok(reviewer.post(url, json=checks | {"episode": "bad"}))

    def respond(text):
        grade = {"check": 1, "quote": "", "passed": False}
        return (
            json.dumps({"grades": [grade]}) if "<work>" in text else f"{answer(text)} {text[-70:]}"
        )

    own = take_steps(agent, start(agent, version, mode="chat", judge="j"), respond)
    run = take_steps(reviewer, start(reviewer, version, mode="chat", judge="j"), respond)
    assert (own["attempts"], run["attempts"], run["cases"][1]["prompt"]) == (2, 4, task)
    assert "xcustomer" not in agent.get(f"/v1/eval-runs/{run['id']}").text
    ok(other.delete("/v1/episodes/default/bad"))
    assert server.tables_holding("xcustomer") == []


def test_outputs_are_redacted_and_purged(server, agent, admin):
    version, secret = publish_ports(agent, HELPFUL, count=1), "ghp_" + "aB3xK9mQ2" * 4
    take_steps(agent, start(agent, version, mode="chat"), lambda text: f"xoutput {secret}")
    assert server.tables_holding(secret) == []
    assert server.tables_holding("xoutput") == ["eval_attempts"]
    ok(admin.post(f"{version_url(version)}/purge", json={}))
    assert server.tables_holding("xoutput") == server.tables_holding("amber") == []


def graded(passed):
    return [{"text": "Right", "passed": passed}, {"text": "Reads SKILL.md", "passed": passed}]


ARMS = {"with_skill": True, "without_skill": False}
BENCHMARK = {
    "metadata": {"skill_name": "ports", "executor_model": "big"},
    "runs": [
        {"eval_id": case, "configuration": arm, "expectations": graded(passed)}
        for case in range(5)
        for arm, passed in ARMS.items()
    ],
}
WORKSPACE = {
    f"eval-{case}/{arm}/run-1/grading.json": {"assertion_results": graded(passed)}
    for case in range(5)
    for arm, passed in ARMS.items()
}
PLUGIN_ARMS = {
    arm: [
        {"graders": [{"name": "a", "passed": passed}, {"name": "Reads", "withOnly": True}]},
    ]
    for arm, passed in (("with", True), ("without", False))
}
PLUGIN = {"schemaVersion": 1, "cases": [{"name": n, "arms": PLUGIN_ARMS} for n in "abcde"]}


@pytest.fixture
def upload(agent):
    url = f"{version_url(publish_ports(agent, HELPFUL))}/evals/results"
    return lambda files: agent.post(url, json={"files": {p: json.dumps(files[p]) for p in files}})


def test_results_of_other_tools(upload):
    for files in ({"benchmark.json": BENCHMARK}, WORKSPACE, {"result.json": PLUGIN}):
        run = ok(upload(files))
        assert (run["source"], run["left_out"]) == ("author", {"uses_skill": 5})
        assert (run["comparisons"][0]["lift"], run["comparisons"][0]["verdict"]) == (1, "helps")
    means = {arm: {"pass_rate": {"mean": 0.5 + passed / 4}} for arm, passed in ARMS.items()}
    (summary,) = ok(upload({"benchmark.json": {"run_summary": means}}))["comparisons"]
    assert (summary["lift"], summary["interval"]) == (0.25, None)

    for files, cause in (
        ({"a.json": BENCHMARK | {"metadata": {"skill_name": "other"}}}, "of 'other'"),
        ({"a.json": PLUGIN | {"partial": True}}, "partial"),
        ({"a.json": []}, "no graded runs"),
    ):
        assert cause in problem(upload(files), 422, "invalid_results")["detail"]
