"""Which kind of memory does the library report advise for each public set of episodes?"""

import random
from pathlib import Path

from app.evidence.memory_fit.queries import SAMPLED_EPISODES
from benchmarks.support import data
from benchmarks.support.harness import Server, print_table

SETS = (
    *("bfcl-multi-turn", "tau-retail", "tau-airline"),
    *("webarena", "webarena-full-pages", "textworld-express", "scienceworld"),
)


def report(server: Server, folder: Path) -> None:
    admin, table = server.connect(), []
    for name in SETS:
        rows = list(data.read(folder, f"episodes/{name}"))
        admin.post("/v1/namespaces", {"name": name})
        for number, row in enumerate(
            random.Random(0).sample(rows, min(SAMPLED_EPISODES, len(rows)))
        ):
            admin.request("PUT", f"/v1/episodes/{name}/{number}", row)
        fit = admin.get(f"/v1/utility?namespace={name}")["memory_fit"]
        varies = (f"{fit[key]:.0%}" for key in ("arguments", "cause_and_effect", "interface_state"))
        shares = " / ".join(f"{share:.0%}" for share in fit["shares"].values())
        table.append([name, *varies, fit["suits"], shares])
    measures = ["Arguments", "Cause and effect", "Interface state"]
    print_table(["Episodes", *measures, "Suits", "Workflows / rules / recall"], table)
