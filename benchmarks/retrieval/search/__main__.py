"""python -m benchmarks.retrieval.search --data FOLDER --work FOLDER [--only PART ...]"""

import argparse
from pathlib import Path

from benchmarks.retrieval.search import cut_off, quality, speed
from benchmarks.retrieval.search.enlarge import enlarge
from benchmarks.retrieval.search.loading import load
from benchmarks.support import data
from benchmarks.support.harness import registry_server

REPORTS = {
    "ranking": quality.report_ranking,
    "cut-off": cut_off.report_cut_off,
    "special": quality.report_special_queries,
    "speed": speed.report_speed,
}
PARTS = [*REPORTS, "scale"]


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure search through HTTP.")
    data.add_data_argument(parser)
    parser.add_argument(
        "--work", type=Path, required=True, help="where the loaded databases stay between runs"
    )
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS, metavar="PART")
    arguments = parser.parse_args()

    with registry_server(arguments.work / "library") as server:
        load(server, arguments.data)
    # A new process, whose peak memory is that of searching.
    with registry_server(arguments.work / "library") as server:
        for name, report in REPORTS.items():
            if name in arguments.only:
                report(server, arguments.data)
        if "scale" in arguments.only:
            with registry_server(arguments.work / "large") as large:
                enlarge(server.database_url, large.database_url)
                speed.report_scale(server, large, arguments.data)


if __name__ == "__main__":
    main()
