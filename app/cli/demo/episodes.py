"""Made-up episodes in each form that agents send: steps, coding sessions and a trace."""

import json
import time
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

from app.access import Caller
from app.cli.demo.simulation import model_of
from app.cli.demo.story import EpisodeTemplate
from app.episodes.record import EpisodeReport, record_episode
from app.episodes.traces.conventions import EPISODE
from app.episodes.traces.otlp import spans_in_json
from app.episodes.traces.receive import receive_spans
from app.episodes.views import EpisodePath
from app.infra.registry import Registry
from app.web.console.templating import EXAMPLE_NAMESPACE

TRACE_ID = "5c0e7a91d24b4f3688a1c7e05b9d2f64"
_SECOND = 10**9


def record_runs(
    registry: Registry, agents: Mapping[int, Caller], kinds: Sequence[EpisodeTemplate]
) -> None:
    numbers = count(1)
    for kind in kinds:
        for item, number in zip(kind.items, numbers, strict=False):
            agent = number % len(agents) + 1
            values = {"item": item, "order": f"W{4100 + 37 * number}"}
            values["email"] = f"customer{number}@example.com"
            gives_up = item == kind.items[-1]
            episode = {"task": kind.task, "steps": kind.steps[:1] if gives_up else kind.steps}
            report = EpisodeReport(
                **_fill(episode, values), success=not gives_up, model=model_of(agent)
            )
            path = EpisodePath(EXAMPLE_NAMESPACE, f"example-run-{number}")
            record_episode(registry, agents[agent], path, report)


def record_coding_sessions(
    registry: Registry, agents: Mapping[int, Caller], kind: EpisodeTemplate
) -> None:
    for agent, item in zip(agents, kind.items, strict=True):
        session = _fill({"task": kind.task, "steps": kind.steps}, {"item": item}) | {
            "agent": "example-coder",
            "model": model_of(agent),
            "project": "example.com/shop/storefront",
            "expects_outcome": False,
            "tokens": {"input": 2900, "output": 1400 + 90 * agent, "cache_read": 81_000},
            "duration_seconds": 140 + 15 * agent,
            "tool_calls": len(kind.steps),
            "signs": {"tests": "passed", "lint": "passed"},
        }
        path = EpisodePath(EXAMPLE_NAMESPACE, f"example-coding-{item}")
        record_episode(registry, agents[agent], path, EpisodeReport(**session))


def record_trace(registry: Registry, caller: Caller) -> None:
    """One run as an OpenTelemetry exporter sends it."""
    question = {"type": "text", "content": "Has order W5120 been sent yet?"}
    run = {
        "operation.name": "invoke_agent",
        "agent.name": "example-traced-agent",
        "input.messages": json.dumps([{"role": "user", "parts": [question]}]),
    }
    call = {
        "operation.name": "execute_tool",
        "tool.name": "track_parcel",
        "tool.call.arguments": '{"order": "W5120"}',
        "tool.call.result": '{"last_scan": "regional depot", "days_ago": 1}',
    }
    spans = [_span(1, run, seconds=6), _span(2, call, seconds=4) | {"parentSpanId": f"{1:016x}"}]
    spans[0]["attributes"].append({"key": EPISODE, "value": {"stringValue": "example-trace"}})
    sent = spans_in_json({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})
    receive_spans(registry, caller, EXAMPLE_NAMESPACE, sent)


def _span(id: int, attributes: dict[str, str], seconds: int) -> dict[str, Any]:
    now = time.time_ns()
    return {
        "traceId": TRACE_ID,
        "spanId": f"{id:016x}",
        "name": attributes["operation.name"],
        "startTimeUnixNano": now - seconds * _SECOND,
        "endTimeUnixNano": now - id * _SECOND,
        "attributes": [
            {"key": f"gen_ai.{key}", "value": {"stringValue": value}}
            for key, value in attributes.items()
        ],
    }


def _fill(template: Any, values: dict[str, str]) -> Any:
    if isinstance(template, dict):
        return {key: _fill(value, values) for key, value in template.items()}
    if isinstance(template, list):
        return [_fill(value, values) for value in template]
    return template.format_map(values)
