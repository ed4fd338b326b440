"""Each page of the console against a search, in a large library with a long review queue.

python -m benchmarks.web.console --data DIR --work DIR

`--work` is a data folder into which `benchmarks.retrieval.search` has loaded the library. Use a
copy: the first run adds pending versions, episodes, tokens and audit events (`console_load.py`).
"""

import argparse
import http.client
import random
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import psycopg

from app.access.credentials import hash_secret, new_secret
from benchmarks.support import data
from benchmarks.support.harness import Server, latencies_ms, print_table, registry_server
from benchmarks.web import console_load

SKILLS_TIMED = 40

_SOME_PENDING = """
    SELECT s.name FROM skills s
    JOIN versions v ON (v.namespace_id, v.skill_id, v.number) = (s.namespace_id, s.id, 2)
    WHERE s.namespace_id = 1 AND v.status = 'pending' AND served_version = 1
    ORDER BY md5(s.name) LIMIT %s
"""
_OPEN_SESSION = """
    INSERT INTO console_sessions (secret_hash, token_id, expires_at)
    SELECT %s, id, now() + interval '1 hour' FROM tokens WHERE secret_hash = %s
"""
_SKILL = "/skills/default/{name}"
PAGES = {
    "Review queue": "/review",
    "Review queue, oldest first": "/review?order=oldest",
    "Proposals": "/review/proposals",
    "Notes": "/review/notes",
    "Alerts": "/review/alerts",
    "Rejected versions": "/review/rejected",
    "A pending version": _SKILL + "/versions/2",
    "Its diff": _SKILL + "/versions/2/diff",
    "Two skills compared": _SKILL + "/compare?against={name}",
    "A file": _SKILL + "/versions/2/files/SKILL.md",
    "Get started": "/start",
    "Skills": "/skills",
    "Skills by name": "/skills?name={name}",
    "Skills, by a name that none has": "/skills?name=no-such-name",
    "Skills, not served": "/skills?state=unserved",
    "Skills, retired": "/skills?state=retired",
    "Skills, merged": "/skills?state=merged",
    "Skills, quarantined": "/skills?state=quarantined",
    "A skill": _SKILL,
    "Its evidence": _SKILL + "/evidence",
    "Its experience": _SKILL + "/experience",
    "Its versions": _SKILL + "/versions",
    "Library health": "/health?namespace=default",
    "Search playground": "/search?{query}",
    "Search playground, with what is left out": "/search?{query}&further=1",
    "Usage": "/usage",
    "Episodes": "/episodes",
    "Episodes by a task's words": "/episodes?{words}",
    "Episodes by a word that most have": "/episodes?q=claude",
    "Episodes by the start of an id": "/episodes?q=c4ca4238",
    "Episodes of an agent that has none": "/episodes?agent=cursor",
    "Episodes, silent": "/episodes?silent=true",
    "Episodes with steps": "/episodes?has_steps=true",
    "The end of 5,000 long steps": "/episodes/default?id=long&step=5000",
    "An episode of 50 steps": "/episodes/default?id=run-0",
    "Namespaces": "/namespaces",
    "People": "/people",
    "People by name": "/people?q=agent-19",
    "Tokens": "/tokens",
    "Tokens by name": "/tokens?q=agent-19",
    "Tokens, revoked": "/tokens?state=revoked",
    "Webhooks": "/webhooks",
    "Feeds": "/feeds",
    "Audit log": "/audit",
    "Audit log, words that match nothing": "/audit?q=rejected+nobody",
    "Audit log, a skill's name": "/audit?q={name}",
    "Audit log, common words": "/audit?q=approve+agent",
    "Audit log, a rare action": "/audit?action=webhook",
    "Audit log, an actor": "/audit?actor=agent-1",
    "Audit log, before its first day": "/audit?until=2020-01-01",
    "Failed jobs": "/jobs",
}

Case = tuple[str, str]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    data.add_data_argument(parser)
    parser.add_argument("--work", type=Path, required=True, help="a copy of the loaded library")
    parser.add_argument("--tasks", action="store_true", help="score the library first (minutes)")
    parser.add_argument("--scale", type=float, default=1, help="of what the first run adds")
    arguments = parser.parse_args()
    tasks = [row["query"] for row in data.queries(arguments.data)]
    random.Random(0).shuffle(tasks)
    with registry_server(arguments.work) as server:
        names, session = _prepare(server, tasks, arguments.scale)
        if arguments.tasks:
            server.connect().post("/v1/tasks", {"tasks": [task[:500] for task in tasks[:1000]]})
            _settle(server)
        fetch, api = _fetcher(server, session), server.connect()
        fetch(PAGES["Library health"])
        _settle(server)

        def page(path: str) -> Callable[[Case], object]:
            return lambda case: fetch(_fill(path, *case))

        calls: dict[str, Callable[[Case], object]] = {
            "A search, by the API": lambda case: api.post("/v1/search", {"q": case[1]})
        }
        calls |= {label: page(path) for label, path in PAGES.items()}
        times = latencies_ms(calls, list(zip(names, tasks, strict=False)))
    search = times["A search, by the API"]
    print_table(
        ["Page", "Median ms", "Of a search's", "p95 ms", "Of a search's"],
        [
            [label, *(f for at in ms for f in (f"{ms[at]:.0f}", f"{ms[at] / search[at]:.1f}"))]
            for label, ms in times.items()
        ],
    )


def _fill(path: str, name: str, task: str) -> str:
    words = " ".join(task.split()[:3])[:200]
    return path.format(name=name, query=urlencode({"q": task}), words=urlencode({"q": words}))


def _prepare(server: Server, tasks: list[str], scale: float) -> tuple[list[str], str]:
    """Some skills that have a pending version, and the secret of an admin's session."""
    session = new_secret()
    with psycopg.connect(server.database_url, autocommit=True) as connection:
        if is_first_run := not console_load.is_loaded(connection):
            console_load.load(connection, server, tasks, scale)
        names = [name for (name,) in connection.execute(_SOME_PENDING, [SKILLS_TIMED])]
        connection.execute(_OPEN_SESSION, [hash_secret(session), hash_secret(server.admin_token)])
    if is_first_run:
        api = server.connect()
        for name in names * 5:
            api.post(f"/v1/skills/default/{name}/experiences", {"outcome": "success"})
    return names, session


def _fetcher(server: Server, session: str) -> Callable[[str], bytes]:
    def fetch(path: str) -> bytes:
        # Each page uses a new connection, which can only make the pages look slower.
        connection = http.client.HTTPConnection(urlsplit(server.url).netloc)
        try:
            headers = {"Cookie": f"skillyard_session={session}"}
            connection.request("GET", f"/console{path}", headers=headers)
            response = connection.getresponse()
            if response.status != 200:
                raise RuntimeError(f"{path} answered {response.status}.")
            return response.read()
        finally:
            connection.close()

    return fetch


def _settle(server: Server) -> None:
    while server.connect().get("/v1/status")["jobs_pending"]:
        time.sleep(0.3)


if __name__ == "__main__":
    main()
