"""The public runs, split into those to induce from and those to measure on."""

import json
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.support.data import Row, read
from skillyard._sessions.bodies import shared_body
from skillyard._sessions.read import read_session

NAMES = (
    "webarena",
    "tau-airline",
    "tau-retail",
    "bfcl-multi-turn",
    "scienceworld",
    "textworld-express",
)
SESSIONS = ("claude-code", "codex", "task-families")


@dataclass(frozen=True)
class Dataset:
    name: str
    train: list[Row]
    # Without the runs that failed.
    test: list[Row]


def load(data: Path, name: str) -> Dataset:
    rows = list(read(data, f"episodes/{name}"))
    train = [row for row in rows if not _is_test(row)]
    return Dataset(name, train, [row for row in rows if _is_test(row) and row["success"]])


def load_sessions(data: Path, name: str) -> Dataset:
    """The oldest two thirds of each project's coding sessions are for training."""
    projects = defaultdict(list)
    for session in _read_sessions(data, name):
        projects[session["project"]].append(session)
    dataset = Dataset(name, [], [])
    for sessions in projects.values():
        cut = 2 * len(sessions) // 3
        dataset.train.extend(sessions[:cut])
        dataset.test.extend(sessions[cut:])
    return dataset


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


def _read_sessions(data: Path, name: str) -> Iterator[Row]:
    """As `skillyard import` reads them, oldest first."""
    with tempfile.TemporaryDirectory() as folder:
        for number, row in enumerate(read(data, f"sessions/{name}")):
            log = Path(folder, f"{number}.jsonl")
            log.write_text("".join(json.dumps(line) + "\n" for line in row["lines"]))
            if (session := read_session(log)) is None:
                continue
            # The import asks git for the project, and the repositories are not on this machine.
            session.project = row.get("repo") or row["group"]
            # A headless agent's output does not hold its prompt.
            session.turns[0].prompt = session.turns[0].prompt or row.get("task")
            body = shared_body(session)
            fields = {field: body[field] for field in ("task", "agent", "project", "steps")}
            yield {"id": f"{name}-{number}", "success": None, **fields}
