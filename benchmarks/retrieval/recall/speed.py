"""Latency, against a search in the same run and at ten times the steps."""

import random
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

import psycopg

from benchmarks.retrieval.recall.enlarge import COPIES, enlarge, vacuum
from benchmarks.retrieval.recall.runs import questions, read_runs, successful, upload, web_key
from benchmarks.support import data
from benchmarks.support.data import Row
from benchmarks.support.harness import Server, latencies_ms, print_table

NAMESPACE = "steps"
SMALL = 10_000
LARGE = COPIES * SMALL
_ASKED = 300
_SHORT_CHARACTERS = 300


def fill(small: Server, large: Server, folder: Path) -> None:
    upload(small, NAMESPACE, _revisits(read_runs(folder, "webarena", "train"), SMALL))
    upload(small, "whole-trees", read_runs(folder, "webarena-full-pages"))
    upload(large, NAMESPACE, [])
    enlarge(small.database_url, large.database_url, NAMESPACE)
    vacuum(small.database_url)
    vacuum(large.database_url)


def report_speed(small: Server, large: Server, folder: Path) -> None:
    """`small` also holds the library of skills."""
    pick = random.Random(0).sample
    pages = pick(questions(successful(read_runs(folder, "webarena", "test")), web_key), _ASKED)
    trees = questions(read_runs(folder, "webarena-full-pages"), web_key)
    short = [row["query"] for row in data.queries(folder) if len(row["query"]) <= _SHORT_CHARACTERS]
    searches = [{"q": query, "namespace": "default"} for query in pick(short, _ASKED)]

    def caller(server: Server, path: str, bodies: list[Row]) -> Callable[[int], object]:
        connection = server.connect(server.token("reader", bodies[0]["namespace"]))
        return lambda at: connection.post(path, bodies[at % len(bodies)])

    recalls = [page.request(NAMESPACE) for page in pages]
    calls = {
        "A search, short query": caller(small, "/v1/search", searches),
        f"Recall, {SMALL:,} steps": caller(small, "/v1/recall", recalls),
        f"Recall, {LARGE:,} steps": caller(large, "/v1/recall", recalls),
        "The same, naming an `episode`": caller(
            large, "/v1/recall", [body | {"episode": "mine"} for body in recalls]
        ),
        "Recall, whole trees": caller(
            small, "/v1/recall", [t.request("whole-trees") for t in trees]
        ),
    }
    times = latencies_ms(calls, range(_ASKED))
    search = times["A search, short query"]["median"]
    table = [
        [name, f"{time['median']:.1f}", f"{time['p95']:.1f}", f"{time['median'] / search:.2f}"]
        for name, time in times.items()
    ]
    print_table(["Request", "Median (ms)", "p95 (ms)", "Median against a search"], table)
    with psycopg.connect(large.database_url) as connection:
        size = "pg_total_relation_size('recall_entries') + pg_total_relation_size('recall_keys')"
        ((entries, size),) = connection.execute(f"SELECT count(*), {size} FROM recall_entries")
    print(f"\nThe larger index has {entries:,} entries, at {int(size) / entries:,.0f} bytes each.")


def _revisits(runs: list[Row], steps: int) -> Iterator[Row]:
    """Simulated: the same runs again, each time with a tenth of the pages' lines changed."""
    for visit in count():
        for run in runs:
            if steps <= 0:
                return
            chance = random.Random(f"{visit} {run['id']}")
            copy = [
                step | {"observation": _changed(step["observation"] or "", chance)}
                for step in run["steps"][:steps]
            ]
            steps -= len(copy)
            yield run | {"id": f"{run['id']}-{visit}", "steps": copy}


def _changed(page: str, chance: random.Random) -> str:
    words = page.split()
    return "\n".join(
        f"{line} {chance.choice(words)}" if line.strip() and chance.random() < 0.1 else line
        for line in page.split("\n")
    )
