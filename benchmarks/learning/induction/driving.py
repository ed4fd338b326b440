"""Sending runs to a real server, inducing, and reading the library back."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from benchmarks.support.data import Row
from benchmarks.support.harness import Connection

_FIELDS = ("task", "success", "steps", "agent", "project")


@dataclass(frozen=True)
class Namespace:
    api: Connection
    name: str

    def create(self) -> None:
        self.api.post("/v1/namespaces", {"name": self.name, "review": "auto"})

    def send(self, runs: Iterable[Row]) -> None:
        for run in runs:
            fields = {field: run[field] for field in _FIELDS if field in run}
            self.api.request("PUT", f"/v1/episodes/{self.name}/{run['id']}", fields)

    def start_induction(self) -> str:
        return f"/v1/inductions/{self.api.post('/v1/inductions', {'namespace': self.name})['id']}"

    def result(self, url: str) -> Row | None:
        induction: Row = self.api.get(url)
        if induction["state"] == "failed":
            raise SystemExit(f"The induction failed: {induction['detail']}")
        return induction if induction["state"] == "done" else None

    def induce(self) -> Row:
        url = self.start_induction()
        while not (induction := self.result(url)):
            time.sleep(0.5)
        return induction

    def skills(self, kind: str | None = None) -> list[Row]:
        """The served skills, with their calls expanded."""
        listed = self.api.get(f"/v1/skills?namespace={self.name}&limit=1000")["items"]
        return [
            self.api.get(f"/v1/skills/{self.name}/{skill['name']}?expand=true")
            for skill in listed
            if kind in (None, skill["kind"])
        ]

    def sources(self, skill: Row) -> list[Row]:
        url = (
            f"/v1/skills/{self.name}/{skill['name']}/versions/{skill['version']}/sources?limit=1000"
        )
        return list(self.api.get(url)["items"])

    def search(self, task: str, **options: object) -> list[str]:
        found = self.api.post("/v1/search", {"q": task, "namespace": self.name, **options})
        return [result["name"] for result in found["results"]]
