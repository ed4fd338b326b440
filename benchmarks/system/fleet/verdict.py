"""What must hold after any trial."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from benchmarks.support.harness import Connection
from benchmarks.system.fleet.clients import Attempt
from benchmarks.system.fleet.endpoints import Endpoints
from benchmarks.system.fleet.load import SKILLS, Ledger, Published
from benchmarks.system.fleet.processes import Fleet, wait_for

SETTLE_SECONDS = 180


class Verdict:
    def __init__(self) -> None:
        self.passed = True

    def check(self, holds: object, claim: str) -> None:
        print(f"{'ok' if holds else 'FAILED':<8}{claim}", flush=True)
        self.passed = self.passed and bool(holds)

    def note(self, figure: str) -> None:
        print(f"{'':<8}{figure}", flush=True)

    def nothing_lost(self, fleet: Fleet, ledger: Ledger, endpoints: Endpoints) -> None:
        self.note(summary(ledger.attempts))
        self.check(all(attempt.status != 500 for attempt in ledger.attempts), "No 500")
        self.check(not ledger.refusals, f"Every call succeeded in the end {ledger.refusals[:3]}")
        self.check(not ledger.unfound, f"The next search found each new skill {ledger.unfound[:3]}")
        self._writes_are_whole(fleet.admin(), ledger)
        admin = fleet.admin()
        settled = wait_for(lambda: not admin.get("/v1/status")["jobs_pending"], SETTLE_SECONDS)
        self.check(
            settled is not None and not fleet.metrics()["skillyard_jobs_failed"],
            f"Every job finished, within {settled or 0:.0f} s more",
        )
        self._episodes_are_whole(admin, ledger)
        self.check(
            ledger.pending.keys() == endpoints.announced.keys(),
            f"A webhook announced each of {len(ledger.pending):,} pending versions",
        )
        self.check(all(p.child.poll() is None for p in fleet.processes), "Every process lives")
        self.check(fleet.command("verify"), "`verify` passes")
        self.check(not (found := fleet.tracebacks()), f"No traceback in the logs {dict(found)}")

    def _writes_are_whole(self, admin: Connection, ledger: Ledger) -> None:
        names = {item["name"] for item in every(admin, "/v1/skills")}
        names |= {version.name for version in ledger.published}
        stored, logged, gaps = [], [], []
        for name in names:
            versions = list(every(admin, f"{SKILLS}/{name}/versions"))
            stored += [Published(name, item["version"], item["digest"]) for item in versions]
            logged += [(name, item["id"]) for item in every(admin, f"{SKILLS}/{name}/experiences")]
            if sorted(item["version"] for item in versions) != list(range(1, len(versions) + 1)):
                gaps.append(name)
        self.check(not gaps, f"The versions of {len(names):,} skills are consecutive {gaps[:3]}")
        self.check(
            sorted(stored) == sorted(ledger.published),
            f"{len(ledger.published):,} versions acknowledged, and just those stored",
        )
        self.check(
            sorted(logged) == sorted(ledger.reported),
            f"{len(ledger.reported):,} reports acknowledged, and just those stored",
        )

    def _episodes_are_whole(self, admin: Connection, ledger: Ledger) -> None:
        steps = {item["id"]: item["step_count"] for item in every(admin, "/v1/episodes")}
        self.check(
            all(steps.get(trace) == count for trace, count in ledger.traced.items()),
            f"{len(ledger.traced):,} traces acknowledged, each an episode with all its steps",
        )
        used = {item["name"]: item["used"] for item in every(admin, "/v1/usage")}
        self.check(
            all(used[name] >= count for name, count in Counter(ledger.used).items()),
            f"Usage counts the skills of {len(ledger.used):,} coding sessions",
        )


def every(connection: Connection, path: str) -> Iterator[Any]:
    cursor = ""
    while True:
        page = connection.get(f"{path}?limit=1000{cursor}")
        yield from page["items"]
        if not page.get("next_cursor"):
            return
        cursor = f"&cursor={page['next_cursor']}"


def summary(attempts: Sequence[Attempt]) -> str:
    if not attempts:
        return "no requests"
    outcomes = Counter(f"{a.status or 'no answer'} {a.code}".strip() for a in attempts)
    median, p99, most = np.percentile([1000 * a.seconds for a in attempts], [50, 99, 100])
    return (
        f"{len(attempts):,} requests; median {median:.0f} ms, p99 {p99:,.0f}, "
        f"longest {most:,.0f}; {dict(outcomes.most_common())}"
    )
