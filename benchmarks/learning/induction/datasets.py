"""The public runs, split into those to induce from and those to measure on."""

import zlib
from dataclasses import dataclass
from pathlib import Path

from benchmarks.support.data import Row, read

NAMES = (
    "webarena",
    "tau-airline",
    "tau-retail",
    "bfcl-multi-turn",
    "scienceworld",
    "textworld-express",
)


@dataclass(frozen=True)
class Dataset:
    name: str
    train: list[Row]
    # Successful runs only.
    test: list[Row]


def load(data: Path, name: str) -> Dataset:
    rows = list(read(data, f"episodes/{name}"))
    train = [row for row in rows if not _is_test(row)]
    return Dataset(name, train, [row for row in rows if _is_test(row) and row["success"]])


def slot_values(data: Path) -> dict[str, list[str]]:
    """For each task's text, the values that WebArena's authors put in its template."""
    return {
        row["task"]: [str(value) for value in row["slots"].values() if str(value).strip()]
        for row in read(data, "episodes/webarena-tasks")
    }


def _is_test(row: Row) -> bool:
    """Where the data has no split, a third of the tasks are held out, with all their trials."""
    meta = row["meta"]
    if "split" in meta:
        return bool(meta["split"] == "test")
    return zlib.crc32(str(meta.get("task_id", row["id"])).encode()) % 3 == 0
