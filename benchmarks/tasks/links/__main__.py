"""python -m benchmarks.tasks.links --data FOLDER --work FOLDER [--only PART ...]"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.retrieval.search.loading import load
from benchmarks.support import data
from benchmarks.support.harness import registry_server
from benchmarks.tasks.links import cost, memory_fit, ranking

ON_THE_LIBRARY = {"ranking": ranking.report, "fill": cost.fill, "cost": cost.report}
PARTS = [*ON_THE_LIBRARY, "memory-fit"]


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure links and the memory fit through HTTP.")
    data.add_data_argument(parser)
    parser.add_argument(
        "--work", type=Path, required=True, help="where the library stays; it gets made-up reports"
    )
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS, metavar="PART")
    arguments = parser.parse_args()

    if reports := [report for name, report in ON_THE_LIBRARY.items() if name in arguments.only]:
        with registry_server(arguments.work / "library") as server:
            load(server, arguments.data)
            for report in reports:
                report(server, arguments.data)
    if "memory-fit" in arguments.only:
        with tempfile.TemporaryDirectory() as folder, registry_server(Path(folder)) as server:
            memory_fit.report(server, arguments.data)


if __name__ == "__main__":
    main()
