"""The SQL that writes the recall index. A step has dozens of keys, so they go in as arrays."""

INSERT_ENTRIES = """
    WITH entry AS (
        INSERT INTO recall_entries
            (namespace_id, episode_id, position, identity, digest, keys, sketch)
        SELECT %s, %s, position, identity, digest, keys::int4[], sketch
        FROM unnest(%s::int4[], %s::int4[], %s::int4[], %b::text[], %b::bytea[])
            new (position, identity, digest, keys, sketch)
        ON CONFLICT DO NOTHING
        RETURNING namespace_id, id, keys)
    INSERT INTO recall_keys (namespace_id, key, entry_id)
    SELECT namespace_id, unnest(keys), id FROM entry
"""
