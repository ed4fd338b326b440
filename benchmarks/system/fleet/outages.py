"""Something that the fleet needs goes away for a while, and comes back."""

import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.system.fleet.clients import Attempt
from benchmarks.system.fleet.databases import postgres
from benchmarks.system.fleet.load import Ledger
from benchmarks.system.fleet.processes import Fleet, running_fleet, wait_for
from benchmarks.system.fleet.relay import Relay
from benchmarks.system.fleet.trial import Trial
from benchmarks.system.fleet.verdict import summary

# Noticing a fault takes one timeout, and after that answers should be immediate. So no request may
# take longer than this.
LONGEST_SECONDS = 8
USUAL_SECONDS = 0.5
RECOVERY_SECONDS = 15


def database_away(trial: Trial) -> None:
    with (
        postgres(trial.folder / "postgres") as database,
        Relay(database.data) as relay,
        running_fleet(trial.folder, database_url=relay.url) as fleet,
        trial.load(fleet) as ledger,
    ):
        _outage(trial, ledger, "Postgres stopped", database.stop, database.start)
        _outage(trial, ledger, "Postgres silent", relay.freeze, relay.thaw)


def disk_full(trial: Trial) -> None:
    """Fills a small, separate disk. Mounting that disk needs root."""
    with (
        _small_disk(trial.folder / "disk") as disk,
        running_fleet(trial.folder, data_dir=str(disk / "data")) as fleet,
        trial.load(fleet) as ledger,
    ):
        ballast = disk / "ballast"

        def fill() -> None:
            with suppress(OSError), ballast.open("ab", buffering=0) as file:
                while True:
                    file.write(bytes(1 << 20))

        during = _outage(trial, ledger, "Disk full", fill, ballast.unlink, meanwhile=fill)
        trial.verdict.check(any(a.status == 503 for a in during), "The full disk was felt")


def models_hang(trial: Trial) -> None:
    endpoints, verdict = trial.endpoints, trial.verdict
    with (
        running_fleet(
            trial.folder,
            embedding_url=endpoints.url,
            embedding_model="remote",
            chat_url=endpoints.url,
            chat_timeout_seconds="5",
        ) as fleet,
        trial.load(fleet) as ledger,
    ):
        inductions = []

        def hang() -> None:
            endpoints.models_hang = True
            inductions.append(_induce(fleet))

        def answer() -> None:
            endpoints.models_hang = False

        during = _outage(trial, ledger, "Models hanging", hang, answer)
        verdict.check(all(200 <= a.status < 300 for a in during), "Every request was served")
        delay = max(
            endpoints.announced.get(key, at) - at for key, at in ledger.pending.copy().items()
        )
        verdict.check(delay < LONGEST_SECONDS, f"No webhook waited more than {delay:.1f} s")
        verdict.note(f"The induction begun meanwhile: {_outcome(fleet, inductions[0])}")
        after = _outcome(fleet, _induce(fleet))
        verdict.check(after[0] == "done", f"The next induction: {after}")


def _outage(
    trial: Trial,
    ledger: Ledger,
    name: str,
    begin: Callable[[], object],
    end: Callable[[], object],
    meanwhile: Callable[[], object] = lambda: None,
) -> list[Attempt]:
    began = time.monotonic()
    begin()
    while time.monotonic() < began + trial.seconds:
        time.sleep(0.5)
        meanwhile()
    ended = time.monotonic()
    end()
    time.sleep(RECOVERY_SECONDS + 5)

    during = ledger.between(began, ended)
    seconds = sorted(attempt.seconds for attempt in during)
    trial.verdict.check(
        all(attempt.status == 503 or 200 <= attempt.status < 300 for attempt in during)
        and seconds[-1] < LONGEST_SECONDS
        and seconds[len(seconds) // 2] < USUAL_SECONDS,
        f"{name}: {summary(during)}",
    )
    after = ledger.between(ended, time.monotonic())
    recovery = max((attempt.sent for attempt in after if attempt.code), default=ended) - ended
    trial.verdict.check(
        after and recovery < RECOVERY_SECONDS, f"Answers were whole again after {recovery:.1f} s"
    )
    return during


def _induce(fleet: Fleet) -> int:
    return int(fleet.admin().post("/v1/inductions", {"method": "notes", "max_episodes": 2})["id"])


def _outcome(fleet: Fleet, induction: int) -> tuple[str, str | None]:
    admin, path = fleet.admin(), f"/v1/inductions/{induction}"
    wait_for(lambda: admin.get(path)["state"] in ("done", "failed"), 90)
    reply = admin.get(path)
    return reply["state"], reply.get("detail")


@contextmanager
def _small_disk(folder: Path) -> Iterator[Path]:
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", folder]).returncode:
        raise SystemExit("This trial mounts a small tmpfs, so run it as root.")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
