"""How fast skills are imported and mirrored, against embedding them alone.

python -m benchmarks.skills.importing --data DIR [--skills 5000] [--only import|mirror]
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
from pathlib import Path
from typing import Any

import psycopg

from app.infra.providers.embedders import Embedders
from app.settings import Settings
from app.skills.search_index.models import PASSAGE_TOKENS
from benchmarks.support import data
from benchmarks.support.harness import Server, environment_with, print_table, registry_server

_EMBEDDED_SAMPLE = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    data.add_data_argument(parser)
    parser.add_argument("--skills", type=int, default=5000)
    parser.add_argument("--only", choices=("import", "mirror"))
    arguments = parser.parse_args()
    rows = random.Random(0).sample(list(data.library(arguments.data)), arguments.skills)
    for name, measure in (("import", _measure_import), ("mirror", _measure_mirror)):
        if arguments.only in (None, name):
            with tempfile.TemporaryDirectory() as folder:
                Path(folder).chmod(0o755)  # Postgres may run as another user.
                with registry_server(Path(folder, "registry")) as server:
                    measure(server, Path(folder), rows)


def _measure_import(server: Server, folder: Path, rows: Sequence[data.Row]) -> None:
    file = folder / "skills.jsonl"
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    seconds, summary = _import(server, str(file))
    importing = 1000 * seconds / summary["created"]
    cores = os.cpu_count() or 1
    alone = {
        "one thread": _embedding_ms(server, 1),
        f"{cores} threads": _embedding_ms(server, cores),
    }
    print_table(
        [f"{summary['created']:,} skills in {seconds:.1f} s", "ms a skill", "Import against it"],
        [
            ["`import --approve`", f"{importing:.1f}", ""],
            *(
                [f"Embedding alone, {n}", f"{ms:.1f}", f"{importing / ms:.2f}"]
                for n, ms in alone.items()
            ),
        ],
    )
    print(f"\nPeak memory of the server: {server.memory_mb():.0f} MB")


def _measure_mirror(server: Server, folder: Path, rows: Sequence[data.Row]) -> None:
    repository = _repository_of(rows, folder / "repository")
    runs = {
        "First": _import(server, "--mirror", str(repository)),
        "Unchanged, from a checkout": _import(server, "--mirror", str(repository)),
        "Unchanged, from a URL": _import(server, "--mirror", repository.as_uri()),
    }
    first, _ = runs["First"]
    print_table(
        [
            f"`import --mirror` of {len(rows):,} folders",
            "New",
            "Refused",
            "Seconds",
            "Of the first",
        ],
        [
            [
                name,
                summary["created"],
                summary["refused"],
                f"{seconds:.1f}",
                f"{seconds / first:.3f}",
            ]
            for name, (seconds, summary) in runs.items()
        ],
    )


def _import(server: Server, *arguments: str) -> tuple[float, dict[str, Any]]:
    """The time includes the command's start."""
    command = [sys.executable, "-m", "skillyard", "import", "--approve", "--json", *arguments]
    variables = {"SKILLYARD_URL": server.url, "SKILLYARD_TOKEN": server.admin_token}
    started = time.perf_counter()
    done = subprocess.run(command, env=environment_with(variables), capture_output=True, text=True)
    seconds = time.perf_counter() - started
    if "created" not in (summary := json.loads(done.stdout or "{}")):
        raise SystemExit(done.stderr)
    return seconds, summary


def _embedding_ms(server: Server, threads: int) -> float:
    """With the server's own model, on a sample of the passages that it embedded."""
    with psycopg.connect(server.database_url) as connection:
        passages = [text for (text,) in connection.execute("SELECT passage FROM search_documents")]
    sample = random.Random(0).sample(passages, min(_EMBEDDED_SAMPLE, len(passages)))
    embedders = Embedders(Settings(embedding_threads=1))
    embedder = embedders.get(embedders.configured)
    started = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        shares = (sample[start::threads] for start in range(threads))
        list(pool.map(lambda share: embedder.embed(share, max_tokens=PASSAGE_TOKENS), shares))
    return 1000 * (time.perf_counter() - started) / len(sample)


def _repository_of(rows: Sequence[data.Row], root: Path) -> Path:
    for row in rows:
        skill = root / "skills" / row["name"]
        skill.mkdir(parents=True)
        (skill / "SKILL.md").write_bytes(row["text"].encode(errors="replace"))
    author = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.test")
    for command in (["init"], ["add", "--all"], ["commit", "--message=Add skills"], ["gc"]):
        subprocess.run(["git", "-C", str(root), *author, *command], check=True, capture_output=True)
    return root


if __name__ == "__main__":
    main()
