"""python -m benchmarks.retrieval.recall --data FOLDER --work FOLDER [--only PART ...]"""

import argparse
from pathlib import Path

from benchmarks.retrieval.recall import privacy, quality, speed
from benchmarks.retrieval.search.loading import load
from benchmarks.support import data
from benchmarks.support.harness import registry_server

REPORTS = {
    "webarena": quality.report_webarena,
    "other-states": quality.report_other_states,
    "silence": quality.report_silence,
    "privacy": privacy.report_privacy,
}
PARTS = [*REPORTS, "fill", "speed"]


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure recall through HTTP.")
    data.add_data_argument(parser)
    parser.add_argument(
        "--work", type=Path, required=True, help="where the loaded databases stay between runs"
    )
    parser.add_argument(
        "--only", nargs="*", choices=PARTS, default=PARTS, help="`speed` needs `fill` once"
    )
    arguments = parser.parse_args()
    folder, work = arguments.data, arguments.work

    if reports := [report for name, report in REPORTS.items() if name in arguments.only]:
        with registry_server(work / "runs") as server:
            for report in reports:
                report(server, folder)
    if {"fill", "speed"} & set(arguments.only):
        with registry_server(work / "library") as small, registry_server(work / "steps") as large:
            if "fill" in arguments.only:
                load(small, folder)
                speed.fill(small, large, folder)
            if "speed" in arguments.only:
                speed.report_speed(small, large, folder)


if __name__ == "__main__":
    main()
