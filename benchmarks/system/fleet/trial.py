"""What each trial is given."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.system.fleet.endpoints import Endpoints
from benchmarks.system.fleet.load import Ledger, under_load
from benchmarks.system.fleet.processes import Fleet
from benchmarks.system.fleet.verdict import Verdict

WARM_UP_SECONDS = 5


@dataclass(frozen=True)
class Trial:
    folder: Path
    seconds: float
    think: float
    endpoints: Endpoints
    verdict: Verdict

    @contextmanager
    def load(self, fleet: Fleet) -> Iterator[Ledger]:
        """Afterwards, checks what must hold after any trial."""
        with under_load(fleet, self.endpoints, self.think) as ledger:
            time.sleep(WARM_UP_SECONDS)
            yield ledger
        self.verdict.nothing_lost(fleet, ledger, self.endpoints)
