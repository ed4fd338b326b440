"""Publishing the public skills under `auto`, with their evals and without, and routing them.

It runs in one process with no worker, so that a publish and its job are timed apart.
"""

import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from app.access import Caller
from app.access.namespaces import NewNamespace, create_namespace
from app.access.operator import act_as
from app.evidence.evals.read import get_evals
from app.evidence.evals.routing import route_version
from app.infra.db.database import Database
from app.infra.db.embedded import embedded_postgres
from app.infra.db.migrate import migrate
from app.infra.db.tables import VersionKey
from app.infra.providers.embedders import Embedders
from app.infra.registry import Registry
from app.retrieval.search.as_if_served import AsIfServed
from app.retrieval.search.pipeline import search
from app.retrieval.search.views import SearchRequest
from app.settings import Settings
from app.skill_format import Package
from app.skill_format.evals import read_suite
from app.skills import search_index
from app.skills.lookup import SkillPath, find_skill
from app.skills.publish import publish
from benchmarks.support.harness import print_table

Samples = dict[str, list[float]]


def measure_routing(packages: Sequence[Package]) -> None:
    _report_reading(packages)
    samples: Samples = defaultdict(list)
    with _registry() as registry:
        caller = act_as(registry, "benchmark")
        for name in ("read", "unread"):
            create_namespace(registry, caller, NewNamespace(name=name, review="auto"))
        for turn, package in enumerate(packages):
            # The two take turns to go first, since the second finds the text in caches.
            for namespace in ("read", "unread")[:: 1 if turn % 2 else -1]:
                sent = package if namespace == "read" else _with_evals_elsewhere(package)
                with _timed(samples[namespace]):
                    published = publish(registry, caller, namespace, sent)
                holds = [hold.code for hold in published.holds]
                samples["waited"].append(holds == ["routing_pending"])
            _route(registry, caller, package, samples)
    _report(samples)


def _route(registry: Registry, caller: Caller, package: Package, samples: Samples) -> None:
    path = SkillPath("read", package.name)
    with registry.db.read() as session:
        skill = find_skill(session, caller, path)
    with _timed(samples["job"]):
        route_version(registry, VersionKey(skill.namespace_id, skill.id, 1), AsIfServed)
    routing = get_evals(registry, caller, path, 1).routing
    for field in ("searches", "cases", "found", "first", "negatives", "stayed_away"):
        samples[field].append(getattr(routing, field))
    samples["held"].append(bool(routing.takes_from))
    for prompt in routing.prompts:
        with _timed(samples["search"]):
            search(registry, caller, SearchRequest(q=prompt.prompt, namespace="read"))


def _with_evals_elsewhere(package: Package) -> Package:
    """The same bytes to check, index and store, as before evals were read."""
    files = (replace(f, path=f.path.replace("evals/evals", "assets/data")) for f in package.files)
    return replace(package, files=tuple(files))


def _report_reading(packages: Sequence[Package]) -> None:
    suites = [read_suite(package.files, package.name) for package in packages]
    faults = [warning.message for suite in suites for warning in suite.warnings]
    # The data has each skill's evals.json, but not the input files that it names.
    faults = [fault for fault in faults if "no such file" not in fault and "more such" not in fault]
    cases = sum(len(suite.cases) for suite in suites)
    empty = sum(not suite.cases for suite in suites)
    print(f"{len(suites)} files, {cases} cases, {empty} files with none, {len(faults)} faults")


def _report(samples: Samples) -> None:
    total = {name: sum(values) for name, values in samples.items()}
    cases = total["cases"] + total["negatives"]
    read, unread = (float(np.median(samples[name])) for name in ("read", "unread"))
    rows: list[list[object]] = [
        ["Searches for each case", f"{total['searches'] / cases:.2f}"],
        ["The job's time for each case, in searches", f"{total['job'] / total['search']:.2f}"],
        [
            "A publish, median",
            f"{1000 * read:.1f} ms, {read / unread:.2f} of one with evals unread",
        ],
        ["Found, and first", f"{total['found']} and {total['first']} of {total['cases']}"],
        ["Stayed away", f"{total['stayed_away']} of {total['negatives']}"],
        ["Versions that waited for the job", total["waited"]],
        ["Versions that take a prompt", total["held"]],
    ]
    print_table([f"{len(samples['job'])} skills", ""], rows)


@contextmanager
def _registry() -> Iterator[Registry]:
    settings = Settings()
    with (
        tempfile.TemporaryDirectory() as folder,
        embedded_postgres(Path(folder), settings.cache_dir) as url,
        closing(Database(url)) as db,
    ):
        migrate(db)
        registry = Registry(settings, db, Embedders(settings))
        search_index.start(registry)
        yield registry


@contextmanager
def _timed(samples: list[float]) -> Iterator[None]:
    started = time.perf_counter()
    yield
    samples.append(time.perf_counter() - started)
