"""A memory ten times as large, made in SQL: every run of the small one, ten times over."""

import psycopg

COPIES = 10
_TABLES = ("episodes", "episode_steps", "recall_entries")
_NAMESPACE = "(SELECT id FROM namespaces WHERE name = '{}')"

# Each copy's ids are higher than all of the previous copy's, as if it had been uploaded later.
_COPY = """
    INSERT INTO episodes (namespace_id, id, key, owner_id, task, success, step_count)
    SELECT {namespace}, id + {shift}, key || '-{shift}', (SELECT min(id) FROM principals),
           task, success, step_count
    FROM small_episodes;
    INSERT INTO episode_steps (namespace_id, episode_id, position, observation, action, result)
    SELECT {namespace}, episode_id + {shift}, position, observation, action, result
    FROM small_episode_steps;
    INSERT INTO recall_entries
        (namespace_id, id, episode_id, position, identity, digest, keys, sketch)
    SELECT {namespace}, id + {shift}, episode_id + {shift}, position, identity, digest, keys, sketch
    FROM small_recall_entries;
"""
_LIST = """
    INSERT INTO recall_keys (namespace_id, key, entry_id)
    SELECT namespace_id, unnest(keys), id FROM recall_entries ORDER BY 2, 3
"""


def enlarge(small_url: str, large_url: str, name: str) -> None:
    """Both databases must have the namespace. Does nothing if the large one has steps already."""
    namespace = _NAMESPACE.format(name)
    with psycopg.connect(small_url) as small, psycopg.connect(large_url) as large:
        if large.execute("SELECT 1 FROM episodes LIMIT 1").fetchone():
            return
        for table in _TABLES:
            large.execute(f"CREATE TEMPORARY TABLE small_{table} (LIKE {table})")
            rows = f"COPY (SELECT * FROM {table} WHERE namespace_id = {namespace}) TO STDOUT"
            with (
                small.cursor().copy(rows) as source,
                large.cursor().copy(f"COPY small_{table} FROM STDIN") as target,
            ):
                for block in source:
                    target.write(block)
        for copy in range(COPIES):
            large.execute(_COPY.format(namespace=namespace, shift=copy * 1_000_000))
        large.execute(_LIST)


def vacuum(url: str) -> None:
    """Vacuums now, since autovacuum would otherwise do it during the timing."""
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"VACUUM ANALYZE {', '.join(_TABLES)}, recall_keys")
