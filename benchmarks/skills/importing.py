"""How fast skills are imported and mirrored, against embedding them alone.

python -m benchmarks.skills.importing --data DIR [--imported 2000] [--mirrored 5000]

A size of 0 leaves that part out.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import psycopg

from app.infra.providers.embedders import Embedders
from app.settings import Settings
from app.skills.search_index.models import PASSAGE_TOKENS
from benchmarks.support import data
from benchmarks.support.harness import Server, environment_with, print_table, registry_server

_EMBEDDED_SAMPLE = 500


class Time(NamedTuple):
    """Seconds. Processor time covers the client, the server and Postgres."""

    wall: float
    processor: float

    @classmethod
    def now(cls) -> "Time":
        processor = 0.0
        for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                processor += sum(process.cpu_times()[:4])
        return cls(time.perf_counter(), processor)

    def until_now(self) -> "Time":
        now = Time.now()
        return Time(now.wall - self.wall, now.processor - self.processor)

    def per(self, skills: int) -> "Time":
        """In milliseconds."""
        return Time(1000 * self.wall / skills, 1000 * self.processor / skills)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    data.add_data_argument(parser)
    parser.add_argument("--imported", type=int, default=2000)
    parser.add_argument("--mirrored", type=int, default=5000)
    arguments = parser.parse_args()
    sizes = {_measure_import: arguments.imported, _measure_mirror: arguments.mirrored}
    rows = random.Random(0).sample(list(data.library(arguments.data)), max(sizes.values()))
    for measure, size in sizes.items():
        if size:
            with tempfile.TemporaryDirectory() as folder:
                Path(folder).chmod(0o755)  # Postgres may run as another user.
                with registry_server(Path(folder, "registry")) as server:
                    measure(server, Path(folder), rows[:size])


def _measure_import(server: Server, folder: Path, rows: Sequence[data.Row]) -> None:
    file = folder / "skills.jsonl"
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    taken, summary = _import(server, str(file))
    importing = taken.per(summary["created"])
    table = [["`import --approve`", f"{importing.wall:.1f}", "", f"{importing.processor:.1f}", ""]]
    for threads in (1, os.cpu_count() or 1):
        alone = _embedding(server, threads)
        table.append([f"Embedding alone, threads: {threads}", *_compared(alone, importing, alone)])
    header = ["ms a skill", "Import against it", "Processor ms", "Import against it"]
    print_table([f"{summary['created']:,} skills", *header], table)
    print(f"\nPeak memory of the server: {server.memory_mb():.0f} MB")


def _measure_mirror(server: Server, folder: Path, rows: Sequence[data.Row]) -> None:
    repository = _repository_of(rows, folder / "repository")
    runs = {
        "First": _import(server, "--mirror", str(repository)),
        "Unchanged, from a checkout": _import(server, "--mirror", str(repository)),
        "Unchanged, from a URL": _import(server, "--mirror", repository.as_uri()),
    }
    first, _ = runs["First"]
    header = ["New", "Refused", "Seconds", "Of the first", "Processor seconds", "Of the first"]
    print_table(
        [f"Mirroring {len(rows):,} folders", *header],
        [
            [name, summary["created"], summary["refused"], *_compared(taken, taken, first)]
            for name, (taken, summary) in runs.items()
        ],
    )


def _compared(shown: Time, taken: Time, baseline: Time) -> list[str]:
    pairs = zip(shown, taken, baseline, strict=True)
    return [cell for one, a, b in pairs for cell in (f"{one:.1f}", f"{a / b:.3f}")]


def _import(server: Server, *arguments: str) -> tuple[Time, dict[str, Any]]:
    """The time includes the command's start."""
    command = [sys.executable, "-m", "skillyard", "import", "--approve", "--json", *arguments]
    variables = {"SKILLYARD_URL": server.url, "SKILLYARD_TOKEN": server.admin_token}
    started = Time.now()
    done = subprocess.run(command, env=environment_with(variables), capture_output=True, text=True)
    taken = started.until_now()
    if "created" not in (summary := json.loads(done.stdout or "{}")):
        raise SystemExit(done.stderr)
    return taken, summary


def _embedding(server: Server, threads: int) -> Time:
    """For one passage, with the server's own model, on a sample of those that it embedded."""
    with psycopg.connect(server.database_url) as connection:
        passages = [text for (text,) in connection.execute("SELECT passage FROM search_documents")]
    sample = random.Random(0).sample(passages, min(_EMBEDDED_SAMPLE, len(passages)))
    embedders = Embedders(Settings(embedding_threads=1))
    embedder = embedders.get(embedders.configured)
    started = Time.now()
    with ThreadPoolExecutor(threads) as pool:
        shares = (sample[start::threads] for start in range(threads))
        list(pool.map(lambda share: embedder.embed(share, max_tokens=PASSAGE_TOKENS), shares))
    return started.until_now().per(len(sample))


def _repository_of(rows: Sequence[data.Row], root: Path) -> Path:
    for row in rows:
        skill = root / "skills" / row["name"]
        skill.mkdir(parents=True)
        (skill / "SKILL.md").write_bytes(row["text"].encode(errors="replace"))
    author = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.test")
    # A commit of so many files would start a `gc` in the background, which ours would run into.
    git = ("git", "-C", str(root), "-c", "gc.auto=0", *author)
    for command in (["init"], ["add", "--all"], ["commit", "--message=Add skills"], ["gc"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    return root


if __name__ == "__main__":
    main()
