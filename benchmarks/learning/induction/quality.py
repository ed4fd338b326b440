"""Induce from each data set's training runs, and measure on the others."""

import random
from collections.abc import Sequence
from pathlib import Path

from benchmarks.learning.induction import datasets, measures
from benchmarks.learning.induction.datasets import Dataset
from benchmarks.learning.induction.driving import Namespace
from benchmarks.learning.induction.measures import Fit, Keys, Library
from benchmarks.support.data import Row, queries
from benchmarks.support.harness import Server, print_table

CURVE = (10, 30, 100)
_FIT_HEADER = ["Size", "Coverage", "Overlap", "Utility rate"]


def report(server: Server, data: Path, names: Sequence[str]) -> None:
    for name in names:
        dataset = datasets.load(data, name)
        namespace = Namespace(server.connect(), name)
        namespace.create()
        namespace.send(dataset.train)
        namespace.induce()
        workflows = namespace.skills("workflow")
        library = _library(dataset, workflows)

        print(f"\n## {name}: {len(dataset.train)} runs, measured on {len(dataset.test)} others")
        test = _keys(dataset, dataset.test)
        seen = _keys(dataset, [run for run in dataset.train if run["success"]])
        libraries = measures.baselines(seen) | {"Skillyard": library}
        print_table(
            ["Library", *_FIT_HEADER],
            [[label, *_cells(measures.measure(lib, test))] for label, lib in libraries.items()],
        )
        rows = [
            *_search_rows(namespace, dataset, library),
            _silence_row(namespace, data),
            ["Rules", len(namespace.skills("rule"))],
            ["Versions made by running again", len(namespace.induce()["versions"])],
        ]
        if name == "webarena":
            rows.append(_slots_row(namespace, dataset, workflows, datasets.slot_values(data)))
        print_table(["Measure", "Value"], rows)


def report_curve(server: Server, data: Path, names: Sequence[str]) -> None:
    """One library that grows as runs arrive, in a seeded random order."""
    for name in names:
        dataset = datasets.load(data, name)
        runs = random.Random(0).sample(dataset.train, len(dataset.train))
        namespace = Namespace(server.connect(), f"{name}-curve")
        namespace.create()
        rows, sent = [], 0
        for size in [*(size for size in CURVE if size < len(runs)), len(runs)]:
            namespace.send(runs[sent:size])
            made, sent = namespace.induce()["versions"], size
            library = _library(dataset, namespace.skills("workflow"))
            fit = measures.measure(library, _keys(dataset, dataset.test))
            rows.append([size, *_cells(fit), sum(version["version"] > 1 for version in made)])
        print(f"\n## {name}: learning curve")
        print_table(["Runs", *_FIT_HEADER, "Revised"], rows)


def _search_rows(namespace: Namespace, dataset: Dataset, library: Library) -> list[list[object]]:
    contained = [
        {name for name, r in library.items() if measures.counts(r) and measures.places(r, run)}
        for run in _keys(dataset, dataset.test)
    ]

    def hit_rate(**options: object) -> str:
        hits = sum(
            not names.isdisjoint(namespace.search(run["task"], **options))
            for run, names in zip(dataset.test, contained, strict=True)
        )
        return _share(hits, len(contained))

    return [
        ["A workflow of the run in the top 5", hit_rate()],
        ["The same with `min_confidence=0`", hit_rate(min_confidence=0)],
    ]


def _silence_row(namespace: Namespace, data: Path) -> list[object]:
    """Counts false hits, with software tasks that none of these workflows can serve."""
    others = [row["query"] for row in queries(data) if len(row["query"]) < 300][3::6]
    silent = sum(not namespace.search(query) for query in others)
    return ["Unrelated tasks that find nothing", _share(silent, len(others))]


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.2f} ({part} of {whole})"


def _slots_row(
    namespace: Namespace, dataset: Dataset, workflows: list[Row], values: dict[str, list[str]]
) -> list[object]:
    runs = {run["id"]: run for run in dataset.train}
    outcomes = []
    for workflow in workflows:
        for source in namespace.sources(workflow):
            if source["first_step"] is None:
                continue  # It bears out a remark, and did not take the steps.
            run = runs[source["episode"]]
            stretch = run["steps"][source["first_step"] : source["last_step"] + 1]
            slots = values.get(run["task"], [])
            outcomes += measures.slots_generalised(workflow["steps"], stretch, slots)
    return ["Slot values that became variables", _share(sum(outcomes), len(outcomes))]


def _library(dataset: Dataset, workflows: list[Row]) -> Library:
    names = (workflow["name"] for workflow in workflows)
    return dict(zip(names, _keys(dataset, workflows), strict=True))


def _keys(dataset: Dataset, rows: list[Row]) -> list[Keys]:
    on_the_web = dataset.name == "webarena"
    return [measures.keys_of(row["steps"], labelled_only=on_the_web) for row in rows]


def _cells(fit: Fit) -> list[object]:
    return [fit.size, f"{fit.coverage:.2f}", f"{fit.overlap:.2f}", f"{fit.utility_rate:.2f}"]
