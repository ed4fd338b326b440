"""Agents that publish, search and report, and write down all that they were told had happened."""

import base64
import random
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from benchmarks.system.fleet.clients import Attempt, Client, Refused
from benchmarks.system.fleet.endpoints import Endpoints
from benchmarks.system.fleet.processes import Fleet

CLIENTS = 64
SHARED_SKILLS = [f"shared-{number}" for number in range(8)]
SKILLS = "/v1/skills/default"

_VERBS = ["Migrate", "Debug", "Profile", "Deploy", "Archive", "Validate", "Convert", "Monitor"]
_THINGS = ["invoices", "sensor logs", "Postgres indexes", "Docker images", "CSV exports", "DNS"]
_PLACES = ["on Kubernetes", "in a monorepo", "behind a proxy", "for an audit", "without downtime"]


class Published(NamedTuple):
    name: str
    version: int
    digest: str


@dataclass
class Ledger:
    attempts: list[Attempt] = field(default_factory=list)
    published: list[Published] = field(default_factory=list)
    # When each version that waits for review was acknowledged.
    pending: dict[tuple[str, int], float] = field(default_factory=dict)
    # The skill's name and the entry's id.
    reported: list[tuple[str, int]] = field(default_factory=list)
    # How many steps each episode that was sent as a trace has, by its id.
    traced: dict[str, int] = field(default_factory=dict)
    # The skill that each coding session used.
    used: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    # New skills that the very next search missed.
    unfound: list[str] = field(default_factory=list)

    def between(self, start: float, end: float) -> list[Attempt]:
        return [attempt for attempt in self.attempts if start <= attempt.sent < end]


def some_task() -> str:
    return " ".join(map(random.choice, (_VERBS, _THINGS, _PLACES)))


@contextmanager
def under_load(fleet: Fleet, endpoints: Endpoints, think: float) -> Iterator[Ledger]:
    """Keeps the clients working during the block. Each finishes its last request afterwards."""
    admin, ledger, stop = fleet.admin(), Ledger(), threading.Event()
    admin.request("PATCH", "/v1/namespaces/default", {"review": "auto", "trials": True})
    admin.post("/v1/webhooks", {"url": f"{endpoints.url}/hook", "events": ["version.pending"]})
    agents = []
    for number in range(CLIENTS):
        # An agent's version of another's skill waits for review, and a reviewer's does not.
        request = {"name": f"client-{number}", "role": "agent" if number % 2 else "reviewer"}
        token = admin.post("/v1/tokens", request)["token"]
        agents.append(_Agent(Client([a.url for a in fleet.apis], token, ledger.attempts), ledger))
    for name in SHARED_SKILLS:
        agents[0].publish(name)
    threads = [threading.Thread(target=a.work, args=(stop, think), daemon=True) for a in agents]
    for thread in threads:
        thread.start()
    try:
        yield ledger
    finally:
        stop.set()
    for thread in threads:
        thread.join()


class _Agent:
    def __init__(self, client: Client, ledger: Ledger) -> None:
        self._call = client.call
        self._ledger = ledger

    def work(self, stop: threading.Event, think: float) -> None:
        acts: dict[Callable[[], object], int] = {
            self._search: 45,
            self._report: 18,
            self._run_episode: 6,
            self._run_session: 6,
            self._send_trace: 4,
            self._revise: 10,
            self._create: 5,
            self._mirror: 3,
            self._read_evidence: 3,
        }
        while not stop.wait(random.expovariate(1 / think)):
            try:
                random.choices(list(acts), list(acts.values()))[0]()
            except Refused as error:
                self._ledger.refusals.append(str(error))

    def publish(self, name: str) -> str:
        body = f"1. {some_task()}.\n2. {some_task()}.\n\nRevision {uuid.uuid4().int}."
        skill = {"name": name, "description": f"{some_task()}.", "body": body}
        return self._note(name, self._call("publish", "POST", "/v1/skills", skill))

    def _note(self, name: str, reply: dict[str, Any]) -> str:
        self._ledger.published.append(Published(name, reply["version"], reply["digest"]))
        if reply["status"] == "pending":
            self._ledger.pending[name, reply["version"]] = time.monotonic()
        return str(reply["status"])

    def _revise(self) -> None:
        self.publish(random.choice(SHARED_SKILLS))

    def _create(self) -> None:
        name = f"skill-{uuid.uuid4().hex[:10]}"
        if self.publish(name) == "approved" and name not in self._search(name):
            self._ledger.unfound.append(name)

    def _mirror(self) -> None:
        names = [f"mirrored-{uuid.uuid4().hex[:10]}" for _ in range(2)]
        reply = self._call("import", "POST", "/v1/imports", {"skills": list(map(_sent, names))})
        for name, result in zip(names, reply["results"], strict=True):
            if not result["published"]:
                raise Refused(f"The import of {name}: {result}")
            self._note(name, result["published"])

    def _search(self, task: str | None = None, **options: object) -> list[str]:
        request = {"q": task or some_task(), "min_confidence": 0, **options}
        reply = self._call("search", "POST", "/v1/search", request)
        return [result["name"] for result in reply["results"]]

    def _report(self, name: str | None = None, **fields: str) -> None:
        name = name or random.choice(SHARED_SKILLS)
        report = {"outcome": "success", "note": f"{some_task()} first.", **fields}
        reply = self._call("report", "POST", f"{SKILLS}/{name}/experiences", report)
        self._ledger.reported.append((name, reply["id"]))

    def _run_episode(self) -> None:
        episode, task = uuid.uuid4().hex, some_task()
        for name in self._search(task, episode=episode)[:1]:
            self._report(name, episode=episode, task=task)
        steps = [{"observation": task, "action": word} for word in task.split()]
        run = {"task": task, "success": True, "steps": steps}
        self._call("episode", "PUT", f"/v1/episodes/default/{episode}", run)

    def _run_session(self) -> None:
        """As a coding agent's hooks do: a search for the prompt, and then totals but no outcome."""
        episode, used = uuid.uuid4().hex, random.choice(SHARED_SKILLS)
        self._search(episode=episode, expects_outcome=False, installed=[used])
        tokens = {"input": random.randrange(1000, 9000), "output": 300}
        session = {"task": some_task(), "skills_used": [used], "tokens": tokens}
        self._call("episode", "PUT", f"/v1/episodes/default/{episode}", session)
        self._ledger.used.append(used)

    def _send_trace(self) -> None:
        """In two batches, so that they may reach different processes."""
        trace, tools = uuid.uuid4().hex, some_task().split()
        spans = [_span(trace, at, "execute_tool", tool) for at, tool in enumerate(tools, 2)]
        for batch in (spans[:2], [*spans[2:], _span(trace, 1, "invoke_agent")]):
            request = {"resourceSpans": [{"scopeSpans": [{"spans": batch}]}]}
            self._call("trace", "POST", "/v1/traces", request)
        self._ledger.traced[trace] = len(tools)

    def _read_evidence(self) -> None:
        self._call("evidence", "GET", random.choice(("/v1/usage", "/v1/impact?namespace=default")))


def _sent(name: str) -> dict[str, object]:
    text = f"---\nname: {name}\ndescription: {some_task()}.\n---\n{some_task()}.\n"
    source = {"repository": "example.test/skills", "path": name, "fingerprint": "0"}
    content = base64.b64encode(text.encode()).decode()
    return {"media_type": "text/markdown", "content": content, "source": source}


def _span(trace: str, number: int, operation: str, tool: str = "") -> dict[str, object]:
    """Span 1 is the run, and lasts beyond the others."""
    named = {"gen_ai.operation.name": operation, "gen_ai.tool.name": tool}
    return {
        "traceId": trace,
        "spanId": f"{number:016x}",
        "parentSpanId": f"{1:016x}" if number > 1 else "",
        "startTimeUnixNano": str(time.time_ns() - (100 - number) * 10**9),
        "endTimeUnixNano": str(time.time_ns()),
        "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in named.items() if v],
    }
