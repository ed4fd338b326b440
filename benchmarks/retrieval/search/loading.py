"""Importing the library as a user would."""

import json
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import psycopg

from benchmarks.support import data
from benchmarks.support.harness import Server

# A library on few subjects, for which other domains' tasks are truly off-topic.
FOCUSED = "focused"
_FOCUSED_SOURCES = ("NVIDIA/skills", "GeniusHTX/SWE-Skills-Bench")


def focused_rows(folder: Path) -> list[data.Row]:
    return [row for row in data.library(folder) if row["repo"] in _FOCUSED_SOURCES]


def load(server: Server, folder: Path) -> None:
    """Does nothing if an earlier run has loaded this database."""
    if FOCUSED in _namespaces(server):
        _wait_for_upgrade(server)
        return
    for path in data.find_files(folder, "skills/library-*"):
        server.skillyard("import", "--approve-flagged", str(path))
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
