"""One full run through HTTP: simulated agents against a real server, its jobs and its clock."""

import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.evidence.trials.model import Scenario
from benchmarks.support.harness import Connection, print_table, registry_server

BUDGET = 1000
DEADLINE_SECONDS = 5
# Name, then the task that it is for and what it does to an agent.
SKILLS = {
    "crashes-half": ("Resize a batch of photographs", Scenario(crashes=0.5)),
    "costs-20-points": ("Deploy the web service to production", Scenario(lift=-0.2)),
    "neutral": ("Reconcile the monthly bank statement", Scenario()),
    "helps-on-hard-tasks": ("Prove a theorem by induction", Scenario(base=0.2, lift=0.15)),
}


def report() -> None:
    with tempfile.TemporaryDirectory() as folder, registry_server(Path(folder)) as server:
        admin = server.connect()
        settings = {"trial_max_episodes": BUDGET, "episode_deadline_seconds": DEADLINE_SECONDS}
        admin.request(
            "PATCH", "/v1/namespaces/default", {"review": "auto", "trials": True} | settings
        )
        for name, (task, _) in SKILLS.items():
            admin.post("/v1/skills", {"name": name, "description": task, "body": "An example."})
        agents = [server.connect(server.token("agent", name=f"agent-{n}")) for n in range(5)]

        random, running, episodes = np.random.default_rng(0), set(SKILLS), 0
        while running and episodes < 2 * BUDGET:
            for _ in range(10):
                episodes += 1
                for name in sorted(running):
                    _run_episode(agents[episodes % len(agents)], name, episodes, random)
            # The pause makes jobs and deadlines span about as many episodes as they would in real
            # use.
            time.sleep(0.4)
            running = {name for name in running if not _evidence(admin, name)["ended_at"]}
        print_table(
            ["Through HTTP", "Status", "Verdict", "Lift", "Interval", "Draws", "Shown, unreported"],
            [_row(admin, name) for name in SKILLS],
        )


def _run_episode(agent: Connection, name: str, number: int, random: np.random.Generator) -> None:
    task, scenario = SKILLS[name]
    episode = f"{name}-{number}"
    results = agent.post("/v1/search", {"q": task, "episode": episode, "limit": 1})["results"]
    success = scenario.outcome(random, name in [result["name"] for result in results])
    if success is not None:
        agent.request("PUT", f"/v1/episodes/default/{episode}", {"task": task, "success": success})


def _evidence(admin: Connection, name: str) -> dict[str, object]:
    return dict(admin.get(f"/v1/skills/default/{name}/evidence"))


def _row(admin: Connection, name: str) -> list[object]:
    evidence = admin.get(f"/v1/skills/default/{name}/evidence")
    low, high = evidence["interval"]
    return [
        name,
        admin.get(f"/v1/skills/default/{name}/versions/1")["status"],
        evidence["verdict"],
        f"{evidence['lift']:+.2f}",
        f"{low:+.2f} to {high:+.2f}",
        evidence["shown"] + evidence["withheld"],
        f"{evidence['arms']['shown']['unreported']:.0%}",
    ]
