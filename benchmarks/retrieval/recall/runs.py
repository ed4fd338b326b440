"""The public runs, as memories and as questions."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.support import data
from benchmarks.support.data import Row
from benchmarks.support.harness import Server

# Maps an action to a key that is equal for the same action, or to None if the step is not scored.
ActionKey = Callable[[Any], Hashable | None]


@dataclass(frozen=True)
class Question:
    run: Row
    observation: str
    previous_action: Any
    answer: Hashable

    def request(self, namespace: str | None, *, with_previous: bool = True) -> Row:
        return {
            "namespace": namespace,
            "observation": self.observation,
            "goal": self.run["task"],
            "previous_action": self.previous_action if with_previous else None,
        }


def web_key(action: Any) -> Hashable | None:
    if isinstance(action, dict) and action["arguments"].get("label"):
        return action["name"], action["arguments"].get("role"), action["arguments"]["label"]
    return None


def tool_key(action: Any) -> Hashable | None:
    return action["name"] if isinstance(action, dict) else None


def read_runs(folder: Path, name: str, split: str | None = None) -> list[Row]:
    """Where the data has a step's whole state, that is used as its observation."""
    runs = [
        run
        for run in data.read(folder, f"episodes/{name}")
        if split in (None, run["meta"].get("split"))
    ]
    for run in runs:
        run["steps"] = [
            {
                "observation": step.get("state") or step.get("observation"),
                "action": step["action"],
                "result": step.get("result"),
            }
            for step in run["steps"]
        ]
    return runs


def successful(runs: Iterable[Row]) -> list[Row]:
    return [run for run in runs if run["success"]]


def questions(runs: Iterable[Row], key: ActionKey) -> list[Question]:
    asked = []
    for run in runs:
        previous = None
        for step in run["steps"]:
            if step["observation"] and (answer := key(step["action"])) is not None:
                asked.append(Question(run, step["observation"], previous, answer))
            previous = step["action"]
    return asked


def upload(server: Server, namespace: str, runs: Iterable[Row]) -> None:
    """Runs that are there already are skipped, so an interrupted benchmark goes on."""
    admin = server.connect()
    if namespace not in [item["name"] for item in admin.get("/v1/namespaces?limit=100")["items"]]:
        admin.post("/v1/namespaces", {"name": namespace})
    stored: set[str] = set()
    page = {"next_cursor": ""}
    while page["next_cursor"] is not None:
        cursor = page["next_cursor"] and f"&cursor={page['next_cursor']}"
        page = reply = admin.get(f"/v1/episodes?namespace={namespace}&limit=100{cursor}")
        stored.update(item["id"] for item in reply["items"])
    for run in runs:
        if run["id"] not in stored:
            episode = {field: run[field] for field in ("task", "success", "steps")}
            admin.request("PUT", f"/v1/episodes/{namespace}/{run['id']}", episode)
