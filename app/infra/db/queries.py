"""Raw SQL for bare connections, and for what SQLAlchemy cannot say."""

from psycopg import sql

PING = "SELECT 1"
BACKEND_PID = "SELECT pg_backend_pid()"
# SHOW takes no snapshot, so a transaction that only repeats this does not hold vacuum back.
PING_WITHOUT_SNAPSHOT = "SHOW application_name"
READ_ONE_SNAPSHOT = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
CREATE_DATABASE = "CREATE DATABASE {}\n"
ENABLE_PGVECTOR = "CREATE EXTENSION vector"
PGVECTOR_VERSIONS = """
    SELECT installed_version, default_version FROM pg_available_extensions WHERE name = 'vector'
"""

# A bucket is stored as the time at which it will be full again. Taking permits moves that time
# later, and is refused if it would be more than a minute away.
TAKE_PERMITS = """
    INSERT INTO rate_buckets AS b VALUES (%(key)s, now() + %(cost)s * interval '1 s')
    ON CONFLICT (key) DO UPDATE SET full_at = greatest(b.full_at, now()) + %(cost)s * interval '1 s'
    WHERE greatest(b.full_at, now()) + %(cost)s * interval '1 s' <= now() + interval '60.001 s'
    RETURNING 1
"""

_IDENTITY = "(SELECT system_identifier FROM pg_control_system()) || '/' || current_database()"
# The position in the write-ahead log that a replica must reach to hold every commit. A commit is
# flushed before it is acknowledged, so the flush position is enough unless `synchronous_commit` is
# off.
PRIMARY_POSITION = f"""
    SELECT {_IDENTITY}, CASE current_setting('synchronous_commit')
        WHEN 'off' THEN pg_current_wal_insert_lsn() ELSE pg_current_wal_flush_lsn() END::text
"""
HAS_REPLAYED = sql.SQL(f"""
    SELECT CASE WHEN pg_is_in_recovery() AND {_IDENTITY} = {{}}
        THEN pg_last_wal_replay_lsn() >= {{}}::pg_lsn END
""")
