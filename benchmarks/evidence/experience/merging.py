"""Which pairs of notes become one lesson, and which are shown as disputed."""

import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.support.harness import Connection, print_table, registry_server

PAIRS = Path(__file__).with_name("pairs.txt")
FATES = ("Merged", "Disputed", "Apart")


def measure_merging() -> None:
    with tempfile.TemporaryDirectory() as folder, registry_server(Path(folder)) as server:
        admin, rows = server.connect(), []
        admin.post("/v1/namespaces", {"name": "pairs", "review": "auto"})
        for group, (kind, pairs) in enumerate(_read_pairs().items()):
            fates = Counter(_fate(admin, f"s-{group}-{n}", pair) for n, pair in enumerate(pairs))
            rows.append([kind, str(len(pairs)), *(str(fates[fate]) for fate in FATES)])
    print_table(["Two notes that", "Pairs", *FATES], rows)


def _read_pairs() -> dict[str, list[list[str]]]:
    pairs, kind = defaultdict(list), ""
    for line in PAIRS.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif " | " in line:
            pairs[kind].append(line.split(" | "))
    return pairs


def _fate(client: Connection, name: str, notes: list[str]) -> str:
    skill = {"namespace": "pairs", "name": name, "description": f"Do {name}.", "body": name}
    client.post("/v1/skills", skill)
    for note in notes:
        client.post(f"/v1/skills/pairs/{name}/experiences", {"outcome": "success", "note": note})
    first, *others = client.get(f"/v1/skills/pairs/{name}/memory")["lessons"]
    if not others:
        return "Merged"
    return "Disputed" if first.get("disputed_by") else "Apart"
