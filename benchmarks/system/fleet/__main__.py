"""python -m benchmarks.system.fleet TRIAL. It exits with 1 if a check fails, and then keeps the
logs.
"""

import argparse
import shutil
import signal
import tempfile
from pathlib import Path

from benchmarks.system.fleet import kills, outages, restoring, steady
from benchmarks.system.fleet.endpoints import Endpoints
from benchmarks.system.fleet.trial import Trial
from benchmarks.system.fleet.verdict import Verdict

# Each scenario, with the seconds that its load or its fault lasts.
TRIALS = {
    "load": (steady.load, 300),
    "pgbouncer": (steady.pooled, 60),
    "replica": (steady.replica, 75),
    "kills": (kills.kills, 80),
    "restarts": (kills.restarts, 16),
    "database-away": (outages.database_away, 30),
    "disk-full": (outages.disk_full, 30),
    "models-hang": (outages.models_hang, 30),
    "backup": (restoring.backup, 45),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=TRIALS)
    parser.add_argument("--seconds", type=float, help="Instead of the trial's own length.")
    parser.add_argument("--think", type=float, default=2, help="A client's mean pause, in seconds.")
    arguments = parser.parse_args()
    # SIGTERM raises an exception, so that the processes are stopped and the small disk is
    # unmounted.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    run, seconds = TRIALS[arguments.trial]
    # Not TMPDIR, which may be too long for a socket's path.
    folder, verdict = Path(tempfile.mkdtemp(prefix="skillyard-fleet-", dir="/tmp")), Verdict()
    with Endpoints() as endpoints:
        run(Trial(folder, arguments.seconds or seconds, arguments.think, endpoints, verdict))
    if not verdict.passed:
        raise SystemExit(f"The trial failed. Its logs are in {folder}.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
