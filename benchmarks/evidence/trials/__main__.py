"""python -m benchmarks.evidence.trials [--only PART ...] [--repeats N] [--data FOLDER]"""

import argparse
from collections.abc import Callable
from pathlib import Path

from benchmarks.evidence.trials import costs, faults, fleet, replays, served, single, speed, thin

PARTS = ["single", "replays", "costs", "thin", "fleet", "http", "faults", "speed"]


def main() -> None:
    parser = argparse.ArgumentParser(description="Simulate agents in trials.")
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS, metavar="PART")
    parser.add_argument("--repeats", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=10_000, help="tune on lower ones")
    parser.add_argument("--data", type=Path, help="public data, for `replays` and `costs`")
    parser.add_argument("--against", type=Path, help="another checkout, for `speed`")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.repeats)
    parts: dict[str, Callable[[], None]] = {
        "single": lambda: single.report(single.SCENARIOS, seeds),
        "replays": lambda: single.report(replays.scenarios(arguments.data), seeds),
        "costs": lambda: costs.report(arguments.data, seeds),
        "thin": lambda: thin.report(seeds),
        "fleet": lambda: fleet.report(task_types=arguments.repeats // 10),
        "http": served.report,
        "faults": faults.report,
        "speed": lambda: speed.report(arguments.against),
    }
    for name in arguments.only:
        if arguments.data is None and name in ("replays", "costs"):
            print(f"\nThe part `{name}` needs --data, and is left out.")
        else:
            parts[name]()


if __name__ == "__main__":
    main()
