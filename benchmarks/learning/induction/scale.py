"""What ten times the episodes cost, and what a search feels of it meanwhile."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil
import psycopg

from app.settings import MIB
from benchmarks.learning.induction import datasets
from benchmarks.learning.induction.driving import Namespace
from benchmarks.support.data import Row
from benchmarks.support.harness import Server, print_table

COPIES = {"once": 1, "tenfold": 10}
_PAUSE_SECONDS = 0.05
_INSERT = """
    INSERT INTO episodes (namespace_id, owner_id, key, task, success, step_count)
    SELECT id, (SELECT min(id) FROM principals), %s, %s, %s, %s FROM namespaces WHERE name = %s
    RETURNING namespace_id, id
"""
_COPY = """
    COPY episode_steps (namespace_id, episode_id, position, action, observation, thought, result)
    FROM STDIN
"""


def _prepare(server: Server, data: Path) -> None:
    runs = datasets.load(data, "webarena").train
    for name, copies in COPIES.items():
        Namespace(server.connect(), name).create()
        _store(server, name, [_copy(run, number) for number in range(copies) for run in runs])


def _store(server: Server, namespace: str, runs: list[Row]) -> None:
    """Writes to the tables, since uploading would take far longer than what is measured."""
    with psycopg.connect(server.database_url) as db:
        ids = [
            db.execute(
                _INSERT, [run["id"], run["task"], run["success"], len(run["steps"]), namespace]
            ).fetchall()[0]
            for run in runs
        ]
        with db.cursor().copy(_COPY) as copy:
            for key, run in zip(ids, runs, strict=True):
                for position, step in enumerate(run["steps"]):
                    texts = [step.get(field) for field in ("observation", "thought", "result")]
                    copy.write_row([*key, position, json.dumps(step["action"]), *texts])
        db.execute("ANALYZE episodes, episode_steps")


def report(server: Server, data: Path) -> None:
    _prepare(server, data)
    once, tenfold = (Namespace(server.connect(), name) for name in COPIES)
    tasks = cycle(run["task"] for run in datasets.load(data, "webarena").test)

    def induce(label: str, namespace: Namespace) -> list[object]:
        """Runs an induction, and times searches of the smaller library meanwhile."""
        url, latencies, memory = namespace.start_induction(), [], 0.0
        while not (done := namespace.result(url)):
            latencies.append(_search_ms(once, tasks))
            memory = max(memory, _memory_mb(server))
        start, end = (datetime.fromisoformat(done[key]) for key in ("created_at", "finished_at"))
        costs = [f"{(end - start).total_seconds():.1f}", f"{memory:.0f}", *_spread(latencies)]
        return [label, done["episodes"], len(done["versions"]), *costs]

    # A second pass publishes nothing, so its time is mostly that of reading and mining.
    rows = [induce(label, space) for space in (once, tenfold) for label in ("First", "Again")]
    idle = [_search_ms(once, tasks) for _ in range(50)]
    rows.append(["None", "", "", "", f"{_memory_mb(server):.0f}", *_spread(idle)])
    header = ["Induction", "Episodes", "Versions", "Seconds", "Peak MB", "Search ms", "p95"]
    print_table(header, rows)


def _copy(run: Row, number: int) -> Row:
    """A copy that looks like a new task: its wording, typed values and every third link differ."""
    if number == 0:
        return run
    mark = f"x{number}{run['id'].rpartition('-')[2]}"
    steps = []
    for position, step in enumerate(run["steps"]):
        if isinstance(action := step["action"], dict):
            arguments = dict(action["arguments"])
            if "value" in arguments:
                arguments["value"] = f"{arguments['value']} {mark}"
            elif arguments.get("role") == "link" and (position + number) % 3 == 0:
                arguments["label"] = f"{arguments['label']} {mark}"
            step = step | {"action": action | {"arguments": arguments}}
        steps.append(step)
    task = re.sub(r"\W*$", f" {mark}", run["task"], count=1)
    return run | {"id": f"{run['id']}-{number}", "task": task, "steps": steps}


def _search_ms(namespace: Namespace, tasks: Iterator[str]) -> float:
    time.sleep(_PAUSE_SECONDS)
    started = time.perf_counter()
    namespace.search(next(tasks))
    return (time.perf_counter() - started) * 1000


def _spread(latencies: list[float]) -> list[str]:
    return [f"{value:.0f}" for value in np.percentile(latencies, [50, 95])]


def _memory_mb(server: Server) -> float:
    """The server and its mining process together, without Postgres."""
    process, total = psutil.Process(server.pid), 0
    for member in (process, *process.children()):
        with suppress(psutil.NoSuchProcess):
            total += member.memory_info().rss
    return total / MIB
