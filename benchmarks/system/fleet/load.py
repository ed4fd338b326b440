"""Agents that publish, search and report, and write down all that they were told had happened."""

import random
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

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
        acts = (self._search, self._report, self._run_episode, self._revise, self._create)
        while not stop.wait(random.expovariate(1 / think)):
            try:
                random.choices(acts, (55, 20, 8, 11, 6))[0]()
            except Refused as error:
                self._ledger.refusals.append(str(error))

    def publish(self, name: str) -> str:
        body = f"1. {some_task()}.\n2. {some_task()}.\n\nRevision {uuid.uuid4().int}."
        skill = {"name": name, "description": f"{some_task()}.", "body": body}
        reply = self._call("publish", "POST", "/v1/skills", skill)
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

    def _search(self, task: str | None = None, **options: str) -> list[str]:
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
