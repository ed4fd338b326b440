"""python -m benchmarks.evidence.trials [--only PART ...] [--repeats N]"""

import argparse

from benchmarks.evidence.trials import fleet, served, single

PARTS = ["single", "fleet", "http"]


def main() -> None:
    parser = argparse.ArgumentParser(description="Simulate agents in trials.")
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS, metavar="PART")
    parser.add_argument("--repeats", type=int, default=500)
    arguments = parser.parse_args()
    if "single" in arguments.only:
        single.report(arguments.repeats)
    if "fleet" in arguments.only:
        fleet.report(task_types=arguments.repeats // 5)
    if "http" in arguments.only:
        served.report()


if __name__ == "__main__":
    main()
