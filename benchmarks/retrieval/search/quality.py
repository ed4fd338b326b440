"""Does search rank the right skills first?"""

import random
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import Any

import bm25s
import numpy as np
import Stemmer

from benchmarks.retrieval.search.examples import with_typo
from benchmarks.support import data
from benchmarks.support.harness import Connection, Server, print_table

_SAMPLE = 200


def report_ranking(server: Server, folder: Path) -> None:
    queries, client = data.queries(folder), server.connect(server.token("reader"))
    rankings = {
        "Skillyard": [
            find_names(client, row["query"], limit=10, min_confidence=0) for row in queries
        ],
        "Skillyard, at the default cut-off": [
            find_names(client, row["query"], limit=10) for row in queries
        ],
        "BM25 on the whole text (bm25s)": _bm25(folder, queries),
    }
    sets = sorted({row["set"] for row in queries})
    table = []
    for method, ranked in rankings.items():
        pairs = list(zip(queries, ranked, strict=True))
        by_set = [
            mean(ndcg(names, row["relevant"]) for row, names in pairs if row["set"] == name)
            for name in sets
        ]
        table.append([method, *(f"{value:.3f}" for value in (mean(by_set), *by_set))])
    print_table(["nDCG@10", "Mean", *sets], table)


def report_special_queries(server: Server, folder: Path) -> None:
    client, draw = server.connect(server.token("reader")), random.Random(0)
    names = draw.sample([row["name"] for row in data.library(folder)], _SAMPLE)
    short = [row for row in data.queries(folder) if len(row["query"]) < 400]
    triples = [draw.sample(short, 3) for _ in range(_SAMPLE)]

    def found_of_three(*, as_subtasks: bool) -> float:
        shares = []
        for rows in triples:
            tasks = [row["query"] for row in rows]
            found = find_names(client, "\n\n".join(tasks), subtasks=tasks if as_subtasks else [])
            shares += [row["relevant"][0] in found for row in rows]
        return mean(shares)

    shares = {
        "An exact name comes first": mean(find_names(client, name)[:1] == [name] for name in names),
        "A name with two letters swapped comes first": mean(
            find_names(client, with_typo(name, draw))[:1] == [name] for name in names
        ),
        "Three tasks as one text: their skills in the top 5": found_of_three(as_subtasks=False),
        "The same as `subtasks`": found_of_three(as_subtasks=True),
    }
    print_table(["Query", "Share"], [[name, f"{share:.1%}"] for name, share in shares.items()])


def ndcg(ranked: Sequence[str], relevant: Sequence[str]) -> float:
    discounts = 1 / np.log2(np.arange(2, 12))
    gain = sum(discounts[at] for at, name in enumerate(ranked[:10]) if name in relevant)
    return float(gain / discounts[: len(relevant)].sum())


def find_names(client: Connection, query: str, **options: Any) -> list[str]:
    return [item["name"] for item in client.post("/v1/search", {"q": query, **options})["results"]]


def _bm25(folder: Path, queries: Sequence[data.Row]) -> list[list[str]]:
    rows = list(data.library(folder))
    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    index = bm25s.BM25()
    index.index(bm25s.tokenize([row["text"] for row in rows], **options), show_progress=False)
    asked = bm25s.tokenize([row["query"] for row in queries], **options)
    found, _ = index.retrieve(asked, k=10, show_progress=False)
    return [[rows[at]["name"] for at in ranked] for ranked in found]
