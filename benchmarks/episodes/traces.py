"""How fast traces go in, against the same episodes by PUT, and what that does to search.

The runs are made up. Their spans are shaped like Pydantic AI's: each call to the model repeats the
history and the tools' definitions. They are sent as protobuf, 512 spans at a time, as the stock
exporter does.
"""

import argparse
import http.client
import json
import random
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import numpy as np
import psutil
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans, ScopeSpans, Span

from app.settings import MIB
from benchmarks.support.harness import Server, print_table, registry_server

SKILLS = Path(__file__).parents[2] / "examples/skills"
BATCH = 512
CALLS = 8
WORDS = [word for path in sorted(SKILLS.glob("*/SKILL.md")) for word in path.read_text().split()]
TOOLS = json.dumps([{"name": f"tool_{n}", "description": " ".join(WORDS[:30])} for n in range(8)])

Json = dict[str, Any]
# A method, a path, a media type and a body.
Request = tuple[str, str, str, bytes]


class Round(NamedTuple):
    seconds: float
    processor_seconds: float
    mib_afterwards: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=85, help="In each round, for each way in.")
    parser.add_argument("--rounds", type=int, default=4)
    options = parser.parse_args()
    seeds = count()

    def fresh(encode: Callable[[Sequence[int]], list[Request]]) -> list[Request]:
        return encode(list(islice(seeds, options.runs)))

    with tempfile.TemporaryDirectory() as folder, registry_server(Path(folder)) as server:
        server.skillyard("import", str(SKILLS), "--approve")
        _check_same_steps(server, next(seeds))
        rounds = [
            (_timed(server, fresh(_puts)), _timed(server, fresh(_exports)))
            for _ in range(options.rounds)
        ]
        _print_rates(options.runs, *zip(*rounds, strict=True))
        loads = {"Nothing": [], "PUTs": fresh(_puts) + fresh(_puts)}
        loads["Traces"] = fresh(_exports) + fresh(_exports)
        _print_latencies({name: _search_ms(server, load) for name, load in loads.items()})


def _run(seed: int) -> list[Json]:
    """A run's messages, in the form of the GenAI conventions."""
    pick = random.Random(seed)

    def words(size: int) -> str:
        return " ".join(pick.choices(WORDS, k=size))

    def message(role: str, **part: object) -> Json:
        return {"role": role, "parts": [part]}

    messages = [message("user", type="text", content=words(15))]
    for n in range(CALLS):
        call = {"name": f"tool_{pick.randrange(8)}", "arguments": {"query": words(5), "limit": n}}
        messages.append(message("assistant", type="tool_call", id=f"c{n}", **call))
        messages.append(message("tool", type="tool_call_response", id=f"c{n}", response=words(80)))
    return [*messages, message("assistant", type="text", content=words(30))]


def _puts(seeds: Sequence[int]) -> list[Request]:
    facts = {"success": True, "model": "scripted", "agent": "shop", "tokens": 1000}
    bodies = ((seed, json.dumps(facts | {"messages": _run(seed)}).encode()) for seed in seeds)
    return [("PUT", f"/v1/episodes/default/{n}", "application/json", body) for n, body in bodies]


def _exports(seeds: Sequence[int]) -> list[Request]:
    spans = [span for seed in seeds for span in _spans(seed)]
    batches = (ScopeSpans(spans=spans[at : at + BATCH]) for at in range(0, len(spans), BATCH))
    requests = (
        ExportTraceServiceRequest(resource_spans=[ResourceSpans(scope_spans=[batch])])
        for batch in batches
    )
    return [
        ("POST", "/v1/traces", "application/x-protobuf", r.SerializeToString()) for r in requests
    ]


def _spans(seed: int) -> Iterator[Span]:
    messages, now = _run(seed), time.time_ns()

    def span(at: int, operation: str, given: dict[str, str]) -> Span:
        named = {f"gen_ai.{name}": value for name, value in given.items()}
        named |= {"gen_ai.operation.name": operation, "gen_ai.agent.name": "shop"}
        return Span(
            trace_id=_trace_id(seed),
            span_id=(at + 1).to_bytes(8),
            parent_span_id=(1).to_bytes(8) if at else b"",
            start_time_unix_nano=now + 10 * at,
            end_time_unix_nano=now + 10 * (at or len(messages)) + 5,
            attributes=[
                KeyValue(key=key, value=AnyValue(string_value=value))
                for key, value in (named if at else named | {"skillyard.success": "true"}).items()
            ],
        )

    for at, message in enumerate(messages[1:], 1):
        if message["role"] == "assistant":
            given = {"input.messages": json.dumps(messages[:at]), "tool.definitions": TOOLS}
            given |= {"output.messages": json.dumps([message]), "request.model": "scripted"}
            yield span(at, "chat", given | {"usage.input_tokens": "90", "usage.output_tokens": "9"})
        else:
            call, result = messages[at - 1]["parts"][0], message["parts"][0]["response"]
            given = {
                "tool.name": call["name"],
                "tool.call.arguments": json.dumps(call["arguments"]),
            }
            given |= {"tool.call.id": call["id"], "tool.call.result": result}
            yield span(at, "execute_tool", given)
    yield span(0, "invoke_agent", {})


def _trace_id(seed: int) -> bytes:
    return (seed + 1).to_bytes(16)


def _send(server: Server, requests: Sequence[Request]) -> None:
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=600)
    for method, path, media_type, body in requests:
        headers = {"Authorization": f"Bearer {server.admin_token}", "Content-Type": media_type}
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        reply = response.read()
        # An export that was taken whole has an empty reply.
        if response.status >= 400 or (method == "POST" and reply):
            raise SystemExit(f"{method} {path} answered {response.status}: {reply!r}")


def _check_same_steps(server: Server, seed: int) -> None:
    _send(server, _puts([seed]) + _exports([seed]))
    ids = seed, _trace_id(seed).hex()
    put, traced = (server.connect().get(f"/v1/episodes/default/{id}") for id in ids)
    if any(put[name] != traced[name] for name in ("task", "steps", "success")):
        raise SystemExit("The trace and the PUT gave different episodes.")


def _timed(server: Server, requests: Sequence[Request]) -> Round:
    process = psutil.Process(server.pid)
    started, used = time.perf_counter(), sum(process.cpu_times()[:2])
    _send(server, requests)
    seconds = time.perf_counter() - started
    return Round(seconds, sum(process.cpu_times()[:2]) - used, process.memory_info().rss / MIB)


def _search_ms(server: Server, load: Sequence[Request]) -> list[float]:
    """Searches for as long as the load goes in at full speed, or for three seconds without one."""
    sender = threading.Thread(
        target=partial(_send, server, load) if load else lambda: time.sleep(3)
    )
    connection, times = server.connect(), []
    pick = random.Random(len(load))
    sender.start()
    for size in cycle(range(4, 12)):
        if not sender.is_alive():
            break
        started = time.perf_counter()
        connection.post("/v1/search", {"q": " ".join(pick.choices(WORDS, k=size))})
        times.append(1000 * (time.perf_counter() - started))
        time.sleep(0.01)
    return times


def _print_rates(runs: int, *timings: Sequence[Round]) -> None:
    rates = [runs / median(each.seconds for each in rounds) for rounds in timings]
    used = [1000 * median(each.processor_seconds for each in rounds) / runs for rounds in timings]
    memory = [", ".join(f"{each.mib_afterwards:.0f}" for each in rounds) for rounds in timings]
    print_table(
        ["Way in", "Episodes a second", "Against PUT", "Processor ms each", "MiB after each round"],
        [
            (name, f"{rate:.0f}", f"{rate / rates[0]:.2f}", f"{cpu:.1f}", mib)
            for name, rate, cpu, mib in zip(("PUT", "Traces"), rates, used, memory, strict=True)
        ],
    )


def _print_latencies(times: dict[str, list[float]]) -> None:
    idle = np.percentile(times["Nothing"], [50, 95])
    rows = []
    for name, values in times.items():
        found = np.percentile(values, [50, 95])
        cells = (f"{ms:.1f} ms ({ms / base:.2f})" for ms, base in zip(found, idle, strict=True))
        rows.append((name, *cells))
    print_table(["Search beside", "Median (ratio)", "p95 (ratio)"], rows)


if __name__ == "__main__":
    main()
