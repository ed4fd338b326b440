"""Each part is a subcommand: `routing`, `indexing`, `intervals` or `agents`."""

import argparse
from pathlib import Path

from benchmarks.evidence.evals.agents import check_agents
from benchmarks.evidence.evals.indexing import measure_indexing
from benchmarks.evidence.evals.intervals import simulate_intervals
from benchmarks.evidence.evals.library import skills_with_evals
from benchmarks.evidence.evals.routing import measure_routing
from benchmarks.support.data import add_data_argument


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure evals.")
    parts = parser.add_subparsers(dest="part", required=True)
    on_data = {"routing": measure_routing, "indexing": measure_indexing}
    for name in on_data:
        add_data_argument(parts.add_parser(name))
    parts.add_parser("intervals")
    parts.add_parser("agents").add_argument(
        "--work", type=Path, required=True, help="where npm installs Claude Code and Codex"
    )
    options = parser.parse_args()
    if options.part == "agents":
        raise SystemExit(not check_agents(options.work))
    if options.part == "intervals":
        simulate_intervals()
    else:
        on_data[options.part](skills_with_evals(options.data))


main()
