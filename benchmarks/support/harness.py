"""A real server in a process of its own, and the means to time requests to it."""

import http.client
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeVar
from urllib.parse import urlsplit

import numpy as np
import psutil

from app.access.operator import admin_token_path
from app.infra.db.embedded import embedded_postgres
from app.settings import MIB, Settings

Item = TypeVar("Item")


class Connection:
    """One kept-alive connection. Plain `http.client`, so that timings hold little of the client."""

    def __init__(self, url: str, token: str = "") -> None:
        self._http = http.client.HTTPConnection(urlsplit(url).netloc, timeout=600)
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._last_used = time.monotonic()

    def request(self, method: str, path: str, body: object = None) -> Any:
        # Uvicorn drops a connection that has been idle for five seconds.
        if time.monotonic() - self._last_used > 2:
            self._http.close()
        content = None if body is None else json.dumps(body).encode()
        self._http.request(method, path, content, self._headers)
        response = self._http.getresponse()
        reply = response.read()
        self._last_used = time.monotonic()
        if response.status >= 400:
            raise RuntimeError(f"{method} {path} answered {response.status}: {reply.decode()}")
        return json.loads(reply) if reply else None

    def get(self, path: str) -> Any:
        return self.request("GET", path)

    def post(self, path: str, body: object) -> Any:
        return self.request("POST", path, body)


@dataclass(frozen=True)
class Server:
    url: str
    pid: int
    admin_token: str = ""
    database_url: str = ""

    def connect(self, token: str | None = None) -> Connection:
        return Connection(self.url, token or self.admin_token)

    def token(self, role: str, *namespaces: str, name: str | None = None) -> str:
        request = {"name": name or role, "role": role, "namespaces": list(namespaces) or None}
        return str(self.connect().post("/v1/tokens", request)["token"])

    def memory_mb(self) -> float:
        """Resident now, or at its peak where the system records that."""
        status = Path(f"/proc/{self.pid}/status")
        peak = re.search(r"VmHWM:\s+(\d+)", status.read_text()) if status.exists() else None
        return (int(peak[1]) * 1024 if peak else psutil.Process(self.pid).memory_info().rss) / MIB

    def skillyard(self, *arguments: str) -> None:
        """Run the client's command as the admin."""
        variables = {"SKILLYARD_URL": self.url, "SKILLYARD_TOKEN": self.admin_token}
        command = Path(sys.executable).with_name("skillyard")
        subprocess.run([command, *arguments], env=environment_with(variables), stdout=sys.stderr)


@contextmanager
def registry_server(folder: Path, **settings: str) -> Iterator[Server]:
    """Skillyard on the embedded Postgres in `folder`, which keeps its data between runs."""
    variables = {f"SKILLYARD_{name.upper()}": value for name, value in settings.items()}
    variables["SKILLYARD_DATA_DIR"] = str(folder)
    with (
        embedded_postgres(folder, Settings().cache_dir) as database_url,
        python_server(["-m", "app.cli", "serve", "--port", "0"], variables) as server,
    ):
        token = admin_token_path(Settings(data_dir=folder)).read_text().strip()
        yield Server(server.url, server.pid, token, database_url)


@contextmanager
def python_server(arguments: Sequence[str], variables: Mapping[str, str]) -> Iterator[Server]:
    """Run a server that prints its URL once it listens, and stop it afterwards."""
    command = [sys.executable, *arguments]
    with (
        _log_without_requests() as log,
        subprocess.Popen(
            command, env=environment_with(variables), stdout=subprocess.PIPE, stderr=log, text=True
        ) as process,
    ):
        try:
            urls = (re.search(r"http://\S+", line) for line in process.stdout or ())
            if (url := next(filter(None, urls), None)) is None:
                raise SystemExit(f"{' '.join(arguments)} did not start.")
            yield Server(url[0], process.pid)
        finally:
            process.terminate()


def latencies_ms(
    calls: Mapping[str, Callable[[Item], object]], items: Sequence[Item]
) -> dict[str, dict[str, float]]:
    """Each call's median and p95. The calls take turns, so that a busy moment slows them all."""
    for item in items[:20]:
        for call in calls.values():
            call(item)
    times: dict[str, list[float]] = {name: [] for name in calls}
    for item in items:
        for name, call in calls.items():
            started = time.perf_counter()
            call(item)
            times[name].append((time.perf_counter() - started) * 1000)
    return {
        name: {"median": float(np.median(values)), "p95": float(np.percentile(values, 95))}
        for name, values in times.items()
    }


def per_second(
    new_client: Callable[[], Callable[[Item], object]], items: Sequence[Item], clients: int
) -> float:
    """The rate at which `clients` threads, each with a call of its own, get through the items."""
    queue = iter(items)

    def work(_: int) -> None:
        call = new_client()
        for item in queue:
            call(item)

    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(work, range(clients)))
    return len(items) / (time.perf_counter() - started)


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """In Markdown, ready for the docs."""
    print()
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


@contextmanager
def _log_without_requests() -> Iterator[IO[str]]:
    """A file for the server's usual log. All but its request lines are printed at the end."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        try:
            yield log
        finally:
            log.seek(0)
            sys.stderr.writelines(line for line in log if '"app.requests"' not in line)


def environment_with(variables: Mapping[str, str]) -> dict[str, str]:
    # SKILLYARD_* variables are not inherited, since they could point to the user's own registry.
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("SKILLYARD_") or name == "SKILLYARD_CACHE_DIR"
    }
    return inherited | dict(variables)
