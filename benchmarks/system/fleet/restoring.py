"""Backups of an embedded database under load, restored into outside ones."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from benchmarks.system.fleet.databases import postgres
from benchmarks.system.fleet.load import SKILLS, Ledger, Published, some_task
from benchmarks.system.fleet.processes import Fleet, operator_command, running_fleet
from benchmarks.system.fleet.trial import Trial
from benchmarks.system.fleet.verdict import every, summary

SEARCHES = 100


def backup(trial: Trial) -> None:
    """Takes two backups, since search results keep changing while a registry is written to.

    One is taken during writes, and must hold all that had been acknowledged. The other is taken
    during searches alone, and must answer each of them as the original did.
    """
    verdict, tasks = trial.verdict, [some_task() for _ in range(SEARCHES)]
    with running_fleet(trial.folder) as fleet:
        with trial.load(fleet) as ledger:
            time.sleep(trial.seconds)
            before = Ledger(published=ledger.published[:], reported=ledger.reported[:])
            began = time.monotonic()
            verdict.check(fleet.command("backup", trial.folder / "busy.zip"), "Backup amid writes")
            during = ledger.between(began, time.monotonic())
            verdict.check(all(200 <= a.status < 300 for a in during), summary(during))
        with ThreadPoolExecutor() as pool:
            quiet = pool.submit(fleet.command, "backup", trial.folder / "quiet.zip")
            answers = _search(fleet, tasks)
            while not quiet.done():
                answers = _search(fleet, tasks)
        versions, logs = _contents(fleet)

    with _restored(trial, "busy") as copy:
        own_versions, own_logs = _contents(copy)
        verdict.check(
            set(before.published) <= own_versions <= versions
            and set(before.reported) <= own_logs.keys()
            and all(logs.get(key) == entry for key, entry in own_logs.items()),
            f"It has all {len(before.published):,} versions and {len(before.reported):,} reports "
            f"from before it, unaltered, among {len(own_versions):,} and {len(own_logs):,}",
        )
    with _restored(trial, "quiet") as copy:
        verdict.check(_contents(copy) == (versions, logs), "The same digests and logs")
        same = sum(a == b for a, b in zip(answers, _search(copy, tasks), strict=True))
        verdict.check(same == SEARCHES, f"{same} of {SEARCHES} searches give the same reply")


@contextmanager
def _restored(trial: Trial, name: str) -> Iterator[Fleet]:
    folder = trial.folder / name
    with postgres(folder) as target:
        done = operator_command(folder, "restore", f"{folder}.zip", database_url=target.url)
        with running_fleet(folder, apis=1, workers=0, database_url=target.url) as copy:
            trial.verdict.check(
                done and copy.command("verify"), f"{name}.zip restores and verifies"
            )
            yield copy


def _contents(fleet: Fleet) -> tuple[set[Published], dict[tuple[str, int], Any]]:
    admin, versions, logs = fleet.admin(), set(), {}
    for name in [skill["name"] for skill in every(admin, "/v1/skills")]:
        for item in every(admin, f"{SKILLS}/{name}/versions"):
            versions.add(Published(name, item["version"], item["digest"]))
        for entry in every(admin, f"{SKILLS}/{name}/experiences"):
            logs[name, entry["id"]] = entry
    return versions, logs


def _search(fleet: Fleet, tasks: Sequence[str]) -> list[Any]:
    admin = fleet.admin()
    return [admin.post("/v1/search", {"q": task, "min_confidence": 0}) for task in tasks]
