"""Raw SQL for `verify`. Each query compares whole tables, and yields what is wrong."""

from app.cli.maintenance.catalog_queries import JOBS

ENABLE_AMCHECK = "CREATE EXTENSION IF NOT EXISTS amcheck"
CHECK_BTREE = "SELECT bt_index_check(%s::regclass, true)"
USE_VECTOR_INDEX = "SET LOCAL enable_seqscan = off; SET LOCAL hnsw.ef_search = 100"

_KEY = "namespace_id, skill_id, number"
VERSION_NAMES = """
    SELECT DISTINCT n.name || '/' || s.name || coalesce('@' || bad.number, '')
    FROM ({}) bad (namespace_id, skill_id, number)
    JOIN skills s ON (s.namespace_id, s.id) = (bad.namespace_id, bad.skill_id)
    JOIN namespaces n ON n.id = s.namespace_id ORDER BY 1
"""
LOST_OR_ALTERED_FILES = f"""
    SELECT {_KEY} FROM blobs b FULL JOIN (
        SELECT {_KEY}, sha256, size FROM version_files
        UNION ALL
        SELECT {_KEY}, original_sha256, NULL FROM versions WHERE original_sha256 IS NOT NULL
    ) f USING (namespace_id, skill_id, sha256)
    WHERE b.content IS NULL OR encode(sha256(b.content), 'hex') <> b.sha256
       OR length(b.content) <> f.size
"""
# This repeats `app.skill_format.digest_of` from the stored hashes, which the query above checks.
WRONG_DIGESTS = f"""
    SELECT {_KEY} FROM versions v LEFT JOIN version_files f USING ({_KEY})
    WHERE v.status <> 'purged' GROUP BY {_KEY}, v.digest
    HAVING v.digest IS DISTINCT FROM 'sha256:' || encode(sha256(convert_to(string_agg(
        f.sha256 || CASE WHEN f.executable THEN ' x ' ELSE ' - ' END || f.path || E'\\n',
        '' ORDER BY f.path), 'UTF8')), 'hex')
"""
BROKEN_HISTORIES = """
    SELECT s.namespace_id, s.id, NULL::int
    FROM skills s LEFT JOIN versions v ON (v.namespace_id, v.skill_id) = (s.namespace_id, s.id)
    GROUP BY s.namespace_id, s.id
    HAVING count(v.number) <> s.newest_version OR max(v.number) <> s.newest_version
        OR count(s.served_version) > 0
            AND NOT bool_or(v.number = s.served_version AND v.status = 'approved')
"""

_SERVED = f"""
    SELECT v.{_KEY}, name, title, description, kind, granularity
    FROM skills s JOIN versions v
        ON (v.namespace_id, skill_id, number) = (s.namespace_id, s.id, served_version)
"""
_LISTED = f"SELECT {_KEY}, name, title, description, kind, granularity FROM search_entries"
WRONG_SEARCH_ENTRIES = f"""
    SELECT {_KEY} FROM (({_SERVED} EXCEPT {_LISTED}) UNION ({_LISTED} EXCEPT {_SERVED})) differing
    UNION (SELECT {_KEY} FROM versions WHERE status <> 'purged'
           EXCEPT SELECT {_KEY} FROM search_documents)
    UNION (SELECT {_KEY} FROM search_vectors v LEFT JOIN search_entries e USING ({_KEY})
           WHERE v.shelf IS DISTINCT FROM e.shelf)
"""
COUNT_UNEMBEDDED = f"""
    SELECT count(*) FROM search_entries e
    WHERE NOT EXISTS (SELECT FROM search_vectors v WHERE model_id = %s
                      AND (v.namespace_id, v.skill_id, v.number)
                        = (e.namespace_id, e.skill_id, e.number))
      AND NOT EXISTS (SELECT FROM {JOBS}
                      WHERE task_name = 'embed_missing' AND status IN ('todo', 'doing'))
"""
SHARE_OF_VECTORS_FOUND = """
    SELECT avg(coalesce(found <= (embedding <#> embedding) + 0.001, false)::int) FROM (
        SELECT embedding, (
            SELECT v.embedding::halfvec({size:d}) <#> probe.embedding::halfvec({size:d})
            FROM search_vectors v WHERE v.model_id = {model:d} AND v.shelf IS NOT NULL
            ORDER BY 1 LIMIT 1) AS found
        FROM (SELECT embedding FROM search_vectors WHERE model_id = {model:d} AND shelf IS NOT NULL
              ORDER BY random() LIMIT {sample:d}) probe) probes
"""

_DOCUMENTS = f"search_entries JOIN search_documents USING ({_KEY})"
# No index leads from a skill to its postings, so all are read in one pass.
POSTINGS = f"""
    SELECT {_KEY}, shelf, name, title, terms, postings FROM {_DOCUMENTS} FULL JOIN (
        SELECT {_KEY}, shelf, string_agg(int4send(term) || float4send(weight), '') AS postings
        FROM search_postings GROUP BY {_KEY}, shelf) p USING ({_KEY}, shelf)
"""
SKILL_NAMES = """
    SELECT n.name || '/' || coalesce(s.name, '#' || bad.id)
    FROM unnest(%s::int4[], %s::int8[]) bad (namespace_id, id)
    LEFT JOIN skills s USING (namespace_id, id) JOIN namespaces n ON n.id = namespace_id ORDER BY 1
"""
LISTED_TERMS = f"SELECT kind, granularity, terms FROM {_DOCUMENTS} WHERE namespace_id = %s"
PARTITION_COUNTS = (
    "SELECT shelf, kind, granularity, skills FROM search_shelves WHERE namespace_id = %s"
)
TERM_COUNTS = "SELECT term, skills FROM search_terms WHERE namespace_id = %s"

WRONG_RECALL_KEYS = """
    SELECT DISTINCT namespace_id, episode_id FROM recall_keys k FULL JOIN (
        SELECT namespace_id, unnest(keys) AS key, id AS entry_id, episode_id FROM recall_entries
    ) e USING (namespace_id, key, entry_id)
    WHERE k.key IS NULL OR e.key IS NULL
"""
RECALL_ENTRIES = "SELECT namespace_id, episode_id, identity, sketch, digest FROM recall_entries"
EPISODE_NAMES = """
    SELECT coalesce('episode ' || n.name || '/' || e.key, 'namespace ' || n.name)
    FROM unnest(%s::int4[], %s::int8[]) bad (namespace_id, id)
    LEFT JOIN episodes e USING (namespace_id, id) JOIN namespaces n ON n.id = namespace_id
    ORDER BY 1
"""
NAMESPACES = "SELECT id, name FROM namespaces ORDER BY name"
