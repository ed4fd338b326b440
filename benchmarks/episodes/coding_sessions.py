"""Import real logs of Claude Code and Codex, and compare the episodes with a count of the rows.

The count shares no code with the client. The memory is that of `skillyard import` as a process.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

from benchmarks.support.data import Row, add_data_argument, read
from benchmarks.support.harness import Server, environment_with, print_table, registry_server

_SETS = ("claude-code", "codex", "task-families")
_RESULT_TOKENS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_MESSAGE_TOKENS = (
    *("input_tokens", "output_tokens"),
    *("cache_read_input_tokens", "cache_creation_input_tokens"),
)
_MB = 1_000_000
# A child's peak memory starts at its parent's, so a small process starts the command.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_maxrss * (1 if sys.platform == "darwin" else 1024), used.ru_utime + used.ru_stime)
"""


@dataclass(frozen=True)
class Count:
    tool_calls: int
    tokens: int


@dataclass(frozen=True)
class Imported:
    summary: dict[str, Any]
    peak_mb: float
    processor_seconds: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_argument(parser)
    parser.add_argument("--megabytes", type=int, default=100, help="the size of the large log")
    parser.add_argument("--work", type=Path, help="an empty folder to keep the logs and database")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.work or Path(scratch)
        expected = {name: _write_logs(arguments.data, name, work / "logs") for name in _SETS}
        with registry_server(work / "registry") as server:
            first, again = _import(server, work / "logs"), _import(server, work / "logs")
            is_whole = _compare(server, expected)
            _write_large_log(arguments.data, work / "large.jsonl", arguments.megabytes)
            large = _import(server, work / "large.jsonl")
    imports = {"All logs": first, "All logs again": again, f"{arguments.megabytes} MB log": large}
    print_table(
        ("Import", "New", "Unchanged", "Refused", "Client's peak MB", "Client's processor s"),
        [
            (
                name,
                *(each.summary[key] for key in ("created", "unchanged", "refused")),
                f"{each.peak_mb:.0f}",
                f"{each.processor_seconds:.1f}",
            )
            for name, each in imports.items()
        ],
    )
    if not is_whole or any(each.summary["refused"] for each in imports.values()):
        raise SystemExit("Some episodes differ from their logs, or were refused.")


def _write_logs(data: Path, name: str, folder: Path) -> dict[str, Count]:
    """Returns the counts by session id."""
    (folder / name).mkdir(parents=True)
    counts = {}
    for number, session in enumerate(read(data, f"sessions/{name}")):
        rows = session["lines"]
        text = "".join(json.dumps(row) + "\n" for row in rows)
        (folder / name / f"{number}.jsonl").write_text(text)
        if name == "codex":
            counts[rows[0]["payload"]["id"]] = _count_codex(rows)
        else:
            ids = (row.get("sessionId") or row.get("session_id") for row in rows)
            counts[next(filter(None, ids))] = _count_claude(rows)
    return counts


def _count_claude(rows: list[Row]) -> Count:
    nested = [row["data"].get("message") for row in rows if row["type"] == "progress"]
    replies = [row["message"] for row in rows + nested if row and row["type"] == "assistant"]
    blocks = [block for reply in replies for block in reply["content"]]
    calls = {block["id"] for block in blocks if block["type"] == "tool_use"}
    if rows[-1]["type"] == "result":
        usages, fields = rows[-1]["modelUsage"], _RESULT_TOKENS
    else:
        usages, fields = {reply["id"]: reply["usage"] for reply in replies}, _MESSAGE_TOKENS
    tokens = sum(usage.get(field) or 0 for usage in usages.values() for field in fields)
    return Count(len(calls), tokens)


def _count_codex(rows: list[Row]) -> Count:
    items = [row["payload"] for row in rows if row["type"] == "response_item"]
    totals = [info["total_token_usage"] for row in rows if (info := row["payload"].get("info"))]
    return Count(sum(item["type"].endswith("_call") for item in items), totals[-1]["total_tokens"])


def _compare(server: Server, expected: dict[str, dict[str, Count]]) -> bool:
    connection = server.connect()
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for name, counts in expected.items():
        for id, count in counts.items():
            episode = connection.get(f"/v1/episodes/default/{id}")
            calls = sum(step["action"]["name"] != "respond" for step in episode["steps"])
            stored = Count(calls, (episode["tokens"] or {}).get("total", 0))
            if stored != count:
                print(f"{id}: the log has {count}, and the episode {stored}", file=sys.stderr)
            totals[name].update(
                {
                    "Logs": 1,
                    "Equal in both counts": stored == count,
                    "Tool calls": count.tool_calls,
                    "Stored as steps": stored.tool_calls,
                    "Tokens": count.tokens,
                    "Stored tokens": stored.tokens,
                }
            )
    rows = [(name, *(f"{n:,}" for n in total.values())) for name, total in totals.items()]
    print_table(("Set", *totals[_SETS[0]]), rows)
    return all(total["Logs"] == total["Equal in both counts"] for total in totals.values())


def _write_large_log(data: Path, path: Path, megabytes: int) -> None:
    with path.open("w") as log:
        for line in _lines_of_one_session(data):
            log.write(line)
            if log.tell() >= megabytes * _MB:
                return


def _lines_of_one_session(data: Path) -> Iterator[str]:
    """The real Claude Code logs end to end and over again, with ids that make no row a repeat."""
    for copy, session in enumerate(cycle(read(data, "sessions/claude-code"))):
        for row in session["lines"]:
            own = {"sessionId": "large", "uuid": f"{copy}-{row.get('uuid')}"}
            line = json.dumps(row | own) + "\n"
            yield line.replace('"toolu_', f'"toolu_{copy}').replace('"msg_', f'"msg_{copy}')


def _import(server: Server, path: Path) -> Imported:
    variables = {"SKILLYARD_URL": server.url, "SKILLYARD_TOKEN": server.admin_token}
    command = [sys.executable, "-m", "skillyard", "import", os.fspath(path), "--json"]
    printed = subprocess.check_output(
        [sys.executable, "-c", _MEASURE, *command], env=environment_with(variables), text=True
    )
    summary, _, measures = printed.strip().rpartition("\n")
    peak, seconds = map(float, measures.split())
    return Imported(json.loads(summary), peak / _MB, seconds)


if __name__ == "__main__":
    main()
