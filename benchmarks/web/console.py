"""Each page of the console against a search, in a large library with a long review queue.

python -m benchmarks.web.console --data DIR --work DIR

`--work` is a data folder into which `benchmarks.retrieval.search` has loaded the library. Use a
copy: the
first run adds pending versions (by SQL, as copies of served ones), tasks, reports and an episode.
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

PENDING = 5000
SKILLS_TIMED = 40

_ADD_PENDING = """
    CREATE TEMP TABLE copies AS
    SELECT v.* FROM versions v
    JOIN skills s ON (s.namespace_id, s.id) = (v.namespace_id, v.skill_id)
    WHERE s.namespace_id = 1 AND v.number = 1 AND s.newest_version = 1 AND s.served_version = 1
    ORDER BY md5(s.name) LIMIT {count};
    UPDATE copies SET number = 2, status = 'pending', decided_at = NULL,
        created_at = now() - random() * interval '30 days';
    INSERT INTO versions SELECT * FROM copies;
    INSERT INTO blobs (namespace_id, skill_id, sha256, content)
    SELECT namespace_id, skill_id, encode(sha256(content || 'One more line.'), 'hex'),
        content || 'One more line.'
    FROM copies JOIN blobs USING (namespace_id, skill_id) ON CONFLICT DO NOTHING;
    INSERT INTO version_files (namespace_id, skill_id, number, path, sha256, size, executable)
    SELECT namespace_id, skill_id, 2, path, encode(sha256(content || 'One more line.'), 'hex'),
        size + 14, executable
    FROM copies JOIN version_files USING (namespace_id, skill_id)
    JOIN blobs USING (namespace_id, skill_id, sha256);
    UPDATE skills SET newest_version = 2
    WHERE namespace_id = 1 AND id IN (SELECT skill_id FROM copies);
    ANALYZE versions, version_files, blobs, skills
"""
_SOME_PENDING = """
    SELECT name FROM skills WHERE namespace_id = 1 AND newest_version = 2 AND served_version = 1
    ORDER BY md5(name) LIMIT %s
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
    "A pending version": _SKILL + "/versions/2",
    "A file": _SKILL + "/versions/2/files/SKILL.md",
    "Skills": "/skills",
    "A skill": _SKILL,
    "Its evidence": _SKILL + "/evidence",
    "Its experience": _SKILL + "/experience",
    "Its versions": _SKILL + "/versions",
    "Library health": "/health?namespace=default",
    "Search playground": "/search?{query}",
    "Episodes": "/episodes",
    "An episode of 50 steps": "/episodes/default?id=run-0",
    "Namespaces": "/namespaces",
    "Tokens": "/tokens",
    "Feeds": "/feeds",
    "Audit log": "/audit",
    "Audit log, words that match nothing": "/audit?q=rejected+nobody",
    "Failed jobs": "/jobs",
}

Case = tuple[str, str]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    data.add_data_argument(parser)
    parser.add_argument("--work", type=Path, required=True, help="a copy of the loaded library")
    parser.add_argument("--tasks", action="store_true", help="score the library first (minutes)")
    arguments = parser.parse_args()
    tasks = [row["query"] for row in data.queries(arguments.data)]
    random.Random(0).shuffle(tasks)
    with registry_server(arguments.work) as server:
        names, session = _prepare(server, tasks)
        if arguments.tasks:
            server.connect().post("/v1/tasks", {"tasks": [task[:500] for task in tasks[:1000]]})
            _settle(server)
        fetch, api = _fetcher(server, session), server.connect()
        fetch(PAGES["Library health"])
        _settle(server)

        def page(path: str) -> Callable[[Case], object]:
            return lambda case: fetch(path.format(name=case[0], query=urlencode({"q": case[1]})))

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


def _prepare(server: Server, tasks: list[str]) -> tuple[list[str], str]:
    """Some skills that have a pending version, and the secret of an admin's session."""
    session = new_secret()
    with psycopg.connect(server.database_url, autocommit=True) as connection:
        ((pending,),) = connection.execute("SELECT count(*) FROM versions WHERE status = 'pending'")
        if pending < PENDING:
            connection.execute(_ADD_PENDING.format(count=PENDING - pending).encode())
        names = [name for (name,) in connection.execute(_SOME_PENDING, [SKILLS_TIMED])]
        connection.execute(_OPEN_SESSION, [hash_secret(session), hash_secret(server.admin_token)])
    if pending < PENDING:
        api = server.connect()
        steps = [{"thought": task[:300], "action": "ls", "result": task} for task in tasks[:50]]
        # All of these use one task, since ten different ones would start a scoring of the library.
        for number in range(50):
            episode = {"task": "List the files.", "steps": steps[: 50 - number]}
            api.request("PUT", f"/v1/episodes/default/run-{number}", episode)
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
