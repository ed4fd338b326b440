"""Does search answer when it has a skill, and stay silent when it has none?"""

import random
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from benchmarks.retrieval.search.loading import FOCUSED, focused_rows, load_namespace
from benchmarks.retrieval.search.quality import find_names
from benchmarks.support import data
from benchmarks.support.harness import Server, print_table

# How many namespaces are drawn of each size.
_SMALL = {1: 20, 10: 6, 100: 2}
_OFF_TOPIC_FOR_EACH_SIZE = 300
_PAGE = 10


def report_cut_off(server: Server, folder: Path) -> None:
    off_topic, queries, table = _off_topic(folder), data.queries(folder), []
    focused = {row["name"] for row in focused_rows(folder)}
    for namespace, on_topic in (
        (FOCUSED, [row for row in queries if focused.issuperset(row["relevant"])]),
        ("default", queries),
    ):
        client = server.connect(server.token("reader", namespace))
        answered = mean(bool(find_names(client, row["query"])) for row in on_topic)
        silent = [mean(not find_names(client, q) for q in tasks) for tasks in off_topic.values()]
        table.append([namespace, *(f"{share:.1%}" for share in (answered, *silent))])
    empty = [f"{name} ({len(tasks)}) left empty" for name, tasks in off_topic.items()]
    print_table(["Namespace", "On-topic answered", *empty], table)


def report_small_registries(server: Server, folder: Path) -> None:
    """Each is a namespace beside the whole library, and so also a filter that keeps few rows."""
    draw, queries, table = random.Random(0), data.queries(folder), []
    off_topic = [task for tasks in _off_topic(folder).values() for task in tasks]
    labelled = {name for row in queries for name in row["relevant"]}
    pool = [row for row in focused_rows(folder) if row["name"] in labelled]
    for size, count in _SMALL.items():
        answered, first, full, silent = [], [], [], []
        for namespace, names in _draw_namespaces(server, pool, size, count):
            client = server.connect(server.token("reader", namespace))
            for row in (row for row in queries if names.issuperset(row["relevant"])):
                found = find_names(client, row["query"])
                answered.append(bool(found))
                first.append(bool(found) and found[0] in row["relevant"])
            for task in draw.sample(off_topic, _OFF_TOPIC_FOR_EACH_SIZE // count):
                silent.append(not find_names(client, task))
                page = find_names(client, task, limit=_PAGE, min_confidence=0)
                full.append(len(names.intersection(page)) == len(page) == min(size, _PAGE))
        shares = (f"{mean(values):.1%}" for values in (answered, first, silent, full))
        table.append([size, len(answered), *shares])
    measures = ["Answered", "Right skill first", "Off-topic left empty", "Full pages, cut-off off"]
    print_table(["Skills", "On-topic queries", *measures], table)


def _draw_namespaces(
    server: Server, pool: list[data.Row], size: int, count: int
) -> Iterator[tuple[str, set[str]]]:
    draw = random.Random(size)
    for number in range(count):
        namespace, rows = f"small-{size}-{number}", draw.sample(pool, size)
        load_namespace(server, namespace, rows)
        served = server.connect().get(f"/v1/skills?namespace={namespace}&limit={size}")["items"]
        yield namespace, {skill["name"] for skill in served}


def _off_topic(folder: Path) -> dict[str, list[str]]:
    def tasks(*files: str) -> list[str]:
        rows = (row for name in files for row in data.read(folder, f"episodes/{name}"))
        return sorted({row["task"] for row in rows})

    return {
        "Chat": Path(__file__).with_name("chat.txt").read_text().splitlines()[1:],
        "WebArena": tasks("webarena-tasks"),
        "tau-bench": tasks("tau-retail", "tau-airline"),
        "Text games": tasks("scienceworld", "textworld-express"),
    }
