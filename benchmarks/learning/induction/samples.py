"""Skills picked at random, each beside its source episodes, for a reader to judge."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.learning.induction import datasets
from benchmarks.learning.induction.driving import Namespace
from benchmarks.learning.induction.source_views import LEGEND, view_source
from benchmarks.support.data import Row
from benchmarks.support.harness import Server

SIZE = 20
DOMAINS = {
    "coding": datasets.SESSIONS,
    "tau": ("tau-airline", "tau-retail"),
    "webarena": ("webarena",),
}


def write(server: Server, data: Path, folder: Path, domains: Sequence[str], seed: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for domain in domains:
        pages = [page for name in DOMAINS[domain] for page in _pages(server, data, name)]
        picked = random.Random(seed).sample(pages, min(SIZE, len(pages)))
        heading = f"# {domain}: {len(picked)} of {len(pages)} induced skills\n\n{LEGEND}"
        (folder / f"{domain}.md").write_text("\n\n".join([heading, *picked]) + "\n")
        print(f"Wrote {len(picked)} of {len(pages)} skills to {folder / domain}.md")


def _pages(server: Server, data: Path, name: str) -> Iterator[str]:
    load = datasets.load_sessions if name in datasets.SESSIONS else datasets.load
    runs = {run["id"]: run for run in load(data, name).train}
    namespace = Namespace(server.connect(), name)
    namespace.create()
    namespace.send(runs.values())
    namespace.induce()
    for skill in namespace.skills():
        sources = namespace.sources(skill)
        views = [view_source(runs[source["episode"]], source, skill) for source in sources]
        yield "\n\n".join(
            [
                f"## Skill `{skill['name']}` ({skill['kind']}, from {name})",
                f"````markdown\nDescription: {skill['description']}\n\n{skill['body']}````",
                *_calls(namespace, skill),
                f"### Its {len(sources)} source episodes",
                "````text\n" + "\n".join(views) + "\n````",
            ]
        )


def _calls(namespace: Namespace, skill: Row) -> Iterator[str]:
    steps = namespace.api.get(f"/v1/skills/{namespace.name}/{skill['name']}")["steps"] or []
    for callee in (step["skill"] for step in steps if "skill" in step):
        body = namespace.api.get(f"/v1/skills/{namespace.name}/{callee}")["body"]
        yield f"It calls `{callee}`. {body.splitlines()[0]}"
