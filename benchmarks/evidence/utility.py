"""Utility: its verdicts on public data, and its cost on a large library.

python -m benchmarks.evidence.utility --data DIR [--only PART]
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import psutil
import psycopg

from app.evidence.utility.formula import Cosines, Scorer
from app.evidence.utility.jobs import refresh_utility
from app.evidence.utility.vectors import pack
from app.infra.db.database import Database
from app.infra.providers.embedders import Embedders, Vectors
from app.infra.providers.embedders.base import normalise
from app.infra.registry import Registry
from app.settings import Settings
from app.skill_format import Limits, from_markdown
from benchmarks.support import data
from benchmarks.support.data import Row
from benchmarks.support.harness import (
    Connection,
    Server,
    latencies_ms,
    print_table,
    registry_server,
)

SKILLS, TASKS, DIMENSIONS = 22_000, 10_000, 384
REPEATS = 3
STREAM_SECONDS = 90

_ADD_VERSIONS = """
    WITH s AS (
        INSERT INTO skills (namespace_id, name, source_name_hash, newest_version, served_version)
        SELECT %s, 'skill-' || n, '', 1, 1 FROM generate_series(1, %s) n RETURNING namespace_id, id)
    INSERT INTO versions (namespace_id, skill_id, number, author_id, digest, description, kind,
                          unasked, warnings, findings, "similar", tests_state, status, holds)
    SELECT namespace_id, id, 1, (SELECT min(id) FROM principals), '', 'A skill.', 'text',
           '[]', '[]', '[]', '[]', 'none', 'approved', '[]' FROM s RETURNING skill_id
"""


def verdicts(server: Server, folder: Path) -> None:
    """Everything through HTTP: publish, post the tasks, wait for the jobs, read the reports."""
    api = server.connect()
    written = data.read(folder, "skills/webarena-skill-descriptions")
    libraries = {
        "webarena": [row["description"] for row in written],
        "nvidia": [_fields(row)["description"] for row in data.library(folder) if _is_nvidia(row)],
    }
    tasks = [row["task"] for row in data.read(folder, "episodes/webarena-tasks")]
    libraries["copied-tasks"] = tasks[::10]
    order = np.random.default_rng(0).permutation(len(tasks))
    for name, descriptions in libraries.items():
        api.post("/v1/namespaces", {"name": name, "review": "auto"})
        for number, description in enumerate(descriptions):
            skill = {"name": f"skill-{number}", "description": description, "body": "Unread."}
            reply = api.post("/v1/skills", skill | {"namespace": name})
            if reply["status"] == "pending":
                url = f"/v1/skills/{name}/{reply['name']}/versions/1/reviews"
                api.post(url, {"decision": "approve"})
    rows = []
    for count in (20, 200, len(tasks)):
        for name in libraries:
            api.post("/v1/tasks", {"namespace": name, "tasks": [tasks[i] for i in order[:count]]})
        _settle(api)
        for name in libraries:
            if name == "copied-tasks" and count < len(tasks):
                continue
            report = api.get(f"/v1/utility?namespace={name}")
            counts = [report["verdicts"][verdict] for verdict in ("off_topic", "too_specific")]
            shares = [f"{n / report['skills']:.1%}" for n in counts]
            uncovered = f"{report['coverage']['uncovered'] / report['task_count']:.0%}"
            median = f"{report['median_utility']:.3f}"
            rows.append([report["task_count"], name, report["skills"], median, *shares, uncovered])
    header = ["Tasks", "Library", "Skills", "Median utility", "Off-topic", "Too specific"]
    print_table([*header, "Tasks uncovered"], rows)


def scale(server: Server, _: Path) -> None:
    """Random vectors, written straight to the tables: the work does not depend on their values."""
    api = server.connect()
    skills, tasks = _fill(server, "scale")
    db = Database(server.database_url)
    registry = Registry(Settings(), db, Embedders(Settings()))
    with db.driver() as connection:
        ((namespace_id,),) = connection.execute("SELECT id FROM namespaces WHERE name = 'scale'")

    def bare() -> None:
        for start in range(0, SKILLS, 1000):
            skills[start : start + 1000] @ tasks.T

    def job() -> None:
        # Deleting one task makes every score stale, and the cached vectors too.
        with db.driver() as connection:
            connection.execute("UPDATE scored_corpora SET rests_until = now()")
            connection.execute("DELETE FROM tasks WHERE id = (SELECT max(id) FROM tasks)")
        refresh_utility(registry, namespace_id)

    calls: dict[str, Callable[[], object]] = {
        "The bare matrix product": bare,
        "All scores, in memory": lambda: Scorer(tasks, Cosines()).score(skills),
        "The refresh job, from Postgres to Postgres": job,
    }
    rounds = [[_seconds(call) for call in calls.values()] for _ in range(REPEATS)]
    db.close()
    medians = np.median(rounds, axis=0)
    rows = [[n, f"{s:.2f}", f"{s / medians[0]:.1f}"] for n, s in zip(calls, medians, strict=True)]
    print_table([f"{SKILLS:,} skills, {TASKS:,} tasks", "Seconds", "Ratio"], rows)

    api.post("/v1/tasks", {"namespace": "scale", "tasks": [f"Task {n}" for n in range(REPEATS)]})
    _settle(api)
    started = time.perf_counter()
    report = api.get("/v1/utility?namespace=scale")
    print(
        f"\nThe server scored {report['skills'] - report['verdicts']['unknown']:,} skills against "
        f"{report['task_count']:,} tasks, and reported in {time.perf_counter() - started:.1f} s. "
        f"Its peak memory was {server.memory_mb():.0f} MB."
    )


def load(server: Server, folder: Path) -> None:
    """What scoring adds to a publish, and what a stream of new tasks costs."""
    api = server.connect()
    _fill(server, "scored")
    api.post("/v1/namespaces", {"name": "plain"})
    api.post("/v1/tasks", {"namespace": "scored", "tasks": ["The last task."]})
    _settle(api)

    def publish(namespace: str, skill: Row) -> None:
        api.post("/v1/skills", skill | {"namespace": namespace})

    skills = [_fields(row) for row in islice(data.library(folder), 0, None, 70)]
    calls = {name: partial(publish, name) for name in ("plain", "scored")}
    plain, scored = (times["median"] for times in latencies_ms(calls, skills).values())
    print(f"\nA publish takes {plain:.0f} ms without tasks, and {scored:.0f} ms when it is scored.")

    _settle(api)
    process = psutil.Process(server.pid)
    before, started = sum(process.cpu_times()[:2]), time.monotonic()
    while (elapsed := time.monotonic() - started) < STREAM_SECONDS:
        api.post("/v1/tasks", {"namespace": "scored", "tasks": [f"Ship order {elapsed:.1f}"]})
        time.sleep(1)
    share = (sum(process.cpu_times()[:2]) - before) / elapsed
    print(f"With a new task each second, the server's process uses {share:.0%} of a core.")


def _fill(server: Server, namespace: str) -> tuple[Vectors, Vectors]:
    server.connect().post("/v1/namespaces", {"name": namespace})
    random = np.random.default_rng(0)
    topics = random.normal(size=(50, DIMENSIONS))
    skills, tasks = (
        normalise(topics[random.integers(50, size=n)] + random.normal(size=(n, DIMENSIONS)))
        for n in (SKILLS, TASKS)
    )
    with psycopg.connect(server.database_url) as connection, connection.cursor() as cursor:
        ((namespace_id,),) = cursor.execute(
            "SELECT id FROM namespaces WHERE name = %s", [namespace]
        )
        ((model_id,),) = cursor.execute("SELECT id FROM embedding_models WHERE state = 'active'")
        ids = cursor.execute(_ADD_VERSIONS, [namespace_id, SKILLS]).fetchall()
        with cursor.copy("COPY description_vectors FROM STDIN") as copy:
            for (skill_id,), vector in zip(ids, skills, strict=True):
                copy.write_row([namespace_id, skill_id, 1, model_id, pack(vector)])
        columns = "namespace_id, key, text, posted, model_id, embedding"
        with cursor.copy(f"COPY tasks ({columns}) FROM STDIN") as copy:
            for vector in tasks:
                copy.write_row(
                    [namespace_id, random.bytes(16), "A task.", True, model_id, pack(vector)]
                )
    return skills, tasks


def _is_nvidia(row: Row) -> bool:
    return bool(row["repo"] == "NVIDIA/skills")


def _fields(row: Row) -> Row:
    package = from_markdown(
        row["text"].encode(), Limits.from_settings(Settings()), name=row["name"]
    )
    return {"name": package.name, "description": package.full_description, "body": package.body}


def _settle(api: Connection) -> None:
    while api.get("/v1/status")["jobs_pending"]:
        time.sleep(0.2)


def _seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def main(arguments: Sequence[str] | None = None) -> None:
    parts = {"verdicts": verdicts, "scale": scale, "load": load}
    parser = argparse.ArgumentParser(description=__doc__)
    data.add_data_argument(parser)
    parser.add_argument("--only", choices=parts, help="run one part; otherwise all")
    options = parser.parse_args(arguments)
    for name in [options.only] if options.only else parts:
        with tempfile.TemporaryDirectory() as folder, registry_server(Path(folder)) as server:
            parts[name](server, options.data)


if __name__ == "__main__":
    main()
