"""Through HTTP: does search answer when it has a skill, and stay silent when it has none?"""

import zlib
from collections import defaultdict
from pathlib import Path
from statistics import mean

import psycopg

from benchmarks.retrieval.search.examples import Names, Task, list_examples
from benchmarks.retrieval.search.loading import load_namespace
from benchmarks.retrieval.search.quality import find_names
from benchmarks.support import data
from benchmarks.support.harness import Server, print_table

_SIZE = 50
_SERVED = """
    SELECT e.name, exclusion FROM search_entries e
    JOIN namespaces n ON n.id = e.namespace_id AND n.name = 'default'
    JOIN search_documents USING (namespace_id, skill_id, number)
"""


def report_cut_off(server: Server, folder: Path) -> None:
    """The held-out examples for libraries of about 50 skills. `fit` has the other sizes."""
    libraries = _held_out_tasks(server, folder)
    wanted = {name for library in libraries for name in library}
    rows = {row["name"]: row for row in data.library(folder) if row["name"] in wanted}
    answered, top_three, lengths = [], [], []
    for library, tasks in libraries.items():
        namespace = f"drawn-{zlib.crc32(' '.join(library).encode())}"
        load_namespace(server, namespace, [rows[name] for name in library])
        client = server.connect(server.token("reader", namespace))
        for task in tasks:
            found = find_names(client, task.text)
            if task.relevant:
                top_three.append(any(name in task.relevant for name in found[:3]))
                lengths += [len(found)] if found else []
            else:
                answered.append(bool(found))
    print_table(
        ["Measure", "Queries", "Result"],
        [
            ["Real prompts answered from business skills", len(answered), f"{mean(answered):.1%}"],
            [
                "Authors' prompts: right skill in the top 3",
                len(top_three),
                f"{mean(top_three):.1%}",
            ],
            ["Skills in an answer to an author", len(lengths), f"{mean(lengths):.1f}"],
        ],
    )


def _held_out_tasks(server: Server, folder: Path) -> dict[Names, list[Task]]:
    with psycopg.connect(server.database_url) as connection:
        exclusions: dict[str, str | None] = dict(connection.execute(_SERVED).fetchall())
    libraries = defaultdict(list)
    for task, subject, size, library in list_examples(folder, exclusions):
        is_wanted = task.kind == "authors" or (task.kind, subject) == ("real", "business")
        if is_wanted and task.is_held_out and size == _SIZE:
            libraries[library].append(task)
    return libraries
