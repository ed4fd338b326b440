"""Importing the library as a user would, and timing that against embedding it alone."""

import json
import random
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import psycopg

from app.infra.providers.embedders import Embedder, Embedders
from app.settings import Settings
from app.skills.search_index.models import PASSAGE_TOKENS
from benchmarks.retrieval.search.minimal import load_fp32
from benchmarks.support import data
from benchmarks.support.harness import Server, print_table

# A library on few subjects, for which other domains' tasks are truly off-topic.
FOCUSED = "focused"
_FOCUSED_SOURCES = ("NVIDIA/skills", "GeniusHTX/SWE-Skills-Bench")
_EMBEDDED_SAMPLE = 1000


def focused_rows(folder: Path) -> list[data.Row]:
    return [row for row in data.library(folder) if row["repo"] in _FOCUSED_SOURCES]


def load(server: Server, folder: Path) -> None:
    """Does nothing if an earlier run has loaded this database."""
    if FOCUSED in _namespaces(server):
        _wait_for_upgrade(server)
        return
    is_empty = not server.connect().get("/v1/skills?limit=1")["items"]
    started = time.perf_counter()
    for path in data.find_files(folder, "skills/library-*"):
        server.skillyard("import", "--approve-flagged", str(path))
    if is_empty:
        _report_import(server, time.perf_counter() - started)
    load_namespace(server, FOCUSED, focused_rows(folder))


def load_namespace(server: Server, name: str, rows: Sequence[data.Row]) -> None:
    """Does nothing if it exists."""
    if name in _namespaces(server):
        return
    server.connect().post("/v1/namespaces", {"name": name})
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
        file.flush()
        server.skillyard("import", "--approve-flagged", "--namespace", name, file.name)


def _wait_for_upgrade(server: Server) -> None:
    """If an earlier release loaded the library, a job is analysing it again."""
    outdated = "SELECT FROM search_documents WHERE exclusion IS NULL LIMIT 1"
    with psycopg.connect(server.database_url, autocommit=True) as connection:
        while connection.execute(outdated).fetchone() is not None:
            time.sleep(5)


def _namespaces(server: Server) -> list[str]:
    return [item["name"] for item in server.connect().get("/v1/namespaces?limit=100")["items"]]


def _report_import(server: Server, seconds: float) -> None:
    with psycopg.connect(server.database_url) as connection:
        passages = [text for (text,) in connection.execute("SELECT passage FROM search_documents")]
    sample = random.Random(0).sample(passages, min(_EMBEDDED_SAMPLE, len(passages)))
    importing = 1000 * seconds / len(passages)
    embedders = Embedders(Settings(embedding_threads=1))
    alone = {
        "8-bit, as the server does": _embedding_ms(embedders.get(embedders.configured), sample),
        "fp32": _embedding_ms(load_fp32(threads=1), sample),
    }
    print_table(
        [f"{len(passages):,} skills in {seconds:.0f} s", "ms a skill", "Import against it"],
        [
            ["`skillyard import --approve-flagged`", f"{importing:.1f}", ""],
            *(
                [f"Embedding alone, {n}", f"{ms:.1f}", f"{importing / ms:.2f}"]
                for n, ms in alone.items()
            ),
        ],
    )
    print(f"\nPeak memory of the server while importing: {server.memory_mb():.0f} MB")


def _embedding_ms(embedder: Embedder, passages: list[str]) -> float:
    started = time.perf_counter()
    embedder.embed(passages, max_tokens=PASSAGE_TOKENS)
    return 1000 * (time.perf_counter() - started) / len(passages)
