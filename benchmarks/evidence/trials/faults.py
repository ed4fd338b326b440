"""What only a real server shows: candidates, alerts, restarts, pauses, budgets and the hold-out."""

import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import psycopg

from benchmarks.support.harness import Connection, Server, print_table, registry_server

TASK = "Deploy the web service to production"
# Takes the version that an episode got, or None, and gives what the episode reports.
Behaviour = Callable[[int | None], dict[str, Any]]


def _fails_with_it(version: int | None) -> dict[str, Any]:
    return {"success": version is None}


def _needs_it(version: int | None) -> dict[str, Any]:
    return {"success": version is not None}


class Stage:
    """A namespace of its own, with one skill and some agents."""

    def __init__(self, server: Server, name: str, agents: int = 3, **settings: object) -> None:
        self.server, self.name, self.admin = server, name, server.connect()
        defaults = {"name": name, "review": "auto", "trials": True}
        self.admin.post("/v1/namespaces", defaults | settings)
        tokens = [server.token("agent", name, name=f"{name}-{n}") for n in range(agents)]
        self.agents, self._ids = list(map(server.connect, tokens)), count()
        self.skill = f"/v1/skills/{name}/deploy"
        self.publish("Run make ship.")

    def publish(self, body: str) -> Any:
        skill = {"namespace": self.name, "name": "deploy", "description": TASK, "body": body}
        return self.admin.post("/v1/skills", skill)

    def configure(self, **settings: object) -> None:
        self.admin.request("PATCH", f"/v1/namespaces/{self.name}", settings)

    def run(self, episodes: int, behaviour: Behaviour, agents: int = 0, **search: object) -> int:
        """Gives how many of the episodes got the skill, once the jobs are done."""
        shown = 0
        for _ in range(episodes):
            number = next(self._ids)
            agent = self.agents[number % (agents or len(self.agents))]
            results = self.search(agent, episode=f"run-{number}", **search)
            report = behaviour(results[0]["version"] if results else None)
            agent.request(
                "PUT", f"/v1/episodes/{self.name}/run-{number}", {"agent": "bot"} | report
            )
            shown += bool(results)
        self.settle()
        return shown

    def search(self, agent: Connection, **fields: object) -> Any:
        return agent.post("/v1/search", {"q": TASK, "limit": 1, **fields})["results"]

    def settle(self) -> None:
        busy = "SELECT FROM procrastinate_jobs WHERE status IN ('todo', 'doing')"
        while self.sql(busy):
            time.sleep(0.2)

    def sql(self, statement: str) -> int:
        with psycopg.connect(self.server.database_url, autocommit=True) as connection:
            return connection.execute(statement.encode()).rowcount

    def evidence(self, number: int = 1) -> Any:
        return self.admin.get(f"{self.skill}/versions/{number}/evidence")

    def status(self, number: int) -> str:
        return str(self.admin.get(f"{self.skill}/versions/{number}")["status"])


def typo_fix(server: Server) -> str:
    stage = Stage(server, "typo")
    stage.run(3, _fails_with_it)
    stage.publish("Run make ship!")
    shown = [stage.run(30, _fails_with_it) for _ in range(5)]
    return f"Shown in {shown} of each 30 episodes; v1 is {stage.status(1)}, v2 {stage.status(2)}"


def one_token(server: Server) -> str:
    stage = Stage(server, "lone", agents=2)
    stage.run(40, _fails_with_it, agents=1)
    shown, (other,) = stage.run(20, _fails_with_it, agents=1), stage.search(stage.agents[1])
    stage.admin.post(f"{stage.skill}/versions/1/dismiss-alert", {})
    alerts = stage.admin.get("/v1/alerts?namespace=lone")["items"]
    return (
        f"Then shown in {shown} of 20, still {stage.status(1)}. Others see `{other['evidence']}` "
        f"and {len(other['warnings'])} warning. {len(alerts)} alerts once dismissed"
    )


def approved_fix(server: Server) -> str:
    stage = Stage(server, "fix")
    stage.publish("Fixed.")
    served = stage.admin.get(stage.skill)["version"]
    stage.run(1, _needs_it)
    notice = stage.publish("Fixed again.")["rollout_notice"]
    return f"With no traffic v{served} is served. With some: {notice}"


def one_spender(server: Server) -> str:
    stage = Stage(server, "spender", trial_max_episodes=20)
    stage.run(40, lambda _: {"success": True}, agents=1)
    alone = stage.evidence()["state"]
    stage.run(18, lambda _: {"success": True})
    together = stage.evidence()["state"]
    stage.admin.post(f"{stage.skill}/versions/1/restart-trial", {})
    again = stage.evidence()
    return f"{alone} after twice its budget, {together} after others; restarted: {again['state']}"


def long_pause(server: Server) -> str:
    stage = Stage(server, "pause")
    stage.run(3, _needs_it)
    stage.configure(trials=False)
    stage.settle()
    earlier = "started_at - interval '60 days'"
    stage.sql(f"UPDATE trials SET started_at = {earlier} WHERE paused_after IS NOT NULL")
    stage.configure(trials=True)
    stage.run(3, _needs_it)
    return str(stage.evidence()["state"])


def later_harm(server: Server) -> str:
    stage = Stage(server, "later", trial_max_episodes=60)
    stage.run(60, _needs_it)
    before, episodes = stage.evidence(), 0
    while stage.status(1) == "approved" and episodes < 600:
        stage.run(30, _fails_with_it)
        episodes += 30
    start = f"`{before['verdict']}` and {before['state']}"
    return f"{start}, then {stage.status(1)} within {episodes} episodes"


def coding_sessions(server: Server) -> str:
    stage, random = Stage(server, "coding", trials=False, holdout=0.3), np.random.default_rng(0)

    def doubles_tokens(version: int | None) -> dict[str, Any]:
        return {"tokens": int(random.lognormal(14, 1) * (2 if version else 1))}

    stage.run(300, doubles_tokens, expects_outcome=False)
    return str(stage.admin.get("/v1/impact?namespace=coding")["summary"])


CASES = {
    "A typo fix to a skill that always fails": typo_fix,
    "One token, and a skill that always fails": one_token,
    "An approved fix": approved_fix,
    "One principal sends all episodes": one_spender,
    "A 30-day trial, paused for 60 days": long_pause,
    "A skill helps, then always fails": later_harm,
    "A hold-out of coding sessions; skills double tokens": coding_sessions,
}


def report() -> None:
    with tempfile.TemporaryDirectory() as folder, registry_server(Path(folder)) as server:
        rows = [[name, case(server)] for name, case in CASES.items()]
    print_table(["Through HTTP", "What happened"], rows)
