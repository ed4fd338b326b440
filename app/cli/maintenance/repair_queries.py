"""Raw SQL for `repair`, which passes whole arrays through a binary cursor."""

LOCK_SKILLS = """
    SELECT id, served_version FROM skills WHERE namespace_id = %s AND id = ANY (%s::int8[])
    ORDER BY id FOR NO KEY UPDATE
"""
_OF_SKILLS = "WHERE namespace_id = %s AND skill_id = ANY (%s::int8[])"
CLEAR_SKILLS = (
    f"DELETE FROM search_entries {_OF_SKILLS}",
    f"DELETE FROM search_postings {_OF_SKILLS}",
    f"UPDATE search_vectors SET shelf = NULL {_OF_SKILLS} AND shelf IS NOT NULL",
)
INSERT_PARTITION = """
    INSERT INTO search_shelves (namespace_id, shelf, kind, granularity, skills)
    VALUES (%s, %s, %s, %s, %s)
"""
INSERT_TERMS = """
    INSERT INTO search_terms (namespace_id, term, skills)
    SELECT %s, * FROM unnest(%s::int4[], %s::int4[])
"""
# Deleting a recall entry removes only the keys that the entry lists, so keys that no entry lists
# need this separate statement.
DELETE_STRAY_KEYS = """
    DELETE FROM recall_keys k WHERE NOT EXISTS (
        SELECT FROM recall_entries e
        WHERE (e.namespace_id, e.id) = (k.namespace_id, k.entry_id) AND k.key = ANY (e.keys))
"""
CLEAR_COUNTS = (
    "DELETE FROM search_shelves WHERE namespace_id = %s",
    "DELETE FROM search_terms WHERE namespace_id = %s",
)
