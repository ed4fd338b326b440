"""What recording use adds to a search, and how usage answers as episodes pile up."""

import argparse
import itertools
import tempfile
import uuid
from pathlib import Path

import psycopg

from benchmarks.support import data
from benchmarks.support.harness import Server, latencies_ms, print_table, registry_server
from benchmarks.web.mcp import load

# Made-up episodes of 50 principals, spread evenly over a year. Each meets one skill, and the first
# skills are far more popular than the rest.
_ADD_EPISODES = """
    WITH made AS (
        INSERT INTO episodes (namespace_id, key, owner_id, agent)
        SELECT (SELECT min(id) FROM namespaces), gen_random_uuid(),
               (SELECT min(id) FROM principals), 'made-up'
        FROM generate_series(1, %s) RETURNING namespace_id, id),
    library AS (SELECT array_agg(id) AS ids, count(*) AS size FROM skills)
    INSERT INTO episode_skills (namespace_id, episode_id, skill_id, principal_id, at, offered, used)
    SELECT namespace_id, id, ids[1 + floor(size * random() ^ 4)::int], id %% 50,
           now() - random() * interval '365 days', true, random() < 0.6
    FROM made, library
"""


def report_search(server: Server, tasks: list[str]) -> None:
    agent, rows = server.connect(server.token("agent")), []
    installed = [skill["name"] for skill in agent.get("/v1/skills?limit=20")["items"]]

    def search(task: str, **fields: object) -> None:
        agent.post("/v1/search", {"q": task, "limit": 2, "max_chars": 9000, **fields})

    def later_prompt(task: str, episode: str = "long") -> None:
        search(task, episode=episode, expects_outcome=False, installed=installed)

    def first_prompt(task: str) -> None:
        later_prompt(task, str(uuid.uuid4()))

    for trials in (False, True):
        server.connect().request("PATCH", "/v1/namespaces/default", {"trials": trials})
        times = latencies_ms({"plain": search, "first": first_prompt, "later": later_prompt}, tasks)
        medians = [each["median"] for each in times.values()]
        cells = [f"{ms:.1f} ms ({ms / medians[0]:.2f})" for ms in medians]
        rows.append(["on" if trials else "off", *cells])
    print_table(["Trials", "No episode", "A hook's first prompt (ratio)", "A later one"], rows)


def report_usage(server: Server, sizes: list[int]) -> None:
    admin, rows = server.connect(), []
    calls = {
        "usage": lambda _: admin.get("/v1/usage?limit=1000"),
        "skills": lambda _: admin.get("/v1/skills?limit=1000"),
    }
    for before, size in itertools.pairwise([0, *sizes]):
        with psycopg.connect(server.database_url, autocommit=True) as connection:
            connection.execute(_ADD_EPISODES, [size - before])
            connection.execute("VACUUM ANALYZE episode_skills, skills, versions")
        times = latencies_ms(calls, range(10))
        usage, skills = times["usage"]["median"], times["skills"]["median"]
        rows.append([f"{size:,}", f"{skills:.0f} ms", f"{usage:.0f} ms ({usage / skills:.2f})"])
    print_table(["Episodes in a year", "Listing the skills", "Their last 30 days (ratio)"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    data.add_data_argument(parser)
    parser.add_argument("--skills", type=int, default=500, help="how many to load")
    parser.add_argument("--searches", type=int, default=200)
    parser.add_argument("--episodes", type=int, nargs="+", default=[10_000, 1_000_000])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, registry_server(Path(folder)) as server:
        load(server, arguments.data, arguments.skills)
        # A search that finds nothing records nothing, so each of these is a skill's description.
        skills = server.connect().get("/v1/skills?limit=1000")["items"]
        tasks = itertools.cycle(skill["description"][:300] for skill in skills)
        report_search(server, list(itertools.islice(tasks, arguments.searches)))
        report_usage(server, sorted(arguments.episodes))


if __name__ == "__main__":
    main()
