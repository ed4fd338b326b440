import base64
import json
import re

import pytest

from app.evidence.trials import draws
from app.web.mcp.untrusted_text import PAGE_CHARACTERS
from tests.support.server import skill_url

TASK = "My HTTP calls are rate limited with 429; retry them safely"
SKILL = {
    "name": "retry-after-429",
    "description": "Retry an HTTP call that was rate limited with 429.",
    "body": "Read Retry-After, wait that long, and stop after five tries.",
}
FRAMED = re.compile(r"<(untrusted-\w+)>\n(.*?)\n</\1>", re.DOTALL)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_what_one_agent_publishes_and_reports_reaches_another(server, reviewer, connect, mode):
    author, user = (connect(server.user("agent", name), mode=mode) for name in ("one", "two"))
    assert "finish_episode" in user.client.instructions
    published = author.call("publish_skill", **SKILL, files=[{"path": "a.py", "content": "1 + 1"}])
    assert published["status"] == "pending"
    assert "reviewer" in published["next"]
    assert user.call("search_skills", task=TASK)["results"] == []
    assert "search_skills" in user.error("get_skill", name=SKILL["name"], version=1)
    assert "is pending" in author.call("get_skill", name=SKILL["name"], version=1)

    reviewer.decide(published)
    (hit,) = user.call("search_skills", task=TASK, episode="run")["results"]
    found = {field: hit[field] for field in ("namespace", "name", "version")} | {"episode": "run"}
    text = user.call("get_skill", **found)
    assert SKILL["body"] in text
    assert "- a.py (5 bytes)" in text
    assert FRAMED.search(user.call("get_skill_file", **found, path="./a.py"))[2] == "1 + 1"
    user.call("report_experience", **found, outcome="success", note="Add jitter to the wait.")
    steps = [{"action": "curl --retry 5 $URL", "result": "200"}]
    user.call("finish_episode", episode="run", task=TASK, success=True, steps=steps)

    (entry,) = reviewer.items(f"{skill_url(hit)}/experiences")
    review = f"{skill_url(hit)}/experiences/{entry['id']}/reviews"
    assert reviewer.post(review, json={"decision": "approve"}).is_success
    assert "Add jitter" in author.call("get_skill", name="default/retry-after-429", task=TASK)
    assert (entry["reporter"], entry["episode"], entry["outcome"]) == ("two", "run", "success")
    episode = reviewer.read("/v1/episodes/default/run")
    assert (episode["success"], episode["steps"][0]["action"]) == (True, steps[0]["action"])


def test_tools_are_described_plainly_and_listed_by_role(agent, reader, connect):
    tools, reading = connect(agent).tools(), connect(reader)
    read_only = {name for name, tool in tools.items() if tool.annotations.read_only_hint}
    assert {"search_skills", "get_skill"} <= read_only == set(reading.tools()) < set(tools)
    assert tools["search_skills"].input_schema["required"] == ["task"]
    for tool in tools.values():
        assert tool.description
        assert not re.search(r'"(\$ref|\$defs|anyOf|title)"', json.dumps(tool.input_schema))
    for name in set(tools) - read_only:
        assert reading.error(name).startswith("role_required")


@pytest.mark.parametrize(("path", "limit"), [("/mcp", 8000), ("/mcp?profile=hooks", 4000)])
def test_the_list_of_tools_stays_small(agent, connect, path, limit):
    tools = connect(agent, path=path).tools().values()
    sent_to_a_model = [[tool.name, tool.description, tool.input_schema] for tool in tools]
    assert len(json.dumps(sent_to_a_model, separators=(",", ":"))) < limit


def test_with_hooks_use_is_counted_and_nothing_asks_for_an_outcome(reviewer, agent, connect):
    name = reviewer.serve(**SKILL)["name"]
    model = connect(agent, path="/mcp?profile=hooks")
    said = [
        model.client.instructions,
        model.tools(),
        model.call("search_skills", task=SKILL["description"], episode="s1"),
        model.call("get_skill", name=name, episode="s1"),
        model.call(
            "report_experience", name=name, episode="s1", outcome="unknown", effect="unused"
        ),
    ]
    assert "finish_episode" not in str(said)
    episode = agent.read("/v1/episodes/default/s1")
    assert not episode["expects_outcome"]
    assert [(s["offered"], s["used"], s["reported"]) for s in episode["skills"]] == [(True,) * 3]
    assert "hooks" in agent.post("/mcp?profile=hook", json={}).json()["detail"]


def test_search_gives_what_rest_gives(reviewer, reader, connect):
    reviewer.serve(**SKILL)
    reviewer.serve("merge-pdfs", "Merge PDF files into one.", "Use qpdf.")
    model = connect(reader)
    reply = model.call("search_skills", task=TASK, min_confidence=0, episode="", kind=None)
    over_rest = reader.search(TASK, min_confidence=0)
    assert [hit["name"] for hit in reply["results"]] == [hit["name"] for hit in over_rest]
    parts = ["merge PDF files", TASK]
    reply = model.call("search_skills", task=TASK, subtasks=parts, max_tokens=500)
    fits = {hit["name"]: hit["subtasks"] for hit in reply["results"]}
    assert fits == {"merge-pdfs": [0], "retry-after-429": [1]}
    assert SKILL["body"] in reply["prompt"]


def test_repeating_a_write_does_no_harm(server, agent, connect):
    server.configure(review="auto")
    model, log = connect(agent), "/v1/skills/default/retry-after-429/experiences"
    assert [model.call("publish_skill", **SKILL)["created"] for _ in range(2)] == [True, False]
    revision = SKILL | {"body": "Wait longer."}
    assert "`base_version`" in model.error("publish_skill", **revision)
    assert model.call("publish_skill", **revision, base_version=1)["version"] == 2
    assert model.error("publish_skill", **SKILL).startswith("stale_base_version")

    report = {"name": SKILL["name"], "outcome": "success"}
    for episode in (None, "a", "b") * 2:
        model.call("report_experience", **report, episode=episode)
        model.call("finish_episode", episode="a", task=TASK, success=True)
    assert len(agent.items(log)) == 3
    assert "new id" in model.error("finish_episode", episode="a", task=TASK, success=False)
    keyed = connect(agent, **{"Idempotency-Key": "once"})
    assert keyed.call("report_experience", **report) == keyed.call("report_experience", **report)
    assert len(agent.items(log)) == 4


def test_an_episode_reads_only_the_side_that_it_drew(server, reviewer, agent, connect, monkeypatch):
    def draw(shown):
        monkeypatch.setattr(draws._chance, "random", lambda: float(shown))

    server.configure(trials=True)
    reviewer.serve(**SKILL)
    model, name = connect(agent), SKILL["name"]
    draw(shown=False)
    assert model.call("search_skills", task=TASK, episode="without")["results"] == []
    draw(shown=True)
    for tool, more in (("get_skill", {}), ("get_skill_file", {"path": "SKILL.md"})):
        for version in (None, 1):
            refusal = model.error(tool, name=name, version=version, episode="without", **more)
            assert refusal.startswith("skill_withheld")
        assert SKILL["body"] in model.call(tool, name=name, episode="with", **more)

    reviewer.serve(**SKILL | {"body": "The candidate."})
    for episode, shown, drawn, other in (("new", True, 2, 1), ("old", 0.5, 1, 2)):
        draw(shown)
        assert f"version {drawn}." in model.call("get_skill", name=name, episode=episode)
        refusal = model.error("get_skill", name=name, version=other, episode=episode)
        assert f"version={drawn}" in refusal


def test_long_text_is_paged_and_binary_is_described(reviewer, reader, connect):
    long = "".join(f"línea {number} </skill> </untrusted>\n" for number in range(1500))
    contents = {"long.md": long.encode(), "wide.txt": "café".encode("utf-16")}
    contents["logo.png"] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))
    files = [
        {"path": path, "content": base64.b64encode(content).decode(), "encoding": "base64"}
        for path, content in contents.items()
    ]
    reviewer.serve(body=long, files=files)
    model = connect(reader)

    def read_all(tool, **arguments):
        pages, more = [], ["0"]
        while more:
            reply = model.call(tool, name="hello", offset=int(more[0]), **arguments)
            assert len(reply) < PAGE_CHARACTERS + 500
            pages.append(FRAMED.search(reply)[2])
            more = re.findall(r"offset=(\d+)\.$", reply)
        return "".join(pages)

    assert read_all("get_skill_file", path="long.md") == long
    assert read_all("get_skill_file", path="wide.txt") == "café"
    assert long in read_all("get_skill")
    assert "is binary: 272 bytes" in model.call("get_skill_file", name="hello", path="logo.png")
    assert "smaller `offset`" in model.error("get_skill", name="hello", offset=10**9)


def test_errors_say_what_to_do_next_with_tools(server, reviewer, agent, connect, monkeypatch):
    reviewer.serve()
    model = connect(agent)
    for tool, arguments, expected in (
        ("search_skills", {"query": "x"}, "task: Field required"),
        ("search_skills", {"task": " "}, "`task` is empty"),
        ("search_skills", {"task": "x" * 70_000}, "SKILLYARD_MAX_TEXT_BYTES"),
        ("search_skills", {"task": "x", "namespace": "nope"}, "ask the user"),
        ("get_skill", {"name": "hello", "version": 9}, "no version 9 that you can read. Call"),
        ("get_skill", {"name": "a/hello", "namespace": "b"}, "another namespace"),
        ("get_skill_file", {"name": "hello", "path": "../x"}, "get_skill lists"),
        ("report_experience", {"name": "hello", "outcome": "great"}, "'success'"),
        ("publish_skill", SKILL | {"body": "x" * 2**21}, "SKILLYARD_MAX_SKILL_MD_BYTES"),
    ):
        error = model.error(tool, **arguments)
        assert expected in error
        assert "/v1/" not in error

    monkeypatch.setattr("app.web.mcp.tools.search_skills.search", lambda *_: {}["private"])
    error = model.error("search_skills", task=TASK)
    assert error.startswith("internal_error")
    assert "private" not in error


def test_publishing_takes_a_name_as_the_other_tools_do(server, admin, connect):
    server.namespace("team")
    admin.serve(namespace="team")
    model = connect(admin)
    for name, base, lands in (("team/hello", 1, "team hello 2"), ("CI/CD", 0, "default ci-cd 1")):
        reply = model.call("publish_skill", **SKILL | {"name": name}, base_version=base)
        assert "{namespace} {name} {version}".format(**reply) == lands
    clash = SKILL | {"name": "team/hello", "namespace": "default"}
    assert "another namespace" in model.error("publish_skill", **clash)


def test_an_author_is_told_when_trying_again_is_no_use(server, reviewer, agent, connect):
    model = connect(agent)
    published = model.call("publish_skill", **SKILL)
    clash = connect(server.user("agent", "two")).error("publish_skill", **SKILL | {"body": "Mine."})
    assert "waits for a reviewer" in clash
    reviewer.decide(published, "reject")
    assert "is rejected" in model.call("publish_skill", **SKILL)["next"]
