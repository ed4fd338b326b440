"""Does feedback on some of a skill's queries help its others, and spare the skills without any?"""

import random
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

import psycopg

from benchmarks.retrieval.search.quality import find_names, ndcg
from benchmarks.support import data
from benchmarks.support.harness import Server, print_table

_OFF_TOPIC = 150
# New tasks start a scoring of the whole library, which takes minutes and does not affect ranking.
_POSTPONE_SCORING = """
    INSERT INTO scored_corpora (namespace_id, model_id, digest, rests_until)
    SELECT 1, id, '', now() + '1 day' FROM embedding_models WHERE state = 'active'
    ON CONFLICT (namespace_id) DO UPDATE SET rests_until = excluded.rests_until
"""


def report(server: Server, folder: Path) -> None:
    """One agent reports one success for each query that is given, and nothing else."""
    with psycopg.connect(server.database_url) as connection:
        connection.execute("TRUNCATE link_votes, task_vectors")
        connection.execute(_POSTPONE_SCORING)
    client, draw = server.connect(server.token("reader")), random.Random(0)
    by_skill = defaultdict(list)
    for row in data.queries(folder):
        by_skill[tuple(row["relevant"])].append(row)
    groups = [draw.sample(rows, len(rows)) for rows in by_skill.values()]
    draw.shuffle(groups)
    shared = [rows for rows in groups if len(rows) > 1]
    fed = {name for rows in shared for name in rows[0]["relevant"]}
    lone = [rows[0] for rows in groups if fed.isdisjoint(rows[0]["relevant"])]
    # A third of the skills get their reports late, which shows how they fare against similar skills
    # that already have links.
    late, early = shared[: len(shared) // 3], shared[len(shared) // 3 :]
    waiting = [row for rows in late for row in rows]
    held = [row for rows in shared for row in rows[len(rows) // 2 :]]
    tasks = sorted({row["task"] for row in data.read(folder, "episodes/webarena-tasks")})
    off_topic = draw.sample(tasks, _OFF_TOPIC)

    def scores(rows: Sequence[data.Row]) -> dict[str, float]:
        return {
            query: ndcg(find_names(client, query, limit=10, min_confidence=0), relevant)
            for query, relevant in {row["query"]: row["relevant"] for row in rows}.items()
        }

    def answered() -> float:
        return mean(bool(find_names(client, task)) for task in off_topic)

    before, answered_before = scores([*held, *lone, *waiting]), answered()
    _give_feedback(server, early)
    meanwhile = scores(waiting)
    _give_feedback(server, late)
    after = scores([*held, *lone])
    print_table(
        ["nDCG@10", "Queries", "Before", "After", "Change", "By set"],
        [
            ["The other half", *_compare(held, before, after)],
            ["Skills with one query, so no feedback", *_compare(lone, before, after)],
            ["A third of the skills, left without", *_compare(waiting, before, meanwhile)],
        ],
    )
    print(f"\nWebArena tasks answered: {answered_before:.1%} before, {answered():.1%} after")


def _give_feedback(server: Server, groups: Sequence[Sequence[data.Row]]) -> None:
    agent = server.connect(server.token("agent"))
    with psycopg.connect(server.database_url, autocommit=True) as connection:
        served = {name for (name,) in connection.execute("SELECT name FROM search_entries")}
        for row in (row for rows in groups for row in rows[: len(rows) // 2]):
            for name in served.intersection(row["relevant"]):
                feedback = {"outcome": "success", "task": row["query"]}
                agent.post(f"/v1/skills/default/{name}/experiences", feedback)
        while connection.execute("SELECT 1 FROM link_votes WHERE NOT consolidated").rowcount:
            time.sleep(0.2)


def _compare(
    rows: Sequence[data.Row], before: dict[str, float], after: dict[str, float]
) -> list[object]:
    """Averaged within each set of queries, then over the sets."""
    sets = sorted({row["set"] for row in rows})
    old, new = (
        [mean(scores[row["query"]] for row in rows if row["set"] == name) for name in sets]
        for scores in (before, after)
    )
    by_set = ", ".join(f"{name} {b - a:+.3f}" for name, a, b in zip(sets, old, new, strict=True))
    change = mean(new) - mean(old)
    return [len(rows), f"{mean(old):.3f}", f"{mean(new):.3f}", f"{change:+.3f}", by_set]
