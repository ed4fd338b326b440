import gzip
import json
import random

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from app.episodes.deletion import expire_episodes
from app.episodes.traces.receive import finish_quiet_traces
from app.episodes.traces.storage import forget_unused_traces
from tests.support.server import ok
from tests.support.spans import (
    CALLS,
    STEPS,
    TASK,
    TRACE,
    agent_span,
    as_json,
    as_protobuf,
    genai_run,
    langgraph_run,
    span,
    tool,
)

PROTOBUF = {"Content-Type": "application/x-protobuf"}
SECRET = "Xq7Zr2Lm9Xv4Tb8Nc1Kd"
OTHER = "ab" * 16


def export(user, spans, **headers):
    return ok(user.post("/v1/traces", json=as_json(spans), headers=headers))


def episode(user, id=TRACE, namespace="default"):
    found = user.read(f"/v1/episodes/{namespace}/{id}")
    steps = [{k: v for k, v in step.items() if v is not None} for step in found["steps"]]
    return found | {"steps": steps}


def ids(user):
    return sorted(each["id"] for each in user.items("/v1/episodes"))


def test_gzipped_protobuf_makes_an_episode(agent):
    body = gzip.compress(as_protobuf(genai_run(marks={"skillyard.success": True})))
    reply = agent.post("/v1/traces", content=body, headers=PROTOBUF | {"Content-Encoding": "gzip"})
    assert (reply.status_code, reply.headers["content-type"]) == (200, "application/x-protobuf")
    assert not ExportTraceServiceResponse.FromString(reply.content).HasField("partial_success")
    tokens = {"input": 400, "output": 48, "cache_read": 80, "cache_write": 0, "total": 528}
    expected = {"task": TASK, "steps": STEPS, "tokens": tokens, "success": True, "tool_calls": 3}
    expected |= {"model": "gpt-5", "agent": "support", "duration_seconds": 0.05}
    assert expected.items() <= episode(agent).items()


def test_pieces_in_any_order_and_again_give_the_same_episodes(agent):
    for seed in range(3):
        trace, name = f"{seed + 1:032x}", f"named-{seed}"
        marks = {"skillyard.episode": name, "skillyard.success": False}
        spans = [*langgraph_run(1, 90, trace=trace), span(90, None, 0, 60, marks, trace=trace)]
        spans += genai_run(30, None, 100, {"skillyard.success": True}, trace=trace)
        for each in random.Random(seed).sample(spans * 2, 2 * len(spans)):
            assert export(agent, [each]) == {}
        for id, success in ((name, False), (trace, True)):
            found = episode(agent, id)
            assert (found["task"], found["steps"], found["success"]) == (TASK, STEPS, success)
            assert found["tokens"]["total"] == 528
    assert len(ids(agent)) == 6


def test_traces_join_the_episode_that_they_name(server, agent):
    server.admin.serve("refunds", "Refund the last order of a customer.")
    assert agent.search(TASK, episode="run-1")
    named = {"skillyard.episode": "run-1"}
    export(agent, genai_run(at=100, marks=named, task="And the one before", trace=OTHER))
    export(agent, genai_run(marks=named))
    twin = {"trace": "ef" * 16, "scope": "another instrumentation"}
    export(agent, [*langgraph_run(100, 99, **twin), span(99, None, 0, 50, named, **twin)])
    export(agent, [span(1, None, 200, 201, named | {"skillyard.score": 0.5}, trace="cd" * 16)])
    found = episode(agent, "run-1")
    assert (found["task"], found["step_count"], found["score"]) == (TASK, 8, 0.5)
    assert (found["tokens"]["total"], found["skills"][0]["name"]) == (1056, "refunds")
    assert ids(agent) == ["run-1"]


def test_what_the_agent_sent_itself_stays(agent):
    own = {"task": "Mine", "model": "mine", "steps": [{"action": "look"}], "success": False}
    ok(agent.put("/v1/episodes/default/run-1", json=own))
    reply = export(
        agent, genai_run(marks={"skillyard.episode": "run-1", "skillyard.success": True})
    )
    assert "another success" in reply["partialSuccess"]["errorMessage"]
    assert own.items() <= episode(agent, "run-1").items()
    assert episode(agent, "run-1")["tokens"]["total"] == 528


def test_a_run_that_never_ends_is_made_once_it_is_quiet(server, agent):
    export(agent, genai_run()[:-1])
    export(agent, [span(1, 2, 0, 1, {"openinference.span.kind": "CHAIN"}, trace=OTHER)])
    finish_quiet_traces(server.registry)
    assert ids(agent) == []
    for chore in (finish_quiet_traces, forget_unused_traces):
        server.sql("UPDATE traces SET unused_since = unused_since - interval '2 days'")
        chore(server.registry)
    assert episode(agent)["steps"] == STEPS
    assert server.sql("SELECT name FROM traces") == [(TRACE,)]


def test_other_spans_are_dropped(server, agent):
    query = {"db.query.text": "SELECT xprivate"}
    assert export(agent, [span(1, None, 0, 1, query, trace=OTHER)]) == {}
    export(agent, [*genai_run(), span(50, 3, 16, 17, query)])
    assert server.sql("SELECT name FROM traces") == [(TRACE,)]
    assert server.tables_holding("xprivate") == []


def test_secrets_are_never_stored_and_leave_what_came_before_or_comes_after(server, agent):
    export(agent, [tool(2, 1, 1, "note", {"text": f"use {SECRET}"}, "ok")])
    page = "[7] textbox 'Password'"
    typed = tool(5, 1, 30, "fill", {"bid": "7", "value": "hunter2"}, "ok")
    export(
        agent, [tool(3, 1, 10, "login", {"api_key": SECRET}, "ok"), tool(4, 1, 20, "see", {}, page)]
    )
    export(agent, [typed])
    assert server.tables_holding(SECRET) == server.tables_holding("hunter2") == []
    export(agent, [agent_span(1, None, 0, 50, {"skillyard.episode": "run-1"})])
    ok(agent.put("/v1/episodes/default/run-1", json={"task": "Log in"}))
    ok(agent.put("/v1/episodes/default/run-1/scratchpad", json={"text": f"It was {SECRET}"}))
    later = tool(1, None, 60, "note", {}, f"{SECRET} {SECRET[::-1]}", trace=OTHER)
    export(agent, [later, span(2, None, 0, 99, {"skillyard.episode": "run-1"}, trace=OTHER)])
    assert server.tables_holding(SECRET[::-1])
    ok(agent.put("/v1/episodes/default/run-1", json={"task": f"api_key={SECRET[::-1]}"}))
    assert server.tables_holding(SECRET) == server.tables_holding(SECRET[::-1]) == []
    assert episode(agent, "run-1")["step_count"] == 5


def test_a_deleted_or_expired_episode_takes_its_spans_and_does_not_come_back(server, agent):
    first, second = genai_run(1, 99, task="xfirst"), genai_run(16, 99, 100, task="xsecond")
    export(agent, first[1:] + second)
    ok(agent.delete(f"/v1/episodes/default/{TRACE}"))
    assert export(agent, first + second)["partialSuccess"]["rejectedSpans"] == "1"
    assert (server.tables_holding("xfirst"), ids(agent)) == ([], [f"{TRACE}-{16:016x}"])

    server.configure(episode_retention_days=1)
    server.sql("UPDATE episodes SET created_at = now() - interval '2 days'")
    expire_episodes(server.registry)
    forget_unused_traces(server.registry)
    assert export(agent, first + second)["partialSuccess"]["rejectedSpans"] == "16"
    assert (server.tables_holding("xsecond"), ids(agent)) == ([], [])


def test_namespaces_and_owners(server):
    server.namespace("team")
    agent = server.user("agent", "agent", ["default", "team"])
    member = server.user("agent", "member", ["team"])
    export(member, genai_run())
    export(agent, genai_run(), **{"Skillyard-Namespace": "team"})
    assert episode(member, namespace="team")["owner"] == "member"
    assert [each["namespace"] for each in agent.items("/v1/episodes")] == ["team"]
    taken = genai_run(marks={"skillyard.episode": TRACE}, task="xtaken", trace=OTHER)
    reply = export(agent, taken, **{"Skillyard-Namespace": "team"})["partialSuccess"]
    assert (reply["rejectedSpans"], server.tables_holding("xtaken")) == ("8", [])
    ok(member.post(f"/v1/episodes/team/{TRACE}/handover", json={"to": "agent"}))
    assert export(member, [tool(50, 1, 45, *CALLS[0])])["partialSuccess"]["rejectedSpans"] == "1"
    refused = member.post("/v1/traces", json={}, headers={"Skillyard-Namespace": "default"})
    assert refused.status_code == 404


def test_refusals_and_limits_follow_otlp(start_server):
    agent = start_server(max_trace_bytes=20_000).user("agent")
    zipped = {"Content-Encoding": "gzip"}
    for body, headers, status, cause in [
        (b"\xff\xff", PROTOBUF, 400, b"invalid_otlp"),
        (gzip.compress(b"")[:-3], PROTOBUF | zipped, 400, b"invalid_otlp"),
        (gzip.compress(bytes(10**6)), PROTOBUF | zipped, 413, b"SKILLYARD_MAX_TRACE_BYTES"),
        (b"{", {"Content-Type": "application/json"}, 400, b'{"code":3,"message":"invalid_json'),
        (b"", PROTOBUF | {"Content-Encoding": "br"}, 415, b"gzipped"),
        (b"", PROTOBUF, 200, b""),
    ]:
        reply = agent.post("/v1/traces", content=body, headers=headers)
        assert (reply.status_code, reply.headers["content-type"]) == (
            status,
            headers["Content-Type"],
        )
        assert cause in reply.content

    no_id = agent_span(1, None, 0, 1, trace="0" * 32)
    replies = [export(agent, [tool(n, 1, n, "read", {}, "a " * 6000), no_id]) for n in (2, 3)]
    assert [reply["partialSuccess"]["rejectedSpans"] for reply in replies] == ["1", "2"]
    export(agent, [agent_span(1, None, 0, 50, {"skillyard.success": "true"})])
    assert (episode(agent)["step_count"], episode(agent)["success"]) == (1, True)
    assert "a a" in json.dumps(episode(agent)["steps"])
