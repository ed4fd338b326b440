"""Two API processes and two workers. A trial restarts them as a supervisor would."""

import json
import secrets
import socket
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

from app.settings import MIB
from benchmarks.support.harness import Connection, environment_with

ADMIN_TOKEN = secrets.token_urlsafe(32)
_COMMAND = (sys.executable, "-m", "app.cli")


class Process:
    def __init__(self, name: str, folder: Path, variables: Mapping[str, str], *, api: bool) -> None:
        port = free_port()
        self.name = name
        self.url = f"http://127.0.0.1:{port}"
        self.log = folder / f"{name}.log"
        self._arguments = ["serve", "--no-worker", "--port", str(port)] if api else ["worker"]
        self._variables = variables
        self.start()

    def start(self) -> None:
        with self.log.open("a") as log:
            self._starts = self._greetings()
            # Each process has its own session, so that a Ctrl-C reaches only the benchmark, which
            # then stops them.
            self.child = subprocess.Popen(
                [*_COMMAND, *self._arguments],
                env=self._variables,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def wait_until_ready(self) -> None:
        wait_for(lambda: self._greetings() > self._starts or self.child.poll() is not None, 240)
        if self._greetings() == self._starts:
            raise SystemExit(f"{self.name} did not start: {self.log.read_text()[-2000:]}")

    def kill(self) -> None:
        self.child.kill()
        self.child.wait()

    def memory_mb(self) -> float:
        return float(psutil.Process(self.child.pid).memory_info().rss / MIB)

    def _greetings(self) -> int:
        return self.log.read_text().count("Ctrl-C stops it.")


class Fleet:
    def __init__(self, folder: Path, settings: Mapping[str, str], apis: int, workers: int) -> None:
        folder.mkdir(exist_ok=True)
        self._variables = variables = _variables(folder, settings)
        # The processes start together on an empty database, so that they race to migrate it.
        self.apis = [Process(f"api-{n}", folder, variables, api=True) for n in range(apis)]
        self.workers = [
            Process(f"worker-{n}", folder, variables, api=False) for n in range(workers)
        ]
        self.processes = [*self.apis, *self.workers]

    def admin(self, api: int = 0) -> Connection:
        return Connection(self.apis[api].url, ADMIN_TOKEN)

    def metrics(self, api: int = 0) -> dict[str, float]:
        reply = httpx.get(
            f"{self.apis[api].url}/metrics",
            headers={"Authorization": f"Bearer {ADMIN_TOKEN}"},
            trust_env=False,
            timeout=30,
        )
        lines = (line.rsplit(" ", 1) for line in reply.text.splitlines())
        return {line[0]: float(line[1]) for line in lines if line[0].startswith("skillyard_")}

    def command(self, *arguments: str | Path) -> bool:
        """An operator's command, with the fleet's settings. Whether it succeeded."""
        return _run(self._variables, arguments)

    def tracebacks(self) -> Counter[str]:
        """Counts the last line of each traceback in the logs."""
        found: Counter[str] = Counter()
        for process in self.processes:
            for line in process.log.read_text().splitlines():
                if "Traceback" in line:
                    text = json.loads(line).get("exception", line) if line[0] == "{" else line
                    found[text.splitlines()[-1][:160]] += 1
        return found


@contextmanager
def running_fleet(
    folder: Path, apis: int = 2, workers: int = 2, **settings: str
) -> Iterator[Fleet]:
    fleet = Fleet(folder, settings, apis, workers)
    try:
        for process in fleet.processes:
            process.wait_until_ready()
        yield fleet
    finally:
        for process in fleet.processes:
            process.child.terminate()
        for process in fleet.processes:
            try:
                process.child.wait(90)
            except subprocess.TimeoutExpired:
                process.kill()


def operator_command(folder: Path, *arguments: str | Path, **settings: str) -> bool:
    return _run(_variables(folder, settings), arguments)


def wait_for(condition: Callable[[], object], seconds: float) -> float | None:
    """How long it took, or None if it never came true."""
    started = time.monotonic()
    while not condition():
        if time.monotonic() - started > seconds:
            return None
        time.sleep(0.25)
    return time.monotonic() - started


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def _variables(folder: Path, settings: Mapping[str, str]) -> dict[str, str]:
    values = {"data_dir": str(folder / "data"), "admin_token": ADMIN_TOKEN, **settings}
    return environment_with({f"SKILLYARD_{name.upper()}": value for name, value in values.items()})


def _run(variables: Mapping[str, str], arguments: tuple[str | Path, ...]) -> bool:
    result = subprocess.run([*_COMMAND, *arguments], env=variables, capture_output=True, text=True)
    if result.returncode:
        print(result.stdout, result.stderr, file=sys.stderr)
    return result.returncode == 0
