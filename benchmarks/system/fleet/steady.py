"""Load with no fault: on the embedded database, behind PgBouncer, and with a replica."""

import time

import numpy as np

from benchmarks.system.fleet.databases import pgbouncer, postgres, streaming_replica
from benchmarks.system.fleet.processes import Fleet, running_fleet
from benchmarks.system.fleet.relay import Relay
from benchmarks.system.fleet.trial import Trial
from benchmarks.system.fleet.verdict import summary

MAX_GROWTH = 1.05


def load(trial: Trial) -> None:
    with running_fleet(trial.folder) as fleet, trial.load(fleet) as ledger:
        samples = []
        for _ in range(100):
            time.sleep(trial.seconds / 100)
            samples.append([process.memory_mb() for process in fleet.processes])
        fifths = np.array(samples).reshape(5, 20, -1).mean(axis=1).T
        for process, memory in zip(fleet.processes, fifths, strict=True):
            trial.verdict.check(
                memory[-1] <= MAX_GROWTH * memory[1],
                f"Memory of {process.name} is flat after the first fifth: {memory.round()} MiB",
            )
        trial.verdict.check(all(200 <= a.status < 300 for a in ledger.attempts), "No retry")


def pooled(trial: Trial) -> None:
    with (
        postgres(trial.folder / "postgres") as database,
        Relay(database.data) as relay,
        pgbouncer(relay, trial.folder) as url,
        running_fleet(trial.folder, database_url=url) as fleet,
        trial.load(fleet) as ledger,
    ):
        time.sleep(trial.seconds)
        trial.verdict.check(fleet.command("backup", trial.folder / "backup.zip"), "`backup` works")
        trial.verdict.check(all(200 <= a.status < 300 for a in ledger.attempts), "No retry")


def replica(trial: Trial) -> None:
    with (
        postgres(trial.folder / "primary") as primary,
        streaming_replica(primary.data, trial.folder / "replica") as standby,
        Relay(standby.data) as relay,
        running_fleet(
            trial.folder, database_url=primary.url, database_replica_url=relay.url
        ) as fleet,
        trial.load(fleet) as ledger,
    ):
        phases = {
            "streaming": relay.thaw,
            "frozen": relay.freeze,
            "thawed": relay.thaw,
            "stopped": standby.stop,
            "started": standby.start,
        }
        for phase, change in phases.items():
            change()
            started, before = time.monotonic(), _ranked_on_replica(fleet)
            time.sleep(trial.seconds / len(phases))
            used = _ranked_on_replica(fleet) - before
            searches = [a for a in ledger.between(started, time.monotonic()) if a.kind == "search"]
            trial.verdict.check(
                (used > len(searches) / 2) == (phase not in ("frozen", "stopped")),
                f"Replica {phase}: it ranked {used:.0f} of {summary(searches)}",
            )
        trial.verdict.check(all(200 <= a.status < 300 for a in ledger.attempts), "No retry")


def _ranked_on_replica(fleet: Fleet) -> float:
    name = 'skillyard_replica_searches_total{outcome="used"}'
    return sum(fleet.metrics(api).get(name, 0) for api in range(len(fleet.apis)))
