"""Raw SQL for a feed's index, which reads every served version of a namespace at once."""

# OFFSET 0 keeps each look-up on its index, even right after an import, when statistics are stale.
_FILES = """
    FROM unnest(%(skills)s::bigint[], %(numbers)s::int[]) AS v (skill_id, number), LATERAL (
        SELECT * FROM version_files
        WHERE (namespace_id, skill_id, number) = (%(namespace)s, v.skill_id, v.number) OFFSET 0) f
"""
ARCHIVE_SIZES = f"SELECT v.skill_id, v.number, sum(f.size) {_FILES} GROUP BY 1, 2 ORDER BY 1, 2"
ARCHIVE_CONTENTS = f"""
    SELECT v.skill_id, v.number, f.path, (
        SELECT content FROM blobs
        WHERE (namespace_id, skill_id, sha256) = (f.namespace_id, f.skill_id, f.sha256)
    ), f.executable {_FILES}
"""
STORE_DIGESTS = """
    INSERT INTO archive_digests (namespace_id, skill_id, number, sha256)
    SELECT %(namespace)s, * FROM unnest(
        %(skills)s::bigint[], %(numbers)s::int[], %(hashes)s::text[]) ORDER BY 2, 3
    ON CONFLICT (namespace_id, skill_id, number) DO UPDATE SET sha256 = excluded.sha256
"""

# Unlike joins, subqueries keep each look-up on its index when statistics are stale.
SERVED = """
    SELECT s.id, s.served_version, s.name, (
        SELECT description FROM versions
        WHERE (namespace_id, skill_id, number) = (s.namespace_id, s.id, s.served_version)
    ), (
        SELECT sha256 FROM archive_digests
        WHERE (namespace_id, skill_id, number) = (s.namespace_id, s.id, s.served_version)
    )
    FROM skills s
    WHERE s.namespace_id = %(namespace)s AND s.served_version IS NOT NULL
      AND (%(names)s::text[] IS NULL OR s.name = ANY(%(names)s::text[]))
    ORDER BY s.name
"""

# A SKILL.md is fetched only if it may be marked internal.
TRAITS = """
    SELECT s.id, s.served_version, s.name, f.files, f.size, f.has_executables, (
        SELECT content FROM blobs
        WHERE (namespace_id, skill_id, sha256) = (s.namespace_id, s.id, f.skill_md[1])
          AND position('internal:' IN content) > 0
    ), ARRAY(
        SELECT ARRAY[callee_id, callee_number] FROM workflow_calls
        WHERE (namespace_id, skill_id, number) = (s.namespace_id, s.id, s.served_version)
    )
    FROM skills s, LATERAL (
        SELECT count(*) AS files, sum(size) AS size, bool_or(executable) AS has_executables,
               array_agg(sha256) FILTER (WHERE path = 'SKILL.md') AS skill_md
        FROM version_files
        WHERE (namespace_id, skill_id, number) = (s.namespace_id, s.id, s.served_version)) f
    WHERE s.namespace_id = %(namespace)s AND s.served_version IS NOT NULL
      AND (%(names)s::text[] IS NULL OR s.name = ANY(%(names)s::text[]))
"""
