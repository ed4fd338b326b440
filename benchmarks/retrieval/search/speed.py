"""Latency, throughput and memory."""

import os
import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from statistics import harmonic_mean, mean
from uuid import uuid4

from benchmarks.retrieval.search import minimal
from benchmarks.support import data
from benchmarks.support.harness import Server, latencies_ms, per_second, print_table, python_server

CLIENTS = 16
_ROUNDS = 5
_SHORT_CHARACTERS = 300
_LONG_CHARACTERS = 1000
_MAX_TOKENS = 2000


def report_speed(server: Server, folder: Path) -> None:
    """Each figure stands beside that of the minimal endpoint, on its better count of threads."""
    token, table = server.token("reader"), []
    with _minimal_endpoints(server.database_url) as baselines:
        servers = {"ours": server, **baselines}
        for length, queries in _queries(folder).items():
            times = latencies_ms({n: _searcher(s, token) for n, s in servers.items()}, queries)
            for figure, ours in times["ours"].items():
                best = min(times[name][figure] for name in baselines)
                table.append(_row(f"{length} queries, {figure} (ms)", ours, best))
            rates = _rates(servers, token, queries)
            best = max(rates[name] for name in baselines)
            table.append(_row(f"{length} queries a second, {CLIENTS} clients", rates["ours"], best))
        least = min(baseline.memory_mb() for baseline in baselines.values())
        table.append(_row("Peak memory (MB)", server.memory_mb(), least))
    print_table(["Measure", "Skillyard", "Minimal endpoint", "Ratio"], table)
    _report_options(server, _queries(folder)["Short"])


def _report_options(server: Server, queries: list[str]) -> None:
    """What each option adds to a short query. An agent's search with an episode also writes."""
    client, run = server.connect(server.token("agent")), uuid4().hex
    episodes = (f"{run}-{number}" for number in count())

    def search(query: str, **options: object) -> object:
        return client.post("/v1/search", {"q": query, **options})

    options: dict[str, Callable[[str], object]] = {
        "`max_tokens`": partial(search, max_tokens=_MAX_TOKENS),
        "A new `episode`": lambda query: search(query, episode=next(episodes)),
    }
    table = []
    for name, call in options.items():
        # The second search for a query finds its pages in the processor's cache. So each of the two
        # goes first for half of the queries.
        halves = (
            latencies_ms({"with": call, "without": search}, queries[::2]),
            latencies_ms({"without": search, "with": call}, queries[1::2]),
        )
        medians = (mean(half[side]["median"] for half in halves) for side in ("with", "without"))
        table.append(_row(name, *medians))
    print_table(["Short queries, median (ms)", "With", "Without", "Ratio"], table)


def report_scale(server: Server, large: Server, folder: Path) -> None:
    tokens, table = {"small": server.token("reader"), "large": large.token("reader")}, []
    for length, queries in _queries(folder).items():
        # Both start with their data in Postgres's cache, as a server in use has it.
        for name, each in (("small", server), ("large", large)):
            per_second(partial(_searcher, each, tokens[name]), queries, CLIENTS)
        calls = {
            "small": _searcher(server, tokens["small"]),
            "large": _searcher(large, tokens["large"]),
        }
        times = latencies_ms(calls, queries)
        for figure, value in times["large"].items():
            table.append(_row(f"{length} queries, {figure} (ms)", value, times["small"][figure]))
    table.append(_row("Peak memory (MB)", large.memory_mb(), server.memory_mb()))
    print_table(["Measure", "Ten times the library", "The library", "Ratio"], table)


def _rates(servers: dict[str, Server], token: str, queries: list[str]) -> dict[str, float]:
    """The servers take turns, since shared cores speed up and slow down within seconds."""
    rounds = [
        {n: per_second(partial(_searcher, s, token), queries, CLIENTS) for n, s in servers.items()}
        for _ in range(_ROUNDS)
    ]
    return {name: harmonic_mean([rates[name] for rates in rounds]) for name in servers}


def _queries(folder: Path) -> dict[str, list[str]]:
    texts = [row["query"] for row in data.queries(folder)]
    random.Random(0).shuffle(texts)
    return {
        "Short": [text for text in texts if len(text) <= _SHORT_CHARACTERS][:400],
        "Long": [text for text in texts if len(text) >= _LONG_CHARACTERS][:120],
    }


def _searcher(server: Server, token: str) -> Callable[[str], object]:
    connection = server.connect(token)
    return lambda query: connection.post("/v1/search", {"q": query})


def _row(measure: str, value: float, baseline: float) -> list[str]:
    return [measure, f"{value:.1f}", f"{baseline:.1f}", f"{value / baseline:.2f}"]


@contextmanager
def _minimal_endpoints(database_url: str) -> Iterator[dict[str, Server]]:
    minimal.create_table(database_url)
    with ExitStack() as stack:
        yield {
            f"{threads} threads": stack.enter_context(
                python_server(["-m", minimal.__name__, database_url, str(threads)], {})
            )
            for threads in {1, os.cpu_count() or 1}
        }
