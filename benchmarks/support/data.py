"""Readers for the folder that a benchmark takes as `--data`: JSON Lines, plain or xz.

Each file ends in `.jsonl` or `.jsonl.xz`, and its rows have these fields:

- `skills/library-*`: `name` (unique), `text` (a SKILL.md), `repo`
- `skills/queries`: `set`, `query`, `relevant` (names in the library)
- `skills/evals`: `name`, `text` (an evals.json)
- `skills/webarena-skill-descriptions`: `name`, `description`, `site`
- `skills/induced-notes`: `name`, `description`, `body`, `source_task`
- `episodes/webarena-tasks`: `task`, `template`, `slots`, `sites`
- any other `episodes/*`: `id`, `domain`, `task`, `success`, `group`, `meta`, and `steps` with
  `observation`, `thought`, `action` and `result`
- `outcomes/supabase`: `task`, `task_id`, `config`, `model`, `arm` (`with` or `without`), `success`
- `sessions/*`: `lines` (a coding agent's log), with the oldest session first
"""

import argparse
import json
import lzma
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def add_data_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data")


def read_rows(path: Path) -> Iterator[Row]:
    opener = lzma.open if path.suffix == ".xz" else open
    with opener(path, "rt", encoding="utf-8") as lines:
        yield from (json.loads(line) for line in lines if line.strip())


def find_files(data: Path, pattern: str) -> list[Path]:
    """The files for a pattern without its suffix, such as `skills/library-*`."""
    paths = sorted([*data.glob(f"{pattern}.jsonl"), *data.glob(f"{pattern}.jsonl.xz")])
    if not paths:
        raise SystemExit(f"{data} holds no {pattern}.jsonl or {pattern}.jsonl.xz. Check --data.")
    return paths


def read(data: Path, pattern: str) -> Iterator[Row]:
    for path in find_files(data, pattern):
        yield from read_rows(path)


def library(data: Path) -> Iterator[Row]:
    """Public skills: `name`, `text` (the SKILL.md) and `repo`."""
    return read(data, "skills/library-*")


def queries(data: Path) -> list[Row]:
    """Labelled tasks: `set`, `query` and `relevant` (names in the library)."""
    return list(read(data, "skills/queries"))
