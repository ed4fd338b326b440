"""python -m benchmarks.learning.induction {quality,coding,samples,curve,scale} --data FOLDER"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.learning.induction import coding, datasets, quality, samples, scale
from benchmarks.support.data import add_data_argument
from benchmarks.support.harness import registry_server


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["quality", "coding", "samples", "curve", "scale"])
    add_data_argument(parser)
    parser.add_argument("--sets", nargs="+", choices=datasets.NAMES, default=datasets.NAMES)
    parser.add_argument("--work", type=Path, help="keep the server's data here, to look at it")
    parser.add_argument("--out", type=Path, default=Path("samples"), help="the samples' folder")
    parser.add_argument("--domains", nargs="+", choices=samples.DOMAINS, default=[*samples.DOMAINS])
    parser.add_argument("--seed", type=int, default=0, help="picks the samples")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory(prefix="skillyard-induction-") as temporary,
        registry_server(arguments.work or Path(temporary)) as server,
    ):
        if arguments.part == "quality":
            quality.report(server, arguments.data, arguments.sets)
        elif arguments.part == "coding":
            coding.report(server, arguments.data)
        elif arguments.part == "samples":
            samples.write(server, arguments.data, arguments.out, arguments.domains, arguments.seed)
        elif arguments.part == "curve":
            quality.report_curve(server, arguments.data, arguments.sets)
        else:
            scale.report(server, arguments.data)


if __name__ == "__main__":
    main()
