"""What the sandbox adds to a bare pytest run, and what a busy test costs search."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from app.settings import Settings
from app.skill_format import File
from app.skills.test_runs.reporter import OPTIONS
from app.skills.test_runs.running import run_with_settings
from benchmarks.support.harness import latencies_ms, print_table, registry_server

ONE_TEST = [File("tests/test_it.py", b"def test_it():\n    assert True\n")]
SKILLS = {
    "One test": ONE_TEST,
    "200 tests, and 1,000 files of 10 kB": [
        File("tests/test_it.py", b"".join(b"def test_%d(): pass\n" % n for n in range(200))),
        *(File(f"references/{n}.md", b"x" * 10_000) for n in range(1000)),
    ],
}
BUSY_SECONDS = 8
BUSY_TEST = f"""
import os, time
def test_it():
    end = time.monotonic() + {BUSY_SECONDS}
    for _ in range(4):
        os.fork()
    while time.monotonic() < end:
        pass
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=15)
    repeats = parser.parse_args().repeats
    print_table(
        ["Skill", "Bare pytest", "In the sandbox", "Added", "Most added", "Ratio"],
        [[name, *_overhead(files, repeats)] for name, files in SKILLS.items()],
    )
    _search_beside_a_busy_test()


def _overhead(files: Sequence[File], repeats: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        for file in files:
            path = Path(folder, file.path)
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(file.content)
        runs = (partial(_bare, folder), partial(_sandboxed, files))
        # The two take turns, so that a busy moment slows both. The first pair is a warm-up.
        pairs = [[_seconds(run) for run in runs] for _ in range(repeats + 1)][1:]
    bare, sandboxed = map(statistics.median, zip(*pairs, strict=True))
    worst = max(inside - outside for outside, inside in pairs)
    times = (bare, sandboxed, sandboxed - bare, worst)
    return [*(f"{seconds:.2f} s" for seconds in times), f"{sandboxed / bare:.2f}"]


def _bare(folder: str) -> None:
    # The sandbox has no plugins, and loading the installed ones would slow the baseline.
    variables = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-m", "pytest", *OPTIONS, "tests"]
    subprocess.run(command, cwd=folder, env=os.environ | variables, check=True, capture_output=True)


def _sandboxed(files: Sequence[File]) -> None:
    if (run := run_with_settings(Settings(), files)).state != "passed":
        raise SystemExit(f"{run.reason}\n{run.log}")


def _seconds(run: Callable[[], None]) -> float:
    started = time.perf_counter()
    run()
    return time.perf_counter() - started


def _search_beside_a_busy_test() -> None:
    with tempfile.TemporaryDirectory() as folder, registry_server(Path(folder)) as server:
        examples = Path(__file__).parents[2] / "examples/skills"
        server.skillyard("import", str(examples), "--approve")
        admin = server.connect()
        while admin.get("/v1/status")["jobs_pending"]:
            time.sleep(0.2)

        def search(label: str) -> dict[str, float]:
            tasks = [f"resolve the conflicts in {label} rebase number {n}" for n in range(200)]
            calls = {label: lambda task: admin.post("/v1/search", {"q": task})}
            return latencies_ms(calls, tasks)[label]

        idle = search("my")
        files = [{"path": "tests/test_it.py", "content": BUSY_TEST}]
        run = admin.post("/v1/test-runs", {"description": "Busy.", "body": "Busy.", "files": files})
        time.sleep(1.5)
        busy = search("our")
        if admin.get(f"/v1/test-runs/{run['id']}")["state"] != "queued":
            raise SystemExit("The busy test ended before the searches did.")
    print_table(
        ["Search", "Idle", "Beside 16 looping processes", "Ratio"],
        [
            [name, f"{idle[name]:.1f} ms", f"{busy[name]:.1f} ms", f"{busy[name] / idle[name]:.2f}"]
            for name in idle
        ],
    )


if __name__ == "__main__":
    main()
