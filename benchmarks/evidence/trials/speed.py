"""How long a search with an episode takes with trials on, against another checkout's server."""

import os
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from unittest.mock import patch

from benchmarks.support.harness import Server, latencies_ms, print_table, registry_server

SEARCHES = 100
_ACTIONS = ("Deploy", "Back up", "Profile", "Upgrade", "Monitor")
_SUBJECTS = ("web service", "Postgres database", "message queue", "mobile app", "search cluster")
TASKS = [f"{action} the {subject}" for action in _ACTIONS for subject in _SUBJECTS]


def report(against: Path | None) -> None:
    checkouts = {"this": Path(__file__).parents[3]} | ({"other": against} if against else {})
    with ExitStack() as stack:
        servers = {side: _start(stack, checkout) for side, checkout in checkouts.items()}
        calls = {
            f"{side} {kind}": call
            for side, server in servers.items()
            for kind, call in _searches(server).items()
        }
        times = latencies_ms(calls, [TASKS[n % len(TASKS)] for n in range(SEARCHES)])
    medians, table = {name: each["median"] for name, each in times.items()}, []
    for kind in ("No episode", "A new episode", "The same episode again"):
        ours, plain = medians[f"this {kind}"], medians["this No episode"]
        other = medians.get(f"other {kind}")
        compared = [f"{other:.1f}", f"{ours / other:.2f}"] if other else ["", ""]
        table.append([kind, f"{ours:.1f}", f"{ours / plain:.2f}", *compared])
    header = [
        "Search with trials on",
        "Median (ms)",
        "To no episode",
        "`--against` (ms)",
        "To that",
    ]
    print_table(header, table)


def _start(stack: ExitStack, checkout: Path) -> Server:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    # Without PYTHONSAFEPATH, the current folder's `app` would come before the checkout's.
    with patch.dict(os.environ, PYTHONPATH=str(checkout.resolve()), PYTHONSAFEPATH="1"):
        server = stack.enter_context(registry_server(folder))
    admin = server.connect()
    admin.request("PATCH", "/v1/namespaces/default", {"review": "auto", "trials": True})
    for number, task in enumerate(TASKS):
        admin.post("/v1/skills", {"name": f"skill-{number}", "description": task, "body": task})
    return server


def _searches(server: Server) -> dict[str, Callable[[str], object]]:
    agent, ids, episode = server.connect(server.token("agent")), count(), ""

    def search(task: str, **fields: object) -> object:
        # With no cut-off, each server finds and draws as many skills, whatever its ranking.
        return agent.post("/v1/search", {"q": task, "limit": 3, "min_confidence": 0, **fields})

    def in_a_new_episode(task: str) -> object:
        nonlocal episode
        episode = f"run-{next(ids)}"
        return search(task, episode=episode)

    return {
        "No episode": search,
        "A new episode": in_a_new_episode,
        "The same episode again": lambda task: search(task, episode=episode),
    }
