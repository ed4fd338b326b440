"""python -m benchmarks.learning.merging --data FOLDER --work FOLDER [--sample FILE]

Plants edited copies in the library, and asks for merge proposals. It changes the database, so give
it a copy of the search benchmark's work folder, or an empty one to load first.
"""

import argparse
import json
import random
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from app.skill_format import read_body
from benchmarks.retrieval.search.loading import load
from benchmarks.support import data
from benchmarks.support.harness import Connection, Server, print_table, registry_server

COPIES_PER_EDIT = 60
SAMPLE = 50

Edit = Callable[[random.Random, str, str], str]


def _reword(chance: random.Random, text: str, other: str, share: float) -> str:
    """Replace this share of the words by words of another skill."""
    words = re.findall(r"\w+", other) or ["thing"]
    return re.sub(
        r"\w+", lambda word: chance.choice(words) if chance.random() < share else word[0], text
    )


def _cut(chance: random.Random, text: str, _other: str) -> str:
    paragraphs = text.split("\n\n")
    return "\n\n".join(part for part in paragraphs if chance.random() > 0.3) or text


def _extend(_chance: random.Random, text: str, other: str) -> str:
    return f"{text}\n\n{other[: len(text) // 3]}"


def _reorder(chance: random.Random, text: str, _other: str) -> str:
    paragraphs = text.split("\n\n")
    return "\n\n".join(chance.sample(paragraphs, len(paragraphs)))


def _everything(chance: random.Random, text: str, other: str) -> str:
    for edit in (_cut, _extend, _reorder):
        text = edit(chance, text, other)
    return _reword(chance, text, other, 0.05)


EDITS: dict[str, Edit] = {
    "A tenth of the words replaced": lambda chance, text, other: _reword(chance, text, other, 0.1),
    "30% of the paragraphs dropped": _cut,
    "A third added, from another skill": _extend,
    "Paragraphs reordered": _reorder,
    "Dropped, added, reordered, and 5% of the words replaced": _everything,
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the search for merge candidates.")
    data.add_data_argument(parser)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--sample", type=Path, help="write 50 other proposals here, to be labelled")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    chance = random.Random(arguments.seed)

    with registry_server(arguments.work / "library") as server:
        load(server, arguments.data)
        admin = server.connect()
        library = list(_items(admin, "/v1/skills?namespace=default"))
        copies, import_seconds = _plant(server, arguments.data, library, chance)
        seconds = _curate(admin)
        proposals = list(_items(admin, "/v1/proposals?namespace=default&kind=merge"))
        memory = server.memory_mb()

    pairs = {frozenset((proposal["name"], proposal["into"])) for proposal in proposals}
    found = {
        edit: [frozenset((c["name"], c["of"])) in pairs for c in copies if c["edit"] == edit]
        for edit in EDITS
    }
    found["All"] = [hit for hits in found.values() for hit in hits]
    print_table(
        ["Planted copy", "Proposed with its original"],
        [[edit, f"{sum(hits) / len(hits):.1%} of {len(hits)}"] for edit, hits in found.items()],
    )
    whole_import = import_seconds / len(copies) * len(library)
    print(
        f"\n{len(proposals):,} proposals among {len(library) + len(copies):,} skills in "
        f"{seconds:.1f} s: {seconds / whole_import:.3f} of the {whole_import:.0f} s that importing "
        f"takes at the copies' rate. Peak memory: {memory:.0f} MB."
    )
    if arguments.sample:
        planted = {copy["name"] for copy in copies}
        others = [p for p in proposals if planted.isdisjoint((p["name"], p["into"]))]
        chosen = chance.sample(others, min(SAMPLE, len(others)))
        arguments.sample.write_text("".join(json.dumps(proposal) + "\n" for proposal in chosen))


def _plant(
    server: Server, folder: Path, library: list[data.Row], chance: random.Random
) -> tuple[list[data.Row], float]:
    """Plants near-copies, each with a meaningless name and a fifth of its description reworded."""
    texts = {row["name"]: row["text"] for row in data.library(folder)}
    known = [skill for skill in library if skill["name"] in texts]
    originals = iter(chance.sample(known, COPIES_PER_EDIT * len(EDITS)))
    copies = []
    for label, edit in EDITS.items():
        for _, original in zip(range(COPIES_PER_EDIT), originals, strict=False):
            body, other = (
                read_body(texts[skill["name"]].encode())
                for skill in (original, chance.choice(known))
            )
            copies.append(
                {
                    "name": f"skill-{chance.getrandbits(40):x}",
                    "description": _reword(chance, original["description"], other, 0.2),
                    "body": edit(chance, body, other),
                    "of": original["name"],
                    "edit": label,
                }
            )
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        fields = ("name", "description", "body")
        file.writelines(json.dumps({key: copy[key] for key in fields}) + "\n" for copy in copies)
        file.flush()
        started = time.perf_counter()
        server.skillyard("import", "--approve-flagged", file.name)
        return copies, time.perf_counter() - started


def _curate(admin: Connection) -> float:
    started = time.perf_counter()
    run = admin.post("/v1/curations", {})
    while run["state"] == "queued":
        time.sleep(0.2)
        run = admin.get(f"/v1/curations/{run['id']}")
    if run["state"] != "done":
        raise SystemExit(run["detail"])
    return time.perf_counter() - started


def _items(admin: Connection, path: str) -> Iterator[data.Row]:
    page = admin.get(f"{path}&limit=500")
    yield from page["items"]
    while page["next_cursor"]:
        page = admin.get(f"{path}&limit=500&cursor={page['next_cursor']}")
        yield from page["items"]


if __name__ == "__main__":
    main()
