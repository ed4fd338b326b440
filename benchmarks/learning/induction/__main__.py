"""python -m benchmarks.learning.induction {quality,curve,scale} --data FOLDER"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.learning.induction import datasets, quality, scale
from benchmarks.support.data import add_data_argument
from benchmarks.support.harness import registry_server


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["quality", "curve", "scale"])
    add_data_argument(parser)
    parser.add_argument("--sets", nargs="+", choices=datasets.NAMES, default=datasets.NAMES)
    parser.add_argument("--work", type=Path, help="keep the server's data here, to look at it")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory(prefix="skillyard-induction-") as temporary,
        registry_server(arguments.work or Path(temporary)) as server,
    ):
        if arguments.part == "quality":
            quality.report(server, arguments.data, arguments.sets)
        elif arguments.part == "curve":
            quality.report_curve(server, arguments.data, arguments.sets)
        else:
            scale.report(server, arguments.data)


if __name__ == "__main__":
    main()
