"""Ending processes under load, rudely and politely."""

import os
import random
import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil

from app.infra.db.embedded.address import Address
from benchmarks.system.fleet.clients import NO_ANSWER
from benchmarks.system.fleet.processes import Process, running_fleet, wait_for
from benchmarks.system.fleet.trial import Trial

KILLS = {"api": 7, "worker": 6, "postmaster": 4, "backend": 3}


def kills(trial: Trial) -> None:
    """The database is the embedded one, so the fleet itself has to bring it back."""
    victims = [victim for victim, count in KILLS.items() for _ in range(count)]
    random.shuffle(victims)
    data = trial.folder / "data" / "postgres" / "data"
    with running_fleet(trial.folder) as fleet, trial.load(fleet):
        for victim in victims:
            time.sleep(random.uniform(0, 2 * trial.seconds / len(victims)))
            if victim in ("api", "worker"):
                process = random.choice(fleet.apis if victim == "api" else fleet.workers)
                process.kill()
                process.start()
                process.wait_until_ready()
            else:
                _kill_postgres(data, victim)
                time.sleep(0.5)
                back = wait_for(Address(data).accepts_connections, 60)
                trial.verdict.check(
                    back is not None,
                    f"Postgres is back {0.5 + (back or 0):.1f} s after its {victim}",
                )
        trial.verdict.note(f"Killed: {KILLS}")


def restarts(trial: Trial) -> None:
    """A rolling restart by SIGTERM, twice over."""
    with running_fleet(trial.folder) as fleet, trial.load(fleet) as ledger:
        stops = []
        for process in fleet.processes * 2:
            time.sleep(trial.seconds / 8)
            if process in fleet.apis:
                _wait_for_a_request(process)
            stops.append((process.url, time.monotonic()))
            process.child.terminate()
            code, took = process.child.wait(60), time.monotonic() - stops[-1][1]
            trial.verdict.check(code == 0, f"{process.name} left with {code} in {took:.1f} s")
            process.start()
            process.wait_until_ready()
        in_flight = [
            attempt
            for url, at in stops
            for attempt in ledger.attempts
            if attempt.url == url and attempt.sent < at < attempt.sent + attempt.seconds
        ]
        lost = sum(attempt.status == NO_ANSWER for attempt in in_flight)
        trial.verdict.check(
            in_flight and not lost, f"Of {len(in_flight)} requests in flight, {lost} were lost"
        )


def _wait_for_a_request(api: Process) -> None:
    port, process = int(api.url.rpartition(":")[2]), psutil.Process(api.child.pid)
    deadline = time.monotonic() + 5
    while time.monotonic() < deadline:
        if sum(c.laddr.port == port and bool(c.raddr) for c in process.net_connections()) > 1:
            return


def _kill_postgres(data: Path, victim: str) -> None:
    postmaster = psutil.Process(int((data / "postmaster.pid").read_text().partition("\n")[0]))
    pid = postmaster.pid
    if victim == "backend":
        # The oldest backend belongs to a pool, so it will not end by itself before it is killed.
        wait_for(lambda: _backends(postmaster), 30)
        pid = min(_backends(postmaster), key=psutil.Process.create_time).pid
    os.kill(pid, signal.SIGKILL)


def _backends(postmaster: psutil.Process) -> list[psutil.Process]:
    found = []
    for child in postmaster.children():
        with suppress(psutil.Error):
            if "[local]" in " ".join(child.cmdline()):
                found.append(child)
    return found
