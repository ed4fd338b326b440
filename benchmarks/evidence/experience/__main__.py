"""python -m benchmarks.evidence.experience --data FOLDER --work FOLDER [--only PART ...]"""

import argparse
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any
from urllib.parse import urlencode

import psycopg

from benchmarks.evidence.experience.filling import fill
from benchmarks.evidence.experience.merging import measure_merging
from benchmarks.retrieval.search.loading import load
from benchmarks.retrieval.search.quality import ndcg
from benchmarks.support import data
from benchmarks.support.harness import Connection, latencies_ms, print_table, registry_server

SAMPLES = 100
PARTS = ["merging", "quality", "speed"]


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare a registry with and without experiences.")
    data.add_data_argument(parser)
    parser.add_argument("--work", type=Path, required=True, help="the search benchmark's --work")
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS, metavar="PART")
    arguments = parser.parse_args()
    if "merging" in arguments.only:
        measure_merging()
    if {"quality", "speed"} & set(arguments.only):
        _compare(arguments)


def _compare(arguments: argparse.Namespace) -> None:
    queries, notes = data.queries(arguments.data), _notes(arguments.data)
    pair = arguments.work / "experience"
    if not pair.exists():
        _prepare(arguments.work / "library", pair, arguments.data, notes[SAMPLES:])
    with registry_server(pair / "none") as empty, registry_server(pair / "many") as full:
        with psycopg.connect(full.database_url) as connection:
            [(stored,)] = connection.execute("SELECT count(*) FROM experiences")
            # Under manual review these notes would be served to nobody, and reading a memory would
            # look too cheap.
            connection.execute("UPDATE namespaces SET review = 'auto'")
        none, many = (each.connect(each.token("agent")) for each in (empty, full))
        header = ["No experiences", f"{stored:,}", "Ratio"]
        if "quality" in arguments.only:
            before, after = (_quality(client, queries) for client in (none, many))
            row = ["nDCG@10", f"{before:.3f}", f"{after:.3f}", f"{after / before:.3f}"]
            print_table(["Search", *header], [row])
        if "speed" in arguments.only:
            print_table(["Median, ms", *header], _speed(none, many, queries, notes[:SAMPLES]))
    if "speed" in arguments.only:
        shutil.rmtree(pair)  # The measurement has added reports to both databases.


def _notes(folder: Path) -> list[str]:
    """The data has no notes, so text that agents wrote in their episodes is used instead."""
    steps = (step for row in data.read(folder, "episodes/webarena") for step in row["steps"])
    return list(dict.fromkeys(step["thought"][:200] for step in steps if step["thought"]))


def _prepare(library: Path, pair: Path, folder: Path, notes: Sequence[str]) -> None:
    with registry_server(library) as server:
        load(server, folder)
    with tempfile.TemporaryDirectory(dir=pair.parent) as scratch:
        unfinished = Path(scratch, pair.name)
        for name in ("none", "many"):
            shutil.copytree(library, unfinished / name, symlinks=True)
        with registry_server(unfinished / "many") as server:
            fill(server, _skills(server.connect())[0]["name"], notes)
        unfinished.rename(pair)


def _skills(client: Connection) -> list[data.Row]:
    """The first skill is the one with the most reports."""
    return list(client.get("/v1/skills?namespace=default&limit=1000")["items"])


def _speed(
    none: Connection, many: Connection, queries: Sequence[data.Row], notes: Sequence[str]
) -> list[list[str]]:
    busiest, *unreported = (skill["name"] for skill in _skills(none))
    tasks = [row["query"] for row in queries if len(row["query"]) < 300][:SAMPLES]
    memory = f"/v1/skills/default/{busiest}/memory"
    reads: dict[str, Callable[[Connection, str], Any]] = {
        "Search": _search,
        "Search with `max_tokens`": partial(_search, max_tokens=2000),
        "The same, for the busiest skill": lambda c, _: _search(c, busiest, max_tokens=2000),
        "`memory` for a task": lambda c, q: c.get(f"{memory}?{urlencode({'q': q})}"),
        "`memory` without one": lambda c, _: c.get(memory),
    }
    # In the database without reports, each new report goes to a skill that has none.
    reports: dict[str, Callable[[Any], Any]] = {
        "none": lambda note: _report(none, unreported.pop(), note),
        "many": lambda note: _report(many, busiest, note),
    }
    return [
        *(_row(name, tasks, _both(none, many, call)) for name, call in reads.items()),
        _row("A report without a note", [""] * SAMPLES, reports),
        _row("A report with a new note", notes, reports),
    ]


def _search(client: Connection, task: str, **options: object) -> Any:
    return client.post("/v1/search", {"q": task, "namespace": "default", **options})


def _both(
    none: Connection, many: Connection, call: Callable[[Connection, str], Any]
) -> dict[str, Callable[[str], Any]]:
    return {"none": partial(call, none), "many": partial(call, many)}


def _row(name: str, items: Sequence[str], calls: Mapping[str, Callable[[str], Any]]) -> list[str]:
    times = latencies_ms(calls, items)
    none, many = times["none"]["median"], times["many"]["median"]
    return [name, f"{none:.1f}", f"{many:.1f}", f"{many / none:.2f}"]


def _report(client: Connection, skill: str, note: str) -> None:
    report = {"outcome": "failure", "effect": "hurt", "note": note}
    client.post(f"/v1/skills/default/{skill}/experiences", report)


def _quality(client: Connection, queries: Sequence[data.Row]) -> float:
    by_set: dict[str, list[float]] = {}
    for row in queries:
        reply = _search(client, row["query"], limit=10, min_confidence=0)
        names = [result["name"] for result in reply["results"]]
        by_set.setdefault(row["set"], []).append(ndcg(names, row["relevant"]))
    return mean(mean(values) for values in by_set.values())


if __name__ == "__main__":
    main()
