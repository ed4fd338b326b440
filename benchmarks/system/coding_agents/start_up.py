"""What the prompt hook and `skillyard search` cost as whole processes, against bare Python."""

import argparse
import compileall
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path

from benchmarks.support.harness import print_table, registry_server

ROOT = Path(__file__).parents[3]
ALLOWANCE_MS = 60
PROMPTS = {
    "no skill": "Thanks, that is all for today.",
    "a skill": "I ran git reset --hard and lost my commits. Get them back.",
    "a skill with files": "Read this CSV file, which has odd delimiters and broken quotes.",
}
BARE, SEARCH = "`python -c pass`", "A search, on an open connection"


def measure(calls: dict[str, Callable[[], object]], rounds: int) -> dict[str, tuple[float, float]]:
    """Each call's median wall time, and processor time in child processes, in ms."""
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in calls}
    for _ in range(rounds + 1):
        for name, call in calls.items():
            wall, processor = time.perf_counter(), _processor_seconds()
            call()
            times[name].append((time.perf_counter() - wall, _processor_seconds() - processor))
    return {
        name: (
            1000 * statistics.median(wall for wall, _ in pairs[1:]),
            1000 * statistics.median(processor for _, processor in pairs[1:]),
        )
        for name, pairs in times.items()
    }


def _processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Commands:
    def __init__(self, home: Path, url: str, token: str) -> None:
        self._home = home
        self._environment = {"HOME": str(home), "PATH": os.defpath}
        self._environment |= {"SKILLYARD_URL": url, "SKILLYARD_TOKEN": token}

    def run(self, *command: str, stdin: str = "", **variables: str) -> str:
        environment = self._environment | variables
        return subprocess.check_output(
            command, input=stdin, env=environment, cwd=self._home, text=True
        )

    def skillyard(self, client: Path, *arguments: str) -> str:
        program = "from skillyard.cli import main; main()"
        return self.run(sys.executable, "-c", program, *arguments, PYTHONPATH=str(client))

    def prompt_hook(self, case: str) -> Callable[[], None]:
        settings = json.loads((self._home / ".claude/settings.json").read_bytes())
        command = settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]

        def call() -> None:
            event = {"session_id": str(uuid.uuid4()), "prompt": PROMPTS[case]}
            event |= {"cwd": str(self._home), "transcript_path": str(self._home / "log.jsonl")}
            output = self.run("/bin/sh", "-c", command, stdin=json.dumps(event))
            if ("<skill name=" in output) != (case != "no skill") or "--check" in output:
                raise SystemExit(f"For {case}, the hook printed: {output}")

        return call


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True, help="where the database stays")
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--against", type=Path, help="the `client` folder of another version")
    arguments = parser.parse_args()
    client = ROOT / "client"
    compileall.compile_dir(client, quiet=1)  # An installed package has its bytecode.
    with registry_server(arguments.work) as server, tempfile.TemporaryDirectory() as home:
        server.skillyard("import", "--approve", str(ROOT / "examples/skills"))
        token = server.token("agent")
        commands, http = Commands(Path(home), server.url, token), server.connect(token)
        commands.skillyard(client, "connect", "claude-code", "--install")
        search = ("search", PROMPTS["a skill"])
        calls: dict[str, Callable[[], object]] = {
            BARE: lambda: commands.run(sys.executable, "-c", "pass"),
            SEARCH: lambda: http.post("/v1/search", {"q": PROMPTS["a skill"]}),
            **{f"Prompt hook, {case}": commands.prompt_hook(case) for case in PROMPTS},
            "`skillyard search`": lambda: commands.skillyard(client, *search),
            "With options": lambda: commands.skillyard(client, *search, "--limit", "3", "--json"),
        }
        if other := arguments.against:
            calls["A search, other version"] = lambda: commands.skillyard(other.resolve(), *search)
        times = measure(calls, arguments.rounds)
    budget = times[BARE][0] + times[SEARCH][0] + ALLOWANCE_MS
    print_table(
        ["Median", "Wall, ms", "Processor, ms", f"Wall / (Python + search + {ALLOWANCE_MS} ms)"],
        [
            [name, f"{wall:.0f}", f"{processor:.0f}", f"{wall / budget:.2f}"]
            for name, (wall, processor) in times.items()
        ],
    )


if __name__ == "__main__":
    main()
